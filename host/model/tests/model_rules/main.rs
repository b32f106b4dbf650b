//! Each rule, by example. `simulation` tries them in any order.

mod approvals;
mod cases;
mod halts;
mod ladder;
mod rig;
mod schedules;
#[path = "../support/mod.rs"]
mod support;
mod tokens;
mod zones;

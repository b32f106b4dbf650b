//! `stale-table` and `missed-schedule`, through the real binary.

mod missed_schedule;
mod stale_table;

use thymus_harness::{Project, Value};

fn scan(project: &Project, code: i32) -> Value {
    project.run(&["scan", "--format", "json"]).exits(code).json()["runs"][0].clone()
}

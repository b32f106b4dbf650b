//! What the host watches as it happens: errors, heartbeats, and itself.

mod errors;
mod heartbeats;
mod otlp;

use reqwest::blocking::{Client, RequestBuilder};
use thymus_harness::{Host, Project, Value, wait_for};

const WATCH: &str = "[checks.errors]\ndetector = 'error-watch'\nallow.events = ['shop']\n";
const CART: &str = "def total(cart):\n    return cart.sum / cart.count\n";

fn project(config: &str) -> Project {
    let project = Project::new();
    project.write("thymus.toml", config).write("shop/cart.py", CART).commit("Start");
    project
}

fn stack(message: &str) -> String {
    format!(
        "Traceback (most recent call last):\n  File \"/srv/shop/cart.py\", line 2, in total\n    \
         return cart.sum / cart.count\nZeroDivisionError: {message}"
    )
}

fn http() -> Client {
    let _ = (*thymus_http::cryptography()).clone().install_default();
    Client::builder().no_proxy().tls_certs_only([]).timeout(thymus_harness::DEADLINE).build().unwrap()
}

fn send(request: RequestBuilder) -> (u16, String) {
    let reply = request.send().unwrap();
    (reply.status().as_u16(), String::from_utf8_lossy(&reply.bytes().unwrap()).into_owned())
}

/// Every case's finding.
fn findings(host: &Host) -> Vec<Value> {
    let ids = host.cases().into_iter().map(|case| case["id"].as_str().unwrap().to_owned());
    ids.map(|id| host.json(&["show", &id])["finding"].take()).collect()
}

/// Waits until there is one case, and it has counted this many errors.
fn wait_for_count(host: &Host, count: u64) -> Value {
    wait_for(&format!("one case of {count} errors"), || match &findings(host)[..] {
        [only] if only["extensions"]["count"].as_f64() == Some(count as f64) => Some(only.clone()),
        [] | [_] => None,
        several => panic!("{several:#?}"),
    })
}

//! Notifications, and what an operator watches: metrics, health, logs and shutdown.

mod delivery;
mod messages;
mod operating;

use thymus_harness::{Host, Mock, Project, Reply, Request, Value, json, wait_for};

const SECRET: &str = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";

/// A repo whose host has `endpoints` to send to, each at the path of its own name.
struct Rig {
    project: Project,
    endpoints: Mock,
}

impl Rig {
    fn new() -> Rig {
        let rig = Rig { project: Project::new(), endpoints: Mock::start() };
        rig.endpoints.handle(|_| Reply::new(200, "ok"));
        rig
    }

    fn webhook(&self, name: &str, keys: &str) -> String {
        let url = self.endpoints.url();
        format!("[notify.{name}]\nkind = 'webhook'\nurl = '{url}/{name}'\nsecret-env = 'SECRET'\n{keys}\n")
    }

    fn slack(&self, name: &str, keys: &str) -> String {
        format!("[notify.{name}]\nkind = 'slack'\nurl = '{}/{name}'\n{keys}\n", self.endpoints.url())
    }

    fn serve(&self, tables: &[&str]) -> Host<'_> {
        self.project.write("thymus.toml", tables.join("\n")).commit("Configure");
        self.project.serve_with(&[], &[("SECRET", SECRET), ("SHORT", "whsec_c2hvcnQ=")])
    }

    fn requests(&self, name: &str) -> Vec<Request> {
        self.endpoints.requests().into_iter().filter(|request| request.path[1..] == *name).collect()
    }

    #[track_caller]
    fn wait_for_requests(&self, name: &str, count: usize) -> Vec<Request> {
        let enough = || Some(self.requests(name)).filter(|requests| requests.len() >= count);
        wait_for(&format!("{count} requests to {name}"), enough)
    }

    /// Halts the host, and gives all that a webhook is sent before it hears of that.
    #[track_caller]
    fn all_told(&self, host: &Host, name: &str) -> Vec<Value> {
        host.run(&["halt", "-m", "the end"]).ok();
        wait_for("the halt to be told", || {
            let mut told = Vec::from_iter(self.requests(name).iter().map(Request::json));
            told.pop_if(|last| last["type"] == "thymus.halted").map(|_| told)
        })
    }
}

fn finding(key: &str) -> Value {
    json!({ "key": key, "title": key })
}

fn id(request: &Request) -> &str {
    request.header("webhook-id").unwrap()
}

/// A message as its kind and its cases' titles.
fn gist(message: &Value) -> String {
    let events = message["data"]["events"].as_array().unwrap().iter();
    let titles = Vec::from_iter(events.filter_map(|event| event["case"]["title"].as_str()));
    format!("{}: {}", &message["type"].as_str().unwrap()["thymus.".len()..], titles.join(", "))
}

fn get(host: &Host, path: &str, secret: &str) -> (u16, String) {
    let url = format!("{}{path}", host.url).parse().unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let client = thymus_http::builder(&url).tls_certs_only([]).build().unwrap();
        let request = if secret.is_empty() { client.get(url) } else { client.get(url).bearer_auth(secret) };
        let reply = request.send().await.unwrap();
        (reply.status().as_u16(), reply.text().await.unwrap())
    })
}

#[track_caller]
fn wait_for_metric(host: &Host, line: &str) {
    let has_line = || get(host, "/metrics", &host.operator_token()).1.lines().any(|other| other == line);
    wait_for(line, || has_line().then_some(()));
}

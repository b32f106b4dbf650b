//! A problem that comes back after its fix has landed, and the spec has caught up.

use thymus_harness::{Mock, Project, Reply, json};

#[test]
fn a_fix_that_is_reverted_reopens_its_case() {
    let spec = |field: &str| {
        let invoice = json!({ "required": [field], "properties": { field: { "type": "string" } } });
        let reply = json!({ "200": { "schema": { "$ref": "#/definitions/Invoice" } } });
        let paths = json!({ "/invoice": { "get": { "responses": reply } } });
        json!({ "swagger": "2.0", "paths": paths, "definitions": { "Invoice": invoice } }).to_string()
    };
    let app = |field: &str| format!("export const due = (invoice) => invoice.{field};\n");
    let (api, project) = (Mock::start(), Project::new());
    api.reply("/invoice", Reply::json(200, &json!({ "dueOn": "2026-01-31" })));
    let url = api.url();
    let check = format!("detector = \"api-drift\"\nallow.http = [{url:?}]");
    let settings = format!("{{ spec = \"openapi.json\", live = {url:?}, apps = \"apps/*\" }}");
    project.write("thymus.toml", format!("[checks.api]\n{check}\nsettings = {settings}\n"));
    project.write("openapi.json", spec("due_on")).write("apps/web/due.js", app("due_on")).commit("Start");
    let host = project.serve();
    host.wait_for_state("apps/web", "awaiting-approval");

    project.write("openapi.json", spec("dueOn")).write("apps/web/due.js", app("dueOn")).commit("Follow");
    host.run(&["run", "api"]).ok();
    host.wait_for_state("apps/web", "resolved");
    project.write("apps/web/due.js", app("due_on")).commit("Revert");
    host.run(&["run", "api"]).exits(1);
    host.wait_for_state("apps/web", "needs-operator");
}

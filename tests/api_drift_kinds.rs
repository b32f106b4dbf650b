//! What `api-drift` does in apps about changes other than a field's rename, through the real binary.

use thymus_harness::{Project, Value};

const SPEC: &str = include_str!("../detectors/api-drift/tests/breaks/billing.yaml");

const LATE: &str = r#"export async function late(customer_id) {
  const reply = await fetch(`/v1/invoices?customer_id=${customer_id}`);
  const invoices = await reply.json();
  return invoices.filter((invoice) => invoice.status === "past_due");
}
"#;
const REMIND: &str = r#"import requests

def remind(number):
    requests.post(f"{BASE}/invoices/{number}/reminders")
"#;

fn project(changes: &[(&str, &str)], settings: &str) -> Project {
    let project = Project::new();
    let current = changes.iter().fold(SPEC.to_owned(), |spec, (old, new)| {
        assert!(spec.contains(old), "the spec lacks {old}");
        spec.replacen(old, new, 1)
    });
    let check = "[checks.api]\ndetector = 'api-drift'\n[checks.api.settings]";
    project.write(
        "thymus.toml",
        format!("{check}\nspec = 'old.yaml'\ncurrent = 'new.yaml'\napps = 'apps/*'\n{settings}"),
    );
    project.write("old.yaml", SPEC).write("new.yaml", current);
    project.write("apps/web/late.js", LATE).write("apps/jobs/remind.py", REMIND);
    project
}

/// The findings about apps.
fn findings(project: &Project) -> Vec<Value> {
    let report = project.run(&["scan", "--format", "json"]).exits(1).json();
    let all = report["runs"][0]["findings"].as_array().unwrap().iter();
    all.filter(|it| it["subject"] != "old.yaml").cloned().collect()
}

fn only(project: &Project, subject: &str) -> Value {
    let found = findings(project);
    assert_eq!(found.iter().map(|it| &it["subject"]).collect::<Vec<_>>(), [subject]);
    found[0].clone()
}

#[test]
fn a_value_a_parameter_a_path_and_a_page_are_repaired_and_then_clear() {
    let list = "{type: array, items: {$ref: '#/components/schemas/Invoice'}}";
    let page = format!("{{type: object, properties: {{items: {list}}}}}");
    let changes = [
        ("past_due", "pastDue"),
        ("name: customer_id", "name: customerId"),
        ("/reminders", "/notices"),
        (list, &page),
    ];
    let project = project(&changes, "");
    project.commit("Start");
    project.run(&["scan", "--fix"]);
    let late = LATE.replace("?customer_id", "?customerId").replace("past_due", "pastDue");
    assert_eq!(
        project.read("apps/web/late.js"),
        late.replace("await reply.json()", "(await reply.json()).items")
    );
    assert_eq!(project.read("apps/jobs/remind.py"), REMIND.replace("/reminders", "/notices"));
    assert_eq!(findings(&project), Vec::<Value>::new());
}

#[test]
fn a_suggested_pairing_has_edits_that_wait_for_a_person() {
    let project = project(&[("past_due", "overdue")], "");
    project.commit("Start");
    let finding = only(&project, "apps/web");
    assert_eq!(finding["repair"]["edits"][0]["new"], "overdue");
    assert!(finding["detail"].as_str().unwrap().contains("renames = ["), "{finding:#}");
    project.run(&["scan", "--fix"]);
    assert_eq!(project.read("apps/web/late.js"), LATE);
}

#[test]
fn a_name_that_rightly_stays_refutes_no_patch() {
    let project = project(&[("In dollars.", "In cents.")], "");
    project.write("apps/web/sum.js", "export const owed = (invoice) => `$${invoice.amount_due}`;\n");
    let repair = &only(&project, "apps/web")["repair"];
    assert_eq!(repair["provable"], false);
    assert!(repair["instructions"].as_str().unwrap().contains("apps/web/sum.js:1"), "{repair:#}");
}

#[test]
fn a_deprecation_grows_more_severe_as_its_date_nears() {
    for (sunset, severity) in [("2999-01-01", "low"), ("2020-01-01", "high")] {
        let deprecated = format!("operationId: sendReminder, deprecated: true, x-sunset: '{sunset}'");
        let project = project(&[("operationId: sendReminder", &deprecated)], "");
        assert_eq!(only(&project, "apps/jobs")["severity"], severity);
    }
}

#[test]
fn a_ruling_settles_a_doubt_either_way() {
    let scan = |rulings: &str| {
        let project = project(&[("past_due", "pastDue")], rulings);
        project.write("apps/web/late.js", "export const report = () => count('past_due');\n");
        findings(&project)
    };
    assert_eq!(scan("")[0]["key"], r#"doubts: renamed value "past_due" to "pastDue""#);
    assert_eq!(scan("rulings = [{ path = 'apps/web/*', field = 'past_due', use = false }]").len(), 0);
    let ruled_in = scan("rulings = [{ path = 'apps/web/*', field = 'past_due', use = true }]");
    assert_eq!(ruled_in[0]["repair"]["edits"][0]["new"], "pastDue");
}

//! A silent rename becomes an approved, confirmed fix.

use thymus_harness::{Project, Reply, json};

use crate::shop::*;

#[test]
fn a_rename_becomes_an_approved_and_confirmed_fix() {
    let (project, api) = Project::example();
    let mut host = project.serve();
    for _ in 0..3 {
        host.run(&["run", "api"]).exits(1);
    }
    let waiting = host.wait_for_state("apps/portal", "awaiting-approval");
    let of = |subject: &str, cases: Vec<thymus_harness::Value>| {
        cases.iter().filter(|case| case["subject"] == subject && case["source"] == "api-drift").count()
    };
    assert_eq!(of("apps/portal", host.cases()), 1);
    assert_eq!(of("apps/revenue", host.cases()), 0, "it has only a look-alike");
    assert_eq!(attempts(&waiting), ["simple patched unproved"], "the example has no `test`");
    assert_eq!(attempts(&host.wait_for_state("openapi.yaml", "needs-operator")), [""; 0]);

    host.restart();
    assert_eq!(proposal(&host.case(id(&waiting))), proposal(&waiting));
    assert_eq!(branches(&project), [""; 0], "nothing is delivered before approval");

    for (app, file) in [
        ("apps/portal", "apps/portal/src/ContactList.jsx"),
        ("apps/statements", "apps/statements/statement.js"),
    ] {
        let branch = format!("thymus/{}", id(&deliver(&host, app)));
        assert_eq!(project.git(&["diff", "--name-only", "main", &branch]), file);
        let expected = (project.read(file).replace("contact.primary ?", "contact.is_primary ?"))
            .replace("contact.primary &&", "contact.is_primary &&")
            .replace("contact.primary)", "contact.is_primary)");
        assert!(
            expected.contains("theme.colors.primary")
                || expected.contains("// Old accounts have no contact.primary")
        );
        assert_eq!(project.git(&["show", &format!("{branch}:{file}")]), expected.trim_end());
    }

    for outage in [Reply::new(503, ""), Reply::HangUp] {
        api.outage(Some(outage));
        project.git(&["merge", "--quiet", &format!("thymus/{}", id(&waiting))]);
        host.run(&["run", "api"]).exits(2);
        assert!(host.cases().iter().all(|case| case["state"] != "resolved"), "an outage resolves nothing");
    }
    api.outage(None);
    host.run(&["run", "api"]).exits(1);
    assert_eq!(host.case(id(&waiting))["state"], "resolved");
    assert_eq!(host.wait_for_state("apps/statements", "delivered")["delivery"]["merged"], json!(false));
}

#[test]
fn a_flood_starts_no_attempt_and_asks_the_operator_once() {
    let shop = Shop::new().settings("findings = 200").agent("simple", "say unsafe");
    shop.write(FILE, AFTER);
    let host = shop.open();
    assert_eq!((run(&host), run(&host)), ("found".into(), "found".into()));
    let count = |state: &str| host.cases().iter().filter(|case| case["state"] == state).count();
    assert_eq!((count("held"), count("needs-operator"), host.cases().len()), (200, 1, 201));

    shop.edit(BEFORE);
    run(&host);
    let late = host.wait_for_state(APP, "held");
    assert_eq!(shop.starts("simple"), 0);

    host.run(&["release", id(&late)]).ok();
    assert_eq!(attempts(&host.wait_for_state(APP, "needs-operator")), ["simple unsafe"]);
    let flood = host.wait_for_state("spelling", "needs-operator");
    host.run(&["dismiss", id(&flood), "-m", "a bad release of the detector"]).ok();
    run(&host);
    assert_eq!((count("dismissed"), count("held"), shop.starts("simple")), (200, 0, 1));
    assert_eq!(host.case(id(&flood))["state"], "resolved");
}

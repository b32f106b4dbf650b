//! A fix that is out is kept fit to merge, or taken back.

use thymus_harness::{GitHub, Host, wait_for};

use crate::shop::*;

fn on_github() -> (Shop, GitHub) {
    let shop = Shop::new();
    let github = GitHub::start(shop.root());
    (shop.repo(&github.config()), github)
}

fn open(shop: &Shop) -> Host<'_> {
    shop.configure();
    shop.serve_with(&[], &[("GITHUB_TOKEN", GitHub::TOKEN)])
}

fn on_branch(shop: &Shop) -> String {
    shop.git(&["show", &format!("thymus/1:{FILE}")]) + "\n"
}

#[test]
fn a_fix_whose_edits_have_changed_is_made_again_for_approval_in_the_same_pull_request() {
    for provable in [true, false] {
        let (shop, github) = on_github();
        let shop = shop.settings(&format!("provable = {provable}"));
        let host = open(&shop);
        let first = deliver(&host, APP);
        shop.replace("thymus.toml", "new = \"color\"", "new = \"hue\"");
        host.run(&["reload"]).ok();
        run(&host);
        let second = host.wait_for_state(APP, "awaiting-approval");
        assert_eq!(on_branch(&shop), AFTER, "nothing changes before approval");
        assert_ne!(proposal(&first), proposal(&second));
        deliver(&host, APP);
        assert_eq!(on_branch(&shop), BEFORE.replace("colour", "hue"));
        let [pull] = &github.pulls()[..] else { panic!("not one pull request") };
        assert!(pull.open && pull.body.replace('\\', "").contains(proposal(&second)), "{pull:?}");
    }
}

#[test]
fn a_fix_is_left_alone_while_it_still_merges_and_made_again_once_it_conflicts() {
    let shop = Shop::new();
    let host = shop.open();
    deliver(&host, APP);
    let tip = shop.git(&["rev-parse", "thymus/1"]);
    let head = shop.write(FILE, format!("{BEFORE}four\n")).commit("Add a line");
    run(&host);
    let case =
        host.wait_for_case("a new verdict", |case| case["attempts"][0]["verification"]["commit"] == head);
    assert_eq!((text(&case, "/state"), shop.git(&["rev-parse", "thymus/1"])), ("delivered", tip));

    shop.edit("one\nthe bright colour\nthree\n");
    run(&host);
    deliver(&host, APP);
    assert_eq!(on_branch(&shop), "one\nthe bright color\nthree\n");
}

#[test]
fn an_agents_fix_that_conflicts_goes_up_the_ladder() {
    let shop = Shop::new().agent("simple", FIX).agent("architect", FIX);
    let host = shop.open();
    deliver(&host, APP);
    shop.edit("one\nthe bright colour\nthree\n");
    run(&host);
    assert_eq!(attempts(&deliver(&host, APP)), ["simple patched proved", "architect patched proved"]);
    assert_eq!(on_branch(&shop), "one\nthe bright color\nthree\n");
}

#[test]
fn a_case_that_resolves_another_way_closes_its_pull_request_with_a_comment() {
    let (shop, github) = on_github();
    let shop = shop.apps(2);
    let host = open(&shop);
    let [unneeded, merged] = [APP, "apps/b"].map(|app| deliver(&host, app));
    shop.edit("nothing to mend\n");
    github.merge(2);
    run(&host);
    wait_for("it to close", || (!github.pulls()[0].open).then_some(()));
    host.wait_for_case("the merge", |case| case["id"] == merged["id"] && case["delivery"]["merged"] == true);
    let comments = Vec::from_iter(github.pulls().into_iter().map(|pull| pull.comments));
    assert!(comments[0].len() == 1 && comments[0][0].contains("no longer reports it"), "{comments:?}");
    assert_eq!((comments[1].len(), text(&host.case(id(&unneeded)), "/state")), (0, "resolved"));
}

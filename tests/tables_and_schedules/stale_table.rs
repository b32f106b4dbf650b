use thymus_harness::{Mock, Project, Reply, json};

use crate::scan;

const SOURCE: &str = "item,price\ntea,1.75\ncake,1250\nsoup,4\nnew,9\n";

fn project(source: &str) -> (Project, Mock) {
    let (project, server) = (Project::new(), Mock::start());
    server.reply("/prices", Reply::new(200, source));
    let url = server.url();
    project.write(
        "thymus.toml",
        format!(
            "[checks.prices]\ndetector = 'stale-table'\nallow.http = ['{url}']\n[checks.prices.settings]\n\
             table = 'prices.csv'\nsource = '{url}/prices'\nkey = 'item'\ncolumns = ['price']\n"
        ),
    );
    (project, server)
}

#[test]
fn a_spreadsheets_table_is_fixed_in_its_own_style() {
    let table = |tea, cake| {
        format!(
            "\u{feff}Café prices;\r\n;\r\nItem;PRICE\r\ntea;{tea} €\r\n\r\ncake;\"{cake} €\"\r\nsoup;4,00 €\r\nold;1,00 €"
        )
    };
    let (project, _server) = project(SOURCE);
    project.write("prices.csv", table("1,50", "1.200,00"));
    let found = scan(&project, 1)["findings"].clone();
    assert_eq!(found.as_array().unwrap().len(), 1);
    assert_eq!(found[0]["locations"][1], json!({"path": "prices.csv", "line": 6, "column": 6}));
    assert_eq!(found[0]["evidence"][0]["claim"], "rows only in prices.csv: `old`");
    project.run(&["scan", "--fix"]).ok();
    assert_eq!(project.read("prices.csv"), table("1,75", "1.250,00"));
}

#[test]
fn the_same_values_in_another_order_and_style_are_clean() {
    let (project, _server) = project(SOURCE);
    project.write("prices.csv", "price,item,note\n$4.00,soup,hot\n\"$1,250\",cake,\n175e-2,tea,\n3,old,\n");
    let run = scan(&project, 0);
    assert_eq!(run["examined"], json!(["prices.csv"]));
    assert!(run["notes"].to_string().contains("`new`"), "{run}");
}

#[test]
fn an_empty_or_cut_off_source_is_red_and_changes_nothing() {
    let table = "item,price\ntea,1.50\ncake,1200\nsoup,4\n";
    let (project, server) = project("");
    project.write("prices.csv", table);
    for (reply, why) in [
        (Reply::new(200, ""), "is empty"),
        (Reply::new(200, "[]"), "has no rows"),
        (Reply::new(200, "item,price\n"), "has no rows"),
        (Reply::new(200, "item,price\ntea,1.75\n"), "only 1 of the 3 cells"),
        (Reply::new(200, "item,price\ntea,1.75\ncake,12"), "it stops at `12`"),
        (Reply::new(200, "item,price\ntea,1.75\ncake,1250\nso"), "cut off"),
        (Reply::new(200, r#"[{"item": "tea", "price": 2}, {"it"#), "cut off"),
        (Reply::new(200, "<html>Sign in</html>"), "HTML"),
        (Reply::new(206, SOURCE), "answered 206"),
        (Reply::new(200, SOURCE).header("link", "</prices?page=2>; rel=\"next\""), "one page of several"),
    ] {
        server.reply("/prices", reply);
        project.run(&["scan", "--fix"]).exits(2).says(why);
        assert_eq!(project.read("prices.csv"), table);
    }
}

#[test]
fn an_ambiguous_number_is_red_until_a_setting_settles_it() {
    let (project, _server) = project(SOURCE);
    project.write("prices.csv", "item;price\ncake;1.250\n");
    project.run(&["scan"]).exits(2).says("line 2: `1.250` in prices.csv may be 1.25 or 1250");
    project.write("thymus.toml", project.read("thymus.toml") + "decimal-mark = ','");
    scan(&project, 0);
}

#[test]
fn the_examples_stale_price_becomes_a_proved_proposal() {
    let (project, _api) = Project::example();
    let case = project.serve().wait_for_state("data/fees.csv", "awaiting-approval");
    assert_eq!(case["attempts"][0]["outcome"], "patched");
    project.run(&["scan", "fees", "--fix"]).ok();
    assert!(project.git(&["diff", "--unified=0"]).ends_with("\n-card,2.9%,$0.25\n+card,2.9%,$0.30"));
}

//! What an app in each language becomes. `«old→new»` marks each edit.

use thymus_syntax::testing::try_tree;
use thymus_uses::{Api, App, Change, Field, Parser, Ruling, Shape, Source, Tracer, Verdict};

/// Each rename is of a field of `Invoice`.
fn patched(path: &str, text: &str, renames: &[(&str, &str)], rulings: &[Ruling]) -> String {
    let field = |name: &str| Field { name: name.into(), ..Field::default() };
    let fields = ["id", "memo", "due_on", "payer_id", "type"].map(field).into();
    let api = Api { shapes: vec![Shape { name: "Invoice".into(), fields }], ..Api::default() };
    let change = |&(old, new): &(&str, &str)| Change { shape: 0, old: old.into(), new: Some(new.into()) };
    let changes: Vec<_> = renames.iter().map(change).collect();
    let parse: &Parser = &|texts| texts.iter().map(|&(language, text)| try_tree(language, text)).collect();
    let (paths, files) = (&[path.to_owned()], &[Source { path, text }]);
    let app = App { paths, files, read: &|_| None, search: &|_| Vec::new(), parse, rulings };
    let mut text = text.to_owned();
    for place in Tracer::new(&api, &changes).trace(&app).places.iter().rev() {
        assert!(matches!(place.verdict, Verdict::Use(_) | Verdict::Other(_)), "{path}: {place:?}");
        if let Some(edit) = &place.edit {
            assert!(text[edit.start..].starts_with(&edit.old));
            text.replace_range(edit.start..edit.start + edit.old.len(), &edit.new);
        }
    }
    text
}

fn check_with(path: &str, marked: &str, rulings: &[Ruling]) {
    check_renaming(path, marked, &[("memo", "customer_note"), ("payer_id", "account_id")], rulings);
}

fn check_renaming(path: &str, marked: &str, renames: &[(&str, &str)], rulings: &[Ruling]) {
    let side = |which: usize| -> String {
        let parts = marked.split(['«', '»']).enumerate();
        parts.map(|(at, part)| if at % 2 == 0 { part } else { part.split('→').nth(which).unwrap() }).collect()
    };
    assert_eq!(patched(path, &side(0), renames, rulings), side(1));
    assert_eq!(patched(path, &side(1), renames, rulings), side(1), "a mended app is left alone");
}

fn check(path: &str, marked: &str) {
    check_with(path, marked, &[]);
}

#[test]
fn go_keeps_its_files_way_with_initialisms() {
    for id in ["ID", "Id"] {
        let marked = r#"package a
type Invoice struct {
    @ string `json:"id"`
    «Payer@→Account@» string `json:"«payer_id→account_id»,omitempty" db:"payer_id"`
}
func (i *Invoice) «GetPayer@→GetAccount@»() string { return i.«Payer@→Account@» }
"#;
        check("a.go", &marked.replace('@', id));
    }
}

#[test]
fn a_member_that_is_its_own_wire_name_gets_a_tag_if_it_needs_one() {
    check(
        "a.go",
        "package a\ntype Invoice struct {\n\tID string\n\t«Memo string→CustomerNote string `json:\"customer_note\"`»\n}\n",
    );
    check(
        "a.kt",
        r#"data class Invoice(@SerialName("due_on") val dueOn: String, «val memo→@SerialName("customer_note") val customerNote»: String)
fun show(it: Invoice) = it.«memo→customerNote»
"#,
    );
    check(
        "a.cs",
        r#"class Invoice {
    [JsonPropertyName("due_on")] public string DueOn { get; set; }
    «public string Memo→[JsonPropertyName("customer_note")] public string CustomerNote» { get; set; }
}
"#,
    );
}

#[test]
fn with_no_tag_to_copy_the_member_is_spelt_as_it_is_sent() {
    check(
        "A.java",
        "class Invoice { String id; String «memo→customer_note»; String «getMemo→getCustomerNote»() { return «memo→customer_note»; } }",
    );
}

#[test]
fn siblings_show_a_naming_strategy() {
    check(
        "A.java",
        "record Invoice(String id, String dueOn, String «memo→customerNote», String «payerId→accountId») {}",
    );
    check("a.cs", "record Invoice(string Id, string DueOn, string «Memo→CustomerNote»);");
    check(
        "a.swift",
        "struct Invoice: Codable { let id: String; let dueOn: String; let «memo→customerNote»: String }",
    );
}

#[test]
fn a_coding_key_with_no_value_is_given_one() {
    check(
        "a.swift",
        r#"struct Invoice: Codable {
    let memo: String
    let «payerId→accountId»: String
    enum CodingKeys: String, CodingKey {
        case «memo→memo = "customer_note"»
        case «payerId→accountId» = "«payer_id→account_id»"
    }
}
"#,
    );
}

#[test]
fn a_shorthand_keeps_its_variable() {
    check(
        "a.rs",
        "#[derive(Serialize)]\nstruct Invoice { id: u32, «memo→customer_note»: String }\nfn a() { let memo = b(); Invoice { id: 1, «memo→customer_note: memo» }; }\n",
    );
    check(
        "a.dart",
        "class Invoice { String id; String «memo→customer_note»; }\nvoid a(it) { final Invoice(«:memo→customer_note: memo») = it; }\n",
    );
    check("a.rb", "payer_id = 1\nclient.invoices.create(due_on: today, «payer_id:→account_id: payer_id»)\n");
}

#[test]
fn a_ruling_on_a_type_covers_its_uses() {
    let ruling = |holder: &str, is_use| Ruling { holder: Some(holder.into()), is_use, ..Ruling::default() };
    let marked = "class Row:\n    «payer_id→account_id»: int\n    width: int\n\ndef a(it: Row):\n    return it.«payer_id→account_id»  # payer_id\n";
    check_with("a.py", marked, &[ruling("Row", true)]);
    check_with(
        "a.py",
        "class Invoice:\n    memo: str\n\ndef a(it: Invoice):\n    return it.memo\n",
        &[ruling("Invoice", false)],
    );
}

#[test]
fn a_keyword_is_written_as_its_language_allows() {
    let check = |path, old, new, marked| check_renaming(path, marked, &[(old, new)], &[]);
    let rust = "#[derive(Serialize)]\nstruct Invoice { id: u32, «memo→r#type»: String }\n";
    check("a.rs", "memo", "type", rust);
    let rust = "#[derive(Serialize)]\nstruct Invoice { id: u32, «r#type→kind»: u8 }\nfn a() { let r#type = 1; Invoice { id: 1, «r#type→kind: r#type» }; }\n";
    check("a.rs", "type", "kind", rust);
    check("a.kt", "memo", "object", "data class Invoice(val id: String, val «memo→`object`»: String)\n");
    check(
        "a.py",
        "type",
        "kind",
        "class Invoice(BaseModel):\n    «type_→kind»: str = Field(alias=\"«type→kind»\")\n",
    );
    check(
        "a.py",
        "memo",
        "from",
        "class Invoice(BaseModel):\n    memo: str = Field(alias=\"«memo→from»\")\n",
    );
}

#[test]
fn a_name_that_serdes_rule_does_not_give_gets_a_tag() {
    let marked = r#"#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Invoice { id: u32, «pub memo→#[serde(rename = "customer_note")] pub customer_note»: String }
"#;
    check("a.rs", marked);
}

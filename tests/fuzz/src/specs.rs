//! Reading specs, and comparing them with each other and with data.

use serde_json::Value;
use thymus_openapi::{Sample, Spec, compare, observe, parse};

use crate::{fuzz, mutator::Mutator};

pub const SPEC: &str = include_str!("../seeds/spec.yaml");
/// A reply in which `due_on` has been renamed.
pub const INVOICES: &str = r#"[
  {"id": "1", "dueOn": "2026-01-31", "total_cents": 5, "status": "open", "payer": {"kind": "bank", "iban": "é\u00e9"}},
  {"id": "2", "dueOn": "2026-02-28", "parent": {"id": null, "dueOn": "2026-03-01"}, "notes": {"a": {"id": "3"}}}
]"#;

/// JSON or YAML, changed as text or as a tree.
pub fn document(mutator: &mut Mutator, sound: &str) -> String {
    if mutator.random.bool() { mutator.text(sound) } else { mutator.json(&parse(sound).unwrap()).to_string() }
}

fn load(text: &str) -> Result<Spec, String> {
    Spec::load("spec.yaml", |name| Ok(if name == "spec.yaml" { text } else { SPEC }.to_owned()))
}

#[test]
fn a_spec_that_loads_is_the_same_as_itself_and_can_be_compared() {
    let invoices: Value = serde_json::from_str(INVOICES).unwrap();
    fuzz(150, |mutator| {
        let Ok(spec) = load(&document(mutator, SPEC)) else { return false };
        let sound = load(SPEC).unwrap();
        assert_eq!(Vec::from_iter(compare(&spec, &spec).changes.iter().map(ToString::to_string)), [""; 0]);
        compare(&sound, &spec).and(compare(&spec, &sound));
        let value = &mutator.json(&invoices);
        let samples =
            (0..spec.schemas.len()).map(|schema| Sample { reply: None, schema, nullable: false, value });
        observe(&spec, &Vec::from_iter(samples));
        true
    });
}

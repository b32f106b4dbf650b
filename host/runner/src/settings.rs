//! Checking a check's settings against its detector's schema.

use jsonschema::{ValidationError, error::ValidationErrorKind};
use serde_json::Value;
use thymus_config::Check;

const MAX_SHOWN: usize = 10;

/// Each way in which the settings break the schema, with the key and the mend.
pub fn faults(schema: &Value, check: &Check) -> Vec<String> {
    let fault = |error: ValidationError| {
        let mut key: Vec<_> = error.instance_path().as_str().split('/').skip(1).collect();
        if let ValidationErrorKind::AdditionalProperties { unexpected } = error.kind() {
            key.extend(unexpected.first().map(String::as_str));
        }
        let place = check.place_of_setting(&key).map(|place| format!(" ({place})"));
        explain(schema, &error) + &place.unwrap_or_default()
    };
    match jsonschema::validator_for(schema) {
        Ok(validator) => validator.iter_errors(&check.settings).take(MAX_SHOWN).map(fault).collect(),
        Err(error) => vec![format!("the detector's own settings schema is not valid: {error}")],
    }
}

fn explain(schema: &Value, error: &ValidationError) -> String {
    let place = error.instance_path().as_str().trim_start_matches('/').replace('/', ".");
    let key = |name: &str| if place.is_empty() { format!("`{name}`") } else { format!("`{place}.{name}`") };
    // The part of the schema that holds the broken rule.
    let holder = error.schema_path().as_str().rsplit_once('/').and_then(|(holder, _)| schema.pointer(holder));
    let holder = holder.unwrap_or(&Value::Null);
    let unknown = |names: Vec<&String>| {
        let valid: Vec<_> =
            holder["properties"].as_object().into_iter().flat_map(|keys| keys.keys()).collect();
        let named = names.iter().map(|name| {
            let near = valid.iter().map(|valid| (strsim::damerau_levenshtein(name, valid), valid)).min();
            match near.filter(|(distance, _)| *distance <= name.len().div_ceil(3)) {
                Some((_, near)) => format!("{} (did you mean `{near}`?)", key(name)),
                None => key(name),
            }
        });
        let named = named.collect::<Vec<_>>().join(", ");
        match valid.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ") {
            valid if valid.is_empty() => {
                format!("unknown setting {named}: remove it, as there are no valid keys")
            }
            valid => format!("unknown setting {named}: the valid keys are {valid}"),
        }
    };
    match error.kind() {
        ValidationErrorKind::AdditionalProperties { unexpected } => unknown(unexpected.iter().collect()),
        ValidationErrorKind::Required { property } => {
            let name = property.as_str().unwrap_or_default();
            format!("{} is missing: add it{}", key(name), meaning(&holder["properties"][name]))
        }
        // Where one form of several is allowed, what each form lacks says more than that none fits.
        ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } => {
            let forms = context.iter().filter_map(|errors| errors.first()).map(ToString::to_string);
            let forms: Vec<_> = forms.filter(|form| !form.ends_with("\"null\"")).collect();
            format!("`{place}`: {}{}", forms.join(", and "), meaning(holder))
        }
        _ if place.is_empty() => error.to_string(),
        // TOML has no null, so it is no mend.
        _ => {
            let why = error.to_string().replace("types \"null\", ", "type ").replace(", \"null\"", "");
            format!("`{place}`: {why}{}", meaning(holder))
        }
    }
}

fn meaning(schema: &Value) -> String {
    schema["description"].as_str().map(|text| format!(" ({})", text.replace('\n', " "))).unwrap_or_default()
}

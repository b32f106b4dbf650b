//! What is a rename and what only looks like one, between specs and against data.

use serde_json::{Value, json};
use thymus_openapi::{Comparison, Sample, Spec, change::Change, compare, observe};

/// A spec whose `Thing` has these fields between two others. A name that ends in `!` is required.
fn spec(fields: Value) -> Spec {
    let mut thing = json!({"required": [], "properties": {"zone": {"type": "boolean"}}});
    for (name, schema) in fields.as_object().unwrap() {
        let schema = if schema.is_string() { json!({"type": schema}) } else { schema.clone() };
        thing["properties"][name.trim_end_matches('!')] = schema;
        thing["required"].as_array_mut().unwrap().extend(name.strip_suffix('!').map(Value::from));
    }
    thing["properties"]["armed"] = json!({"type": "boolean"});
    Spec::load("a.json", |_| Ok(json!({"swagger": "2.0", "definitions": {"Thing": thing}}).to_string()))
        .unwrap()
}

/// `old>new` for a sure rename, and `old~new` for a suggestion.
fn renames(comparison: &Comparison) -> String {
    let sign = |change: &Change| if change.is_sure() { '>' } else { '~' };
    let renames = comparison
        .changes
        .iter()
        .filter_map(|it| Some(format!("{}{}{}", it.part.name()?, sign(it), it.new_name()?)));
    renames.collect::<Vec<_>>().join(" ")
}

fn said(text: &str) -> Value {
    json!({"type": "string", "description": text})
}

#[test]
fn between_specs() {
    let text = || json!("string");
    let cases = [
        // Each kind of clue is enough with the type, and the field has moved unless its place is the clue.
        (json!({"due_on": "string", "x": "array"}), json!({"x": "array", "dueOn": "string"}), "due_on>dueOn"),
        (json!({"amt": "number", "x": "array"}), json!({"x": "array", "amount": "number"}), "amt>amount"),
        (json!({"id": "string", "x": "array"}), json!({"x": "array", "thing_id": "string"}), "id>thing_id"),
        (
            json!({"foo": said("Who gets the bill"), "x": "array"}),
            json!({"x": "array", "bar": said("Who gets the bill")}),
            "foo>bar",
        ),
        (
            json!({"foo": text(), "x": "array"}),
            json!({"x": "array", "bar": said("Renamed from `foo`")}),
            "foo>bar",
        ),
        (json!({"foo!": text()}), json!({"bar!": text()}), "foo~bar"),
        (
            json!({"rx": "integer", "tx": "integer"}),
            json!({"net_rx": "integer", "net_tx": "integer", "disk_tx": "integer"}),
            "rx~net_rx tx~net_tx",
        ),
        // Look-alikes, all in the old field's place unless the place is the point.
        (json!({"foo!": text(), "x": "array"}), json!({"x": "array", "bar!": text()}), ""),
        (json!({"foo!": text()}), json!({"bar!": "integer"}), ""),
        (json!({"foo!": text(), "baz!": text()}), json!({"bar!": text(), "qux!": text()}), ""),
        (json!({"promo_code!": text()}), json!({"loyalty_tier!": text()}), ""),
        (json!({"fax!": text()}), json!({"website!": text()}), ""),
        (json!({"foo": said("The colour of the cover")}), json!({"bar": said("Where parcels are left")}), ""),
        (json!({"fax!": text()}), json!({"x": "array", "mobile!": text()}), ""),
        (json!({"deploy_id": text()}), json!({"branch_id": text()}), "deploy_id~branch_id"),
        (json!({"creator": text(), "x": "array"}), json!({"x": "array", "creator_type": text()}), ""),
        (json!({"used": said("How many addresses")}), json!({"remaining": said("How many addresses")}), ""),
        (json!({"min_size": "integer"}), json!({"max_size": "integer"}), ""),
        (json!({"enabled!": "boolean"}), json!({"disabled!": "boolean"}), ""),
        (json!({"created_at!": text()}), json!({"updated_at!": text()}), ""),
        (json!({"address1": text()}), json!({"address2": text()}), ""),
        (json!({"timeout_secs!": "integer"}), json!({"timeout_ms!": "integer"}), ""),
        (json!({"total!": "number"}), json!({"total_cents!": "integer"}), ""),
        (json!({"name!": text()}), json!({"first_name!": text(), "last_name!": text()}), ""),
        (json!({"first_name!": text(), "last_name!": text()}), json!({"name!": text()}), ""),
        (json!({"mode": {"enum": ["a", "b"]}}), json!({"style": {"enum": ["c", "d"]}}), ""),
    ];
    for (old, new, expected) in cases {
        assert_eq!(renames(&compare(&spec(old.clone()), &spec(new.clone()))), expected, "{old} to {new}");
    }
}

/// The pairs, as `old,new`, that are sure when one takes the other's place with the same type.
fn sure(pairs: &str) -> Vec<&str> {
    let is_sure = |pair: &&str| {
        let (old, new) = pair.split_once(',').unwrap();
        renames(&compare(&spec(json!({old: "number"})), &spec(json!({new: "number"})))).contains('>')
    };
    pairs.split_whitespace().filter(is_sure).collect()
}

#[test]
fn the_same_words_are_sure() {
    let pairs = "due_on,DueOn due_date,due_on qty,quantity multivec_config,multivector_config is_active,active created,created_at \
        date_created,created_date adress,address recieved,received appInstalldNumber,appInstalledNumber \
        path_items_positions,path_item_positions id,thing_id access_secret_key,secret_access_key";
    assert_eq!(sure(pairs), Vec::from_iter(pairs.split_whitespace()));
}

#[test]
fn no_look_alike_is_sure() {
    let pairs = "taxable,tax_exempt send_reminders,skip_reminders show_total,hide_total verify_tls,skip_verify_tls \
        notify,suppress_notify cache,bypass_cache keep_history,delete_history total_incl_tax,total_excl_tax \
        total_before_tax,total_after_tax price_per_month,price_per_year monthly_price,annual_price \
        cost_per_token,cost_per_million_tokens price_per_1k,price_per_1m amount_due,amount_paid \
        unit_price,total_price expires_in,expires_at total,total_cents tax,taxable count,country auth,author \
        payer,payee employer_id,employee_id contact_id,contract_id followed,following team_owner,owner_team \
        usd_to_eur,eur_to_usd min_x,min_y position,position_x sale,on_sale id,parent_id created,created_by price,new_price";
    assert_eq!(sure(pairs), [""; 0]);
}

#[test]
fn a_suggestion_needs_a_clear_winner() {
    let new = json!({"supervisor_flag": "boolean", "manager_role_in_directory": {"type": "boolean", "description": "Granted"}});
    let found = &listed(&compare(&spec(json!({"has_manager_role": "boolean"})), &spec(new)))[0];
    assert!(
        ["was removed", "`supervisor_flag`", "`manager_role_in_directory`"]
            .iter()
            .all(|it| found.contains(it)),
        "{found}"
    );
    let (old, new) = (json!({"zone_count": "integer"}), json!({"pool_count": "integer"}));
    assert_eq!(renames(&compare(&spec(old), &spec(new))), "zone_count~pool_count");
}

#[test]
fn the_same_schema_counts_for_more_than_like_fields() {
    let (pair, held) = (json!({"properties": {"key": {}, "crt": {}}}), json!({"$ref": "#/definitions/Pair"}));
    let spec = |fields: Value| {
        let text = json!({"swagger": "2.0", "definitions": {"Pair": pair, "Vault": {"properties": fields}}});
        Spec::load("a.json", |_| Ok(text.to_string())).unwrap()
    };
    let old = spec(json!({"server": held, "client": held}));
    let new = spec(json!({"server_tls": held, "store_mtls": held, "vault_mtls": pair}));
    assert!(!renames(&compare(&old, &new)).contains("vault_mtls"));
}

fn against(fields: Value, values: &[Value]) -> Comparison {
    let samples: Vec<_> =
        values.iter().map(|value| Sample { reply: None, schema: 0, nullable: false, value }).collect();
    observe(&spec(fields), &samples)
}

fn listed(comparison: &Comparison) -> Vec<String> {
    comparison.changes.iter().map(ToString::to_string).collect()
}

#[test]
fn against_data() {
    let cases = [
        (json!({"body!": "string"}), json!({"content": "x"}), "body~content"),
        (json!({"db_name!": "string"}), json!({"databaseName": "x"}), "db_name>databaseName"),
        (json!({"author!": "string"}), json!({"createdBy": "x"}), "author~createdBy"),
        (json!({"foo!": "string"}), json!({"zone": true, "bar": "x", "armed": true}), ""),
        (json!({"due_on": "string"}), json!({"dueOn": "x"}), "due_on>dueOn"),
        (json!({"foo!": {"enum": ["a", "b"]}}), json!({"baz": "z", "bar": "b"}), "foo~bar"),
        (json!({"foo": "string"}), json!({"bar": "x"}), ""),
        (json!({"name": "string"}), json!({"bank_name": "x"}), ""),
        (json!({"foo!": "string"}), json!({"bar": 1}), ""),
        (json!({"foo!": "string"}), json!({"bar": "x", "baz": "y"}), ""),
        (json!({"foo!": {"type": "string", "format": "email"}}), json!({"bar": "2026-01-01"}), ""),
        (json!({"nickname!": "string"}), json!({"region": "x"}), ""),
    ];
    for (fields, value, expected) in cases {
        assert_eq!(
            renames(&against(fields.clone(), std::slice::from_ref(&value))),
            expected,
            "{fields} to {value}"
        );
    }
}

#[test]
fn absence_and_an_empty_list_prove_nothing() {
    let fields = json!({"note": "string", "due!": "string", "lines!": {"items": {"required": ["sku"], "properties": {"sku": {}}}}});
    assert_eq!(listed(&against(fields, &[json!({"due": "x", "lines": []})])), [""; 0]);
}

#[test]
fn a_renamed_object_is_looked_into() {
    let fields =
        json!({"bill_to!": {"required": ["post_code"], "properties": {"post_code": {"type": "string"}}}});
    assert_eq!(
        renames(&against(fields, &[json!({"billTo": {"postCode": "x"}})])),
        "bill_to>billTo post_code>postCode"
    );
}

#[test]
fn a_rename_in_some_operations_only_is_doubtful() {
    let comparison = against(json!({"due_on!": "string"}), &[json!({"due_on": "x"}), json!({"dueOn": "x"})]);
    assert_eq!(renames(&comparison), "due_on~dueOn");
    assert!(!comparison.changes[0].pairing().unwrap().is_plain());
}

#[test]
fn keys_that_are_data_stay_private() {
    let value = json!({"ann@example.com": 1, "cus_80412": 2, "rank": 3, "armed": "yes"});
    assert_eq!(
        listed(&against(json!({}), &[value])),
        ["`Thing.armed` changed from boolean to string", "`Thing.rank` was added"]
    );
}

#[test]
fn a_rename_reaches_the_schemas_that_share_the_field_and_no_others() {
    let base = json!({"required": ["due_on"], "properties": {"due_on": {"type": "string"}}});
    let stored = json!({"allOf": [{"$ref": "#/definitions/Base"}, {"properties": {"id": {}}}]});
    let text = json!({"swagger": "2.0", "definitions": {"Stored": stored, "Base": base, "Other": base}});
    let spec = Spec::load("a.json", |_| Ok(text.to_string())).unwrap();
    let comparison =
        observe(&spec, &[Sample { reply: None, schema: 0, nullable: false, value: &json!({"dueOn": "x"}) }]);
    assert_eq!(listed(&comparison), ["`Stored.due_on` is now `dueOn`", "`Base.due_on` is now `dueOn`"]);
}

#[test]
fn a_unit_that_leaves_the_name_is_in_doubt_unless_the_description_keeps_it() {
    let is_plain = |description: &str| {
        let new = spec(json!({"timeout": {"type": "integer", "description": description}}));
        compare(&spec(json!({"timeout_ms": "integer"})), &new).changes[0].pairing().unwrap().is_plain()
    };
    assert_eq!(["In milliseconds", "In seconds", ""].map(is_plain), [true, false, false]);
}

fn between(old: Value, new: Value) -> Vec<String> {
    let [old, new] = [old, new].map(|schemas| {
        Spec::load("a.json", |_| Ok(json!({"swagger": "2.0", "definitions": schemas}).to_string())).unwrap()
    });
    listed(&compare(&old, &new))
}

fn object(names: &[&str]) -> Value {
    json!({"properties": Value::from_iter(names.iter().map(|&name| (name, json!({"type": "string"}))))})
}

#[test]
fn names_that_shifted_along_are_not_read_as_one_jump() {
    let old = json!({"Job": object(&["n", "source_copy_id"]), "Both": object(&["n", "source_copy_id", "source_id"])});
    let new =
        json!({"Job": object(&["n", "source_id"]), "Both": object(&["n", "source_kind_id", "source_id"])});
    let found = between(old, new);
    assert!(found[0].ends_with("is now `source_id`") && found[1].contains("was removed"), "{found:?}");
}

#[test]
fn a_field_is_followed_into_a_renamed_schema_that_no_operation_leads_to() {
    let old = json!({"CarrierAccountRead": object(&["name", "region", "carrier_account_id"])});
    let new = json!({"CarrierRead": object(&["name", "region", "carrier_id"])});
    assert!(
        between(old, new).contains(&"`CarrierAccountRead.carrier_account_id` is now `carrier_id`".to_owned())
    );
}

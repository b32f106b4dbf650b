//! `thymus detector inspect`: what a detector says of itself, and how to name it in a check.

use std::{borrow::Cow, fs, path::PathBuf, process::ExitCode};

use anyhow::Result;
use bytesize::ByteSize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use thymus_config::Detector as Source;

use crate::output::{self, BOLD, Format, paint, quoted, safe, safe_line};

#[derive(clap::Args)]
pub struct Args {
    /// A detector's folder, a .wasm file or a bundled name
    #[arg(default_value = ".", value_name = "DIR")]
    detector: PathBuf,
    #[arg(long, default_value = "text")]
    format: Format,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let source = super::locate(&args.detector)?;
    let detector = super::open(source.clone()).await?;
    let (named, bytes) = match &source {
        Source::Path(path) => (path, Cow::from(fs::read(path)?)),
        _ => {
            let bundled = thymus_bundled::all().find(|(name, _)| args.detector == **name);
            (&args.detector, bundled.unwrap_or_default().1.into())
        }
    };
    let (manifest, sha256) = (detector.manifest(), hex::encode(Sha256::digest(&bytes)));
    let blind = detector.canary().await.err();
    let canary = match &blind {
        Some(_) => "fails",
        None if manifest.extensions.contains_key("canary") => "passes",
        None => "none",
    };

    if args.format == Format::Json {
        let mut described = serde_json::to_value(manifest)?;
        for (key, value) in
            [("bytes", json!(bytes.len())), ("sha256", json!(sha256)), ("canary", json!(canary))]
        {
            described[key] = value;
        }
        output::json(&described)?;
    } else {
        outln!("{} {}", paint(BOLD, safe_line(&manifest.name)), safe_line(&manifest.version));
        safe(&manifest.summary).lines().for_each(|line| outln!("{line}"));
        outln!("\nsize    {}\nsha256  {sha256}\ncanary  {canary}", ByteSize(bytes.len() as u64));
        blind.iter().for_each(|why| outln!("{}", safe(why)));
        let check = key(&manifest.name);
        outln!("\n[checks.{check}]\ndetector = {}", quoted(&named.to_string_lossy()));
        show_settings(&check, &manifest.settings_schema);
    }
    Ok(u8::from(blind.is_some()).into())
}

/// Each setting as a line of config, commented out.
fn show_settings(check: &str, schema: &Value) {
    let Some(settings) = schema["properties"].as_object().filter(|settings| !settings.is_empty()) else {
        return;
    };
    outln!("\n[checks.{check}.settings]");
    for (name, setting) in settings {
        let required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let value = match &setting["default"] {
            Value::Null => format!("<{}>", kind(schema, setting, 0)),
            default => default.to_string(),
        };
        let meaning = setting["description"].as_str().map(|text| format!(": {text}")).unwrap_or_default();
        let need = if required { "required" } else { "optional" };
        outln!("# {}", safe_line(&format!("{} = {value}  ({need}{meaning})", key(name))));
    }
}

/// A few words for the values that a schema allows.
fn kind(root: &Value, schema: &Value, depth: usize) -> String {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    let referred = schema["$ref"].as_str().and_then(|pointer| root.pointer(pointer.strip_prefix('#')?));
    // References may form a cycle.
    let forms = list("anyOf").chain(list("oneOf")).chain(referred).take(if depth < 3 { 8 } else { 0 });
    let mut kinds: Vec<_> = list("enum").chain(schema.get("const")).map(Value::to_string).collect();
    if kinds.is_empty() {
        kinds.extend(list("type").chain([&schema["type"]]).filter_map(Value::as_str).map(str::to_owned));
        kinds.extend(forms.map(|form| kind(root, form, depth + 1)));
    }
    kinds.retain(|kind| !matches!(kind.as_str(), "null" | ""));
    if kinds.is_empty() && depth == 0 { "any value".to_owned() } else { kinds.join(" or ") }
}

fn key(name: &str) -> String {
    let bare = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    if bare { name.to_owned() } else { quoted(name) }
}

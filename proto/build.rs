//! Generates the crate from thymus/v1/*.proto, with no `protoc`.

use std::{env, error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=thymus");
    let mut files =
        fs::read_dir("thymus/v1")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|path| path.extension().is_some_and(|extension| extension == "proto"));
    files.sort();
    let mut compiler = protox::Compiler::new(["."])?;
    compiler.include_source_info(true).include_imports(true).open_files(files)?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), compiler.encode_file_descriptor_set())?;

    // What the host sends can be written as the JSON that the CLI prints, and a finding read from it. See src/json.rs.
    let mut builder = tonic_prost_build::configure()
        .build_transport(false)
        .codec_path("crate::codec::Codec")
        .type_attribute(
            ".thymus.v1.Scope.target",
            "#[derive(serde::Serialize)] #[serde(rename_all = \"snake_case\")]",
        );
    let pool = compiler.descriptor_pool();
    for words in pool.all_enums() {
        builder = builder.enum_attribute(
            format!(".{}", words.full_name()),
            "#[derive(strum::Display, strum::EnumString, strum::VariantNames)] #[strum(serialize_all = \"kebab-case\")]",
        );
    }
    for message in pool.all_messages().filter(|message| !message.name().ends_with("Request")) {
        let path = format!(".{}", message.full_name());
        builder = builder.message_attribute(&path, "#[derive(serde::Serialize)]");
        if message.parent_file().name().ends_with("/finding.proto") {
            builder = builder.message_attribute(
                &path,
                "#[derive(serde::Deserialize)] #[serde(default, deny_unknown_fields)]",
            );
        }
        for field in message.fields() {
            let kind = field.kind();
            let serde = match (kind.as_enum(), kind.as_message().map(|message| message.name())) {
                (Some(words), _) if field.is_list() => {
                    format!(r#"serialize_with = "crate::json::words::<{}, _>""#, words.name())
                }
                (Some(words), _) => format!(
                    r#"serialize_with = "crate::json::word::<{0}, _>", deserialize_with = "crate::json::read_word::<{0}, _>""#,
                    words.name()
                ),
                (_, Some("Timestamp" | "Duration")) => r#"serialize_with = "crate::json::text""#.to_owned(),
                _ => match field.name().strip_suffix("_json") {
                    Some(name) => format!(r#"rename = "{name}", with = "crate::json::object""#),
                    None => continue,
                },
            };
            builder =
                builder.field_attribute(format!("{path}.{}", field.name()), format!("#[serde({serde})]"));
        }
    }
    Ok(builder.compile_fds(compiler.file_descriptor_set())?)
}

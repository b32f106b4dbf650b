//! The two steps of a C detector's build that a C compiler cannot do.

use std::{env, fs, path::Path};

use anyhow::{Result, bail};
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wit_bindgen_core::{Files, wit_parser::Resolve};

fn main() -> Result<()> {
    match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [step, wit, folder] if step == "bindings" => bindings(wit, Path::new(folder)),
        [step, module, output] if step == "component" => component(module, output),
        _ => bail!("usage: thymus-c-tool bindings WIT FOLDER | component MODULE OUTPUT"),
    }
}

fn bindings(wit: &str, folder: &Path) -> Result<()> {
    let mut resolve = Resolve::default();
    let (package, _) = resolve.push_path(wit)?;
    let world = resolve.select_world(&[package], None)?;
    let options = wit_bindgen_c::Opts { rename_world: Some("thymus_wit".into()), ..Default::default() };
    let mut files = Files::default();
    options.build().generate(&mut resolve, world, &mut files)?;
    files.iter().try_for_each(|(name, contents)| Ok(fs::write(folder.join(name), contents)?))
}

fn component(module: &str, output: &str) -> Result<()> {
    let component = wit_component::ComponentEncoder::default()
        .module(&fs::read(module)?)?
        .adapter(WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER)?
        .encode()?;
    Ok(fs::write(output, component)?)
}

//! `thymus detector build`: from a folder of source to its `detector.wasm`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, ExitCode, Stdio},
};

use anyhow::{Context, Result};
use bytesize::ByteSize;
use serde_json::Value;
use thymus_model::Digest;

use super::{
    files,
    sdk::{self, Language},
    tools::{self, GUEST_PYTHON, RUST_TARGET},
};
use crate::output::{self, safe_line};

const COMPONENT: &str = "detector.wasm";
/// Folders at the top of a detector's that hold no source of its own. Nor does any hidden one.
const NOT_SOURCE: [&str; 6] = [COMPONENT, "fixtures", "node_modules", "target", "venv", "__pycache__"];

pub fn run(dir: &Path) -> Result<ExitCode> {
    let component = Project::open(dir)?.build()?;
    let size = ByteSize(component.metadata()?.len());
    outln!("Built {} ({size})", safe_line(&dir.join(COMPONENT).to_string_lossy()));
    Ok(ExitCode::SUCCESS)
}

/// The folder's component, built again if its source has changed.
pub fn if_changed(dir: &Path) -> Result<PathBuf> {
    let component = dir.join(COMPONENT);
    // Some other toolchain builds it.
    if Language::of(dir).is_none() && component.exists() {
        return Ok(component);
    }
    let project = Project::open(dir)?;
    // Cargo knows better than we do what a crate depends on.
    let fresh = project.language != Language::Rust
        && fs::read_to_string(project.sdk.join("stamp")).ok() == Some(project.stamp(project.source()?));
    if !fresh {
        project.build()?;
    }
    Ok(component)
}

struct Project {
    /// Absolute, as the tools run in other folders.
    dir: PathBuf,
    sdk: PathBuf,
    language: Language,
    entry: &'static str,
}

impl Project {
    fn open(dir: &Path) -> Result<Project> {
        let (language, entry) = Language::of(dir).with_context(|| {
            format!(
                "{} has no Cargo.toml, detector.py, detector.ts or detector.c: name a detector's folder, or \
                 start one with `thymus detector new`",
                dir.display()
            )
        })?;
        let dir = dir.canonicalize()?;
        language.unpack(&dir)?;
        Ok(Project { sdk: dir.join(sdk::FOLDER), dir, language, entry })
    }

    fn build(&self) -> Result<PathBuf> {
        let lock = fs::File::create(self.sdk.join("lock"))?;
        lock.lock()?;
        let (source, built) = (self.source()?, self.sdk.join("built.wasm"));
        match self.language {
            Language::Rust => self.rust(&built),
            Language::Python => self.python(&built),
            Language::Typescript => self.typescript(&built),
            Language::C => self.c(&built),
        }
        .with_context(|| format!("cannot build {}", self.dir.display()))?;
        // A host that reloads meanwhile reads the old file or the new, never half of one.
        fs::rename(built, self.dir.join(COMPONENT))?;
        files::write(&self.sdk.join("stamp"), self.stamp(source))?;
        Ok(self.dir.join(COMPONENT))
    }

    fn source_files(&self) -> Result<Vec<PathBuf>> {
        let mut walk = ignore::WalkBuilder::new(&self.dir);
        walk.standard_filters(false).hidden(true).follow_links(true).sort_by_file_name(Ord::cmp);
        walk.filter_entry(|entry| {
            entry.depth() > 1 || NOT_SOURCE.iter().all(|name| entry.file_name() != *name)
        });
        let paths = walk.build().map(|entry| Ok(entry?.into_path())).collect::<Result<Vec<_>>>()?;
        Ok(paths
            .into_iter()
            .filter(|path| path.is_file() && path.extension().is_none_or(|end| end != "pyc"))
            .collect())
    }

    /// A digest of all that goes into a build.
    fn source(&self) -> Result<Digest> {
        let mut parts = vec![Digest::of(self.language.sdk().map(|(_, text)| text))];
        for path in self.source_files()? {
            let contents = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            parts.push(Digest::of([path.as_os_str().as_encoded_bytes(), &contents]));
        }
        Ok(Digest::of_json(&parts))
    }

    /// Says that the component, as it is now, was built from this source.
    fn stamp(&self, source: Digest) -> String {
        format!("{source} {}", Digest::of(fs::read(self.dir.join(COMPONENT))))
    }

    fn step(&self, mut command: Command) -> Command {
        output::note(format_args!("Building {}", self.entry));
        command.current_dir(&self.dir);
        command
    }

    fn rust(&self, built: &Path) -> Result<()> {
        tools::rust_target(&self.dir)?;
        let mut cargo = Command::new("cargo");
        cargo.args(["build", "--lib", "--release", "--target", RUST_TARGET]);
        cargo.arg("--message-format=json-render-diagnostics").current_dir(&self.dir).stdout(Stdio::piped());
        let messages = tools::capture(&mut cargo)?;
        let artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let files = artifacts.filter_map(|artifact| artifact["filenames"].as_array().cloned()).flatten();
        let component =
            files.filter_map(|file| file.as_str().map(str::to_owned)).rfind(|file| file.ends_with(".wasm"));
        fs::copy(component.context("Cargo.toml needs `crate-type = [\"cdylib\"]` under `[lib]`")?, built)?;
        Ok(())
    }

    fn python(&self, built: &Path) -> Result<()> {
        let (packages, requirements) = (self.sdk.join("site-packages"), self.dir.join("requirements.txt"));
        let (wanted, installed) = (fs::read(&requirements).ok(), packages.join("requirements.txt"));
        if fs::read(&installed).ok() != wanted && packages.exists() {
            fs::remove_dir_all(&packages)?;
        }
        if let Some(wanted) = wanted.filter(|_| !packages.exists()) {
            let mut pip = tools::pip_install(&packages);
            pip.args(["--platform=any", "--no-compile", "--python-version", GUEST_PYTHON, "-r"])
                .arg(requirements);
            tools::run(pip.current_dir(&self.dir))
                .context("requirements.txt can name only pure Python wheels")?;
            files::write(&installed, wanted)?;
        }
        let mut componentize = self.step(tools::componentize_py()?);
        componentize.args(["--quiet", "-w", "detector", "-d"]).arg(self.sdk.join("wit"));
        componentize.args(["componentize", "thymus_component", "-o"]).arg(built);
        for path in [&self.dir, &self.sdk.join("python"), &packages].into_iter().filter(|path| path.exists())
        {
            componentize.arg("-p").arg(path);
        }
        tools::run(&mut componentize)
    }

    fn typescript(&self, built: &Path) -> Result<()> {
        let package = fs::read(self.dir.join("package.json")).unwrap_or_default();
        let package: Value = serde_json::from_slice(&package).unwrap_or_default();
        let mut dependencies = package["dependencies"].as_object().into_iter().flat_map(|names| names.keys());
        if dependencies.any(|name| !self.dir.join("node_modules").join(name).exists()) {
            tools::npm("install", &self.dir)?;
        }
        let js_tools = tools::js_tools()?;
        let mut node = self.step(Command::new("node"));
        tools::run(node.arg(self.sdk.join("js/build.mjs")).arg(js_tools).arg(self.entry).arg(built))
    }

    fn c(&self, built: &Path) -> Result<()> {
        let (zig, tool) = (tools::zig()?, tools::c_tool()?);
        let (sdk, module) = (self.sdk.join("c"), self.sdk.join("module.wasm"));
        tools::run(Command::new(&tool).arg("bindings").arg(self.sdk.join("wit")).arg(&sdk))?;
        let mut sources = self.source_files()?;
        sources.retain(|path| path.extension().is_some_and(|end| end == "c"));
        let mut cc = self.step(zig);
        cc.args(["cc", "-target", "wasm32-wasi", "-mexec-model=reactor", "-O2", "-g0", "-Wall"]);
        cc.args(["-Wno-initializer-overrides", "-I"]).arg(&sdk).arg("-o").arg(&module).args(sources);
        tools::run(
            cc.args(["thymus.c", "thymus_wit.c", "thymus_wit_component_type.o"].map(|name| sdk.join(name))),
        )?;
        tools::run(Command::new(&tool).arg("component").arg(module).arg(built))
    }
}

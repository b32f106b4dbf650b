use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::{Digest, word};

word! {
    /// A path's blast radius.
    pub enum Zone { Product, Evidence, Core }
}

/// The machinery: config, detectors, CI definitions, code owners, git's own files, agent instructions.
const CORE: &[&str] = &[
    "**/{thymus.toml,*.wasm,CODEOWNERS,OWNERS}",
    "**/.{thymus,github,gitlab,gitea,forgejo,circleci,buildkite,ci,woodpecker,teamcity,tekton}/**",
    "**/{.gitlab-ci,.travis,.drone,.woodpecker,.cirrus,azure-pipelines*,bitbucket-pipelines}.{yml,yaml}",
    "**/{appveyor,.appveyor,cloudbuild,buildspec,lefthook,.pre-commit-config}.{yml,yaml}",
    "**/{Jenkinsfile*,.gitignore,.gitattributes,.gitmodules,.husky/**,.githooks/**}",
    "**/{AGENTS*,CLAUDE*,GEMINI,CONVENTIONS}.md",
    "**/{.cursorrules,.windsurfrules,.clinerules,.aider*,.mcp.json}",
    "**/.{agents,claude,clinerules,codex,cursor,gemini,windsurf}/**",
];

/// What checks judge by: specs, fixtures, tests, and the files that say how tests run.
const EVIDENCE: &[&str] = &[
    "**/*{openapi,swagger}*.{json,yaml,yml}",
    "**/{test,tests,spec,specs,e2e,cypress,fixture,fixtures,testdata,mocks,snapshots}/**",
    "**/__{tests,fixtures,mocks,snapshots}__/**",
    "**/*.{test,spec,cy,fixture,fixtures,mock}.*",
    "**/{*_test.*,*_spec.rb,test_*,test.*,tests.*,fixtures.*,*.snap,conftest.py}",
    "**/{Makefile,GNUmakefile,*.mk,justfile,Taskfile.*,Rakefile,CMakeLists.txt}",
    "**/{package.json,package-lock.json,pnpm-lock.yaml,*.lock,.npmrc,tsconfig*.json,.mocharc*,.babelrc}",
    "**/{jest,vitest,vite,playwright,cypress,karma,babel}.{config,conf,setup}.*",
    "**/{pyproject.toml,setup.py,setup.cfg,tox.ini,pytest.ini,noxfile.py,requirements*.txt}",
    "**/{Cargo.toml,go.mod,go.sum,pom.xml,*.gradle,*.gradle.kts,Gemfile,Package.swift}",
];

/// Compiles globs as all of Thymus reads them: `*` stays in one folder and `**` crosses folders.
pub fn globs<S: AsRef<str>>(patterns: impl IntoIterator<Item = S>) -> Result<GlobSet, String> {
    compile(patterns, false)
}

/// A glob that matches this path and no other.
pub fn literal_glob(path: &str) -> String {
    globset::escape(&path.replace('\\', "\\\\"))
}

fn compile<S: AsRef<str>>(patterns: impl IntoIterator<Item = S>, any_case: bool) -> Result<GlobSet, String> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let glob =
            GlobBuilder::new(pattern.as_ref()).literal_separator(true).case_insensitive(any_case).build();
        set.add(glob.map_err(|error| error.to_string())?);
    }
    set.build().map_err(|error| error.to_string())
}

/// One repo's zones: the defaults, plus what its config adds.
#[derive(Clone, Debug)]
pub struct Zones {
    core: GlobSet,
    evidence: GlobSet,
    auto_approve: GlobSet,
    digest: Digest,
}

impl Zones {
    pub fn new(core: &[String], evidence: &[String], auto_approve: &[String]) -> Result<Self, String> {
        // On some file systems `claude.md` is `CLAUDE.md`, so the guarded zones ignore case.
        let guarded = |defaults: &[&str], added: &[String]| {
            compile(defaults.iter().copied().chain(added.iter().map(String::as_str)), true)
        };
        Ok(Zones {
            core: guarded(CORE, core)?,
            evidence: guarded(EVIDENCE, evidence)?,
            auto_approve: globs(auto_approve)?,
            digest: Digest::of_json(&(CORE, core, EVIDENCE, evidence)),
        })
    }

    /// Changes when a path might change its zone.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Whether any path is listed for automatic approval.
    pub fn approves_any(&self) -> bool {
        !self.auto_approve.is_empty()
    }

    pub fn of(&self, path: &str) -> Zone {
        if self.core.is_match(path) {
            Zone::Core
        } else if self.evidence.is_match(path) {
            Zone::Evidence
        } else {
            Zone::Product
        }
    }

    /// Whether the operator has listed this `product` path for automatic approval.
    pub fn auto_approves(&self, path: &str) -> bool {
        self.auto_approve.is_match(path) && self.of(path) == Zone::Product
    }
}

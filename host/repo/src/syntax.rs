//! Structural search, by ast-grep.

use std::collections::HashMap;

use ast_grep_config::{DeserializeEnv, RuleCore, SerializableRule, SerializableRuleCore};
use ast_grep_core::{
    AstGrep, Language, Matcher,
    matcher::MatcherExt,
    meta_var::MetaVariable,
    tree_sitter::{LanguageExt, StrDoc},
};
use ast_grep_language::SupportLang;
use serde::Deserialize;
use serde_json::{Value, json};
use tree_sitter::Parser;

use crate::{
    Budget, Error, Hit, Result, Tree,
    parse::{GRAMMARS, MAX_SOURCE_BYTES, parse_while},
    search::Searched,
};

const MAX_RULE_BYTES: usize = 16 << 10;
const MAX_DEPTH: usize = 10_000;
/// Each `stopBy` inside another multiplies the cost of one match, which cannot be interrupted.
const MAX_NESTED_WALKS: usize = 3;

/// The parts of an ast-grep rule file that a search uses.
#[derive(Deserialize)]
struct Rule {
    language: Option<SupportLang>,
    rule: SerializableRule,
    constraints: Option<HashMap<String, SerializableRule>>,
}

impl Tree {
    /// Every match of an ast-grep pattern, or of a YAML rule, which is a mapping with a `rule` key. Each file
    /// is parsed as the rule's `language`, or else by its extension.
    pub fn search_syntax(&self, rule: &str, glob: &str, budget: &Budget) -> Result<Vec<Hit>> {
        let rule = &Rule::parse(rule)?;
        self.search_each(&self.files(glob)?, budget, || {
            let (mut parser, mut matchers) = (Parser::new(), HashMap::new());
            move |file: &mut Searched| {
                // Pictures and prose have no syntax, so a wide glob passes over them.
                let language = rule.language.or_else(|| SupportLang::from_path(file.path));
                let Some(language) = language.filter(|language| *language != SupportLang::Markdown) else {
                    return Ok(());
                };
                let matcher = matchers.entry(language).or_insert_with(|| rule.compile(language));
                let matcher =
                    matcher.as_ref().map_err(|why| Error::Invalid(format!("{}: {why}", file.path)))?;
                let source = String::from_utf8_lossy(file.text);
                let syntax = parse(&mut parser, &source, language, file)?;
                find(
                    &AstGrep::doc(StrDoc { src: source.into_owned(), lang: language, tree: syntax }),
                    matcher,
                    file,
                )
            }
        })
    }
}

impl Rule {
    fn parse(text: &str) -> Result<Rule> {
        if text.len() > MAX_RULE_BYTES {
            return Err(Error::OverLimit(format!("a rule may be {MAX_RULE_BYTES} bytes long at most")));
        }
        let invalid = |why: &dyn std::fmt::Display| Error::Invalid(format!("the rule is not valid: {why}"));
        let yaml = match ast_grep_config::from_str::<Value>(text) {
            Ok(yaml) if yaml["rule"].is_object() => yaml,
            Err(error) if text.lines().any(|line| line.starts_with("rule:")) => return Err(invalid(&error)),
            _ => json!({ "rule": { "pattern": text } }),
        };
        if yaml.get("utils").is_some() {
            return Err(invalid(&"`utils` can recurse without end, so write them out in `rule`"));
        }
        if nested_walks(&yaml) > MAX_NESTED_WALKS {
            return Err(Error::OverLimit(format!(
                "a rule may nest `stopBy` {MAX_NESTED_WALKS} deep at most"
            )));
        }
        serde_json::from_value(yaml).map_err(|error| invalid(&error))
    }

    fn compile(&self, language: SupportLang) -> std::result::Result<RuleCore, String> {
        if !GRAMMARS.contains(&language) {
            return Err(format!(
                "syntax search has no grammar for {language}: narrow the glob to {GRAMMARS:?}"
            ));
        }
        let (rule, constraints) = (self.rule.clone(), self.constraints.clone());
        let core = SerializableRuleCore { rule, constraints, utils: None, transform: None };
        core.get_matcher(DeserializeEnv::new(language)).map_err(|error| {
            let causes =
                std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
            let causes: Vec<_> = causes.map(ToString::to_string).collect();
            format!("the rule is not valid {language}: {}", causes.join(" "))
        })
    }
}

fn nested_walks(rule: &Value) -> usize {
    match rule {
        Value::Array(rules) => rules.iter().map(nested_walks).max().unwrap_or(0),
        Value::Object(rule) => {
            rule.values().map(nested_walks).max().unwrap_or(0) + usize::from(rule.contains_key("stopBy"))
        }
        _ => 0,
    }
}

fn parse(
    parser: &mut Parser,
    source: &str,
    language: SupportLang,
    file: &Searched,
) -> Result<tree_sitter::Tree> {
    let refused = |why: String| Error::OverLimit(format!("{} {why}: narrow the glob", file.path));
    if source.len() > MAX_SOURCE_BYTES {
        return Err(refused(format!(
            "is larger than {} MiB, the limit for syntax search",
            MAX_SOURCE_BYTES >> 20
        )));
    }
    if source.len() != file.text.len() {
        return Err(Error::Invalid(format!("{} is not UTF-8: convert it, or narrow the glob", file.path)));
    }
    let syntax = parse_while(parser, source, &language.get_ts_language(), || file.budget.spend(0).is_ok())?;
    syntax.filter(|syntax| !too_deep(syntax)).ok_or_else(|| refused(format!("nests deeper than {MAX_DEPTH}")))
}

fn too_deep(syntax: &tree_sitter::Tree) -> bool {
    let (mut cursor, mut depth) = (syntax.walk(), 0);
    while depth <= MAX_DEPTH {
        // A node with few descendants cannot reach the limit.
        if depth + cursor.node().descendant_count() > MAX_DEPTH && cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return false;
            }
            depth -= 1;
        }
    }
    true
}

fn find(syntax: &AstGrep<StrDoc<SupportLang>>, matcher: &RuleCore, file: &mut Searched) -> Result<()> {
    let kinds = matcher.potential_kinds();
    for node in syntax.root().dfs() {
        file.budget.spend(0)?;
        if kinds.as_ref().is_some_and(|kinds| !kinds.contains(node.kind_id().into())) {
            continue;
        }
        let Some(found) = matcher.match_node(node) else { continue };
        let variables = found.get_env();
        let parts = variables.get_matched_variables().filter_map(|variable| match variable {
            MetaVariable::Capture(name, _) => variables.get_match(&name).map(|node| (name, node.range())),
            // ast-grep keeps its own labels among these, under a name that no pattern can have.
            MetaVariable::MultiCapture(name) if name != "secondary" => {
                let nodes = variables.get_multiple_matches(&name);
                Some((name, nodes.first()?.range().start..nodes.last()?.range().end))
            }
            _ => None,
        });
        file.hit(found.range(), parts.collect())?;
    }
    Ok(())
}

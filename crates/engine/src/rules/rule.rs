//! Error rules: how they are read from a file, and when one matches.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;
use terrane_syntax::{Block, Diagnostics, SourceFile, parse_file};

use super::section::Section;
use super::settings::names_provider;
use super::subject::Missing;
use super::wording::Wording;
use super::{Class, Failure, Operation};

#[derive(Debug)]
pub struct Rule {
    pub name: String,
    pub class: Class,
    /// Each of these three is empty to match any.
    providers: Vec<String>,
    resource_types: Vec<String>,
    operations: Vec<Operation>,
    test: Test,
}

#[derive(Debug)]
enum Test {
    /// A user's rule sees the message as it came, since that is what the user sees.
    Text(Regex),
    Wording {
        words: Option<Phrases>,
        and: Option<Phrases>,
        unless: Option<Phrases>,
        missing: Option<Whose>,
    },
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Whose {
    This,
    MaybeThis,
    Another,
    Any,
}

impl Rule {
    /// Reads a `rule` block of the user's settings.
    pub fn from_settings(block: &Block, diagnostics: &mut Diagnostics) -> Option<Rule> {
        let mut section = Section::new(&block.body, &[], diagnostics);
        let provider: Option<String> = section.optional("provider");
        let resource_type: Option<String> = section.optional("resource_type");
        let operation: Option<Operation> = section.optional("operation");
        let class = section.required("class", |class: Class| match (class, operation) {
            (Class::Gone, Some(Operation::Create)) => Err("a create cannot find its object gone".into()),
            (Class::InUse, Some(Operation::Read | Operation::Create)) => {
                Err("only a delete or an update is refused as in use".into())
            }
            _ => Ok(class),
        });
        let pattern = section.required("pattern", |pattern: String| match Regex::new(&pattern) {
            Ok(regex) if regex.is_match("") => Err("it matches even an empty message".into()),
            compiled => compiled.map_err(|error| error.to_string()),
        });
        section.finish();
        Some(Rule {
            name: block.labels.first()?.text.to_string(),
            class: class?,
            providers: provider.into_iter().collect(),
            resource_types: resource_type.into_iter().collect(),
            operations: operation.into_iter().collect(),
            test: Test::Text(pattern?),
        })
    }

    pub fn matches(&self, failure: &Failure, wording: &Wording, found: Option<Missing>) -> bool {
        fn admits<T>(list: &[T], test: impl Fn(&T) -> bool) -> bool {
            list.is_empty() || list.iter().any(test)
        }
        let applies = admits(&self.operations, |operation| *operation == failure.operation)
            && admits(&self.providers, |provider| names_provider(provider, failure.provider))
            && admits(&self.resource_types, |pattern| match pattern.strip_suffix('*') {
                Some(prefix) => failure.resource_type.starts_with(prefix),
                None => pattern == failure.resource_type,
            });
        let says = |phrases: &Phrases| phrases.are_in(&wording.words);
        applies
            && match &self.test {
                Test::Text(pattern) => pattern.is_match(&wording.text),
                Test::Wording { words, and, unless, missing } => {
                    let is_missing = |whose| {
                        matches!(
                            (whose, found),
                            (Whose::This | Whose::MaybeThis, Some(Missing::This))
                                | (Whose::MaybeThis, Some(Missing::Something))
                                | (Whose::Another, Some(Missing::Another))
                                | (Whose::Any, Some(_))
                        )
                    };
                    missing.is_none_or(is_missing) && words.iter().chain(and).all(says) && !unless.iter().any(says)
                }
            }
    }
}

/// Alternatives in the notation of `built_in.hcl`. Most runs meet no error, so they are compiled on first use.
#[derive(Debug)]
struct Phrases {
    pattern: String,
    compiled: OnceLock<regex::bytes::Regex>,
}

impl Phrases {
    fn new(alternatives: Vec<String>, lists: &BTreeMap<String, Phrases>) -> Self {
        let pattern = alternatives.join("|").replace(" .. ", " (?:\\S+ ){0,8}").replace("}.. ", "}(?:\\S+ ){0,8}");
        let pattern =
            lists.iter().fold(pattern, |pattern, (name, list)| pattern.replace(&format!("@{name}"), &list.pattern));
        Self { pattern, compiled: OnceLock::new() }
    }

    fn are_in(&self, words: &str) -> bool {
        let compile = || regex::bytes::Regex::new(&format!("(?-u)(?:^| )(?:{})(?: |$)", self.pattern));
        self.compiled
            .get_or_init(|| compile().expect("a test compiles every built-in phrase"))
            .is_match(words.as_bytes())
    }
}

#[derive(Default)]
pub struct BuiltIn {
    pub rules: Vec<Rule>,
    lists: BTreeMap<String, Phrases>,
}

pub static BUILT_IN: LazyLock<BuiltIn> = LazyLock::new(|| BuiltIn::read(&mut Diagnostics::new()));

impl BuiltIn {
    pub fn says(&self, list: &str, words: &str) -> bool {
        self.lists[list].are_in(words)
    }

    fn read(diagnostics: &mut Diagnostics) -> Self {
        let text = concat!(include_str!("phrases.hcl"), include_str!("built_in.hcl"));
        let body = parse_file(&SourceFile::detached(text), diagnostics);
        let mut built_in = Self::default();
        for block in Section::new(&body, &[("phrases", 0), ("rule", 1)], diagnostics).finish() {
            let mut section = Section::new(&block.body, &[], diagnostics);
            match block.labels.first() {
                Some(label) => built_in.rules.extend(built_in.rule(&label.text, &mut section)),
                None => {
                    for name in section.names() {
                        let list = Phrases::new(section.optional(&name).unwrap_or_default(), &built_in.lists);
                        built_in.lists.insert(name, list);
                    }
                }
            }
            section.finish();
        }
        built_in
    }

    fn rule(&self, name: &str, section: &mut Section) -> Option<Rule> {
        let [words, and, unless] =
            ["words", "and", "unless"].map(|name| section.optional(name).map(|list| Phrases::new(list, &self.lists)));
        Some(Rule {
            name: name.to_owned(),
            class: section.required("class", Ok)?,
            providers: section.optional("providers").unwrap_or_default(),
            resource_types: Vec::new(),
            operations: section.optional("operations").unwrap_or_default(),
            test: Test::Wording { words, and, unless, missing: section.optional("missing") },
        })
    }
}

#[test]
fn every_built_in_phrase_compiles() {
    let mut diagnostics = Diagnostics::new();
    let built_in = BuiltIn::read(&mut diagnostics);
    assert!(!diagnostics.has_errors(), "{diagnostics:?}");
    let of_rules = built_in.rules.iter().flat_map(|rule| match &rule.test {
        Test::Wording { words, and, unless, .. } => words.iter().chain(and).chain(unless).collect(),
        Test::Text(_) => Vec::new(),
    });
    for phrases in built_in.lists.values().chain(of_rules) {
        assert!(!phrases.pattern.contains('@') && !phrases.pattern.contains(".."), "{}", phrases.pattern);
        assert!(!phrases.are_in("zzz"), "{}", phrases.pattern);
    }
}

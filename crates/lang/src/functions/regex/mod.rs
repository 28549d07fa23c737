//! `regex`, `regexall` and `replace`.

mod translate;

use std::cell::LazyCell;
use std::rc::Rc;

use regex::{Captures, Regex, RegexBuilder};
use terrane_value::{Type, Value};

use super::cache::Cache;
use super::{Call, Function, FunctionError, Param, Result};
use crate::limits;

const MAX_PATTERN_BYTES: usize = 256 << 10;

/// The library's own limit is too low for real patterns: `\pL{1,256}` passes it.
const MAX_COMPILED_BYTES: usize = 64 << 20;

pub(super) fn functions() -> Vec<Function> {
    let params = || [Param::string("pattern"), Param::string("string")];
    vec![
        Function::new("regex", "Gives the first match of a pattern, or its groups.", params(), Type::Dynamic, |call| {
            let pattern = compile(call.str(0), 0)?;
            let found = pattern.regex.captures(call.str(1)).ok_or(FunctionError::new("the pattern does not match"))?;
            Ok(pattern.result(&found))
        })
        .typed(match_type),
        Function::new("regexall", "Gives every match of a pattern.", params(), Type::list(Type::Dynamic), find_all)
            .typed(|args| match_type(args).map(Type::list)),
        Function::new(
            "replace",
            "Replaces each occurrence of a substring, or of a pattern written between slashes.",
            ["str", "substr", "replace"].map(Param::string),
            Type::String,
            replace,
        ),
    ]
}

struct Pattern {
    regex: Regex,
    /// The name of each group, if it has one. Names may repeat.
    groups: Vec<Option<String>>,
}

thread_local! {
    static PATTERNS: Cache<Pattern> = Cache::new();
}

fn compile(source: &str, position: usize) -> Result<Rc<Pattern>> {
    let invalid =
        |reason: &str| FunctionError::argument(position, format!("the pattern is not valid: {reason}")).harmless();
    PATTERNS.with(|cache| {
        cache.get_or_make(source, || {
            limits::at_most(source.len(), MAX_PATTERN_BYTES, |limit| {
                format!("a regular expression may hold at most {} KiB", limit >> 10)
            })?;
            let (translated, groups) = translate::from_re2(source).map_err(invalid)?;
            let regex = RegexBuilder::new(&translated).size_limit(MAX_COMPILED_BYTES).build();
            let regex = regex.map_err(|error| match error {
                regex::Error::CompiledTooBig(limit) => {
                    FunctionError::limit(format!("a regular expression may compile to at most {} MiB", limit >> 20))
                }
                // The last line of the library's message is the reason alone, without the translated pattern.
                _ => invalid(error.to_string().lines().last().unwrap_or("").trim_start_matches("error: ")),
            })?;
            Ok(Pattern { regex, groups })
        })
    })
}

fn match_type(args: &[Value]) -> Result<Type> {
    let Some(source) = args[0].as_str() else { return Ok(Type::Dynamic) };
    let groups = &compile(source, 0)?.groups;
    match groups.iter().flatten().count() {
        _ if groups.is_empty() => Ok(Type::String),
        0 => Ok(Type::tuple(groups.iter().map(|_| Type::String))),
        named if named == groups.len() => Ok(Type::object(groups.iter().flatten().map(|name| (&**name, Type::String)))),
        _ => Err(FunctionError::argument(0, "either all groups have names or none does")),
    }
}

impl Pattern {
    fn result(&self, found: &Captures) -> Value {
        let groups = found.iter().skip(1).map(|group| group.map_or(Value::null(Type::String), |it| it.as_str().into()));
        match self.groups.first() {
            None => found[0].into(),
            Some(None) => Value::tuple(groups),
            Some(Some(_)) => Value::object(self.groups.iter().flatten().map(String::as_str).zip(groups)),
        }
    }

    fn group<'t>(&self, found: &Captures<'t>, name: &str) -> Option<&'t str> {
        let group = match name.parse() {
            Ok(number) if !name.starts_with('0') => found.get(number),
            _ => (found.iter().skip(1).zip(&self.groups))
                .find_map(|(group, own)| group.filter(|_| own.as_deref() == Some(name))),
        };
        group.map(|group| group.as_str())
    }
}

enum Piece<'a> {
    Text(&'a str),
    Whole,
    Group(&'a str),
}

/// Reads a replacement, where `$1`, `$name` and `${name}` stand for groups, and `$$` for a dollar sign.
fn pieces(mut template: &str) -> Result<Vec<Piece<'_>>> {
    let mut pieces = Vec::new();
    while let Some((literal, after)) = template.split_once('$') {
        let (piece, rest) = match group_reference(after) {
            Some(("0", rest)) => (Piece::Whole, rest),
            Some((name, rest)) => (Piece::Group(name), rest),
            None => (Piece::Text("$"), after.trim_prefix('$')),
        };
        pieces.extend([Piece::Text(literal), piece]);
        limits::check_elements(pieces.len())?;
        template = rest;
    }
    pieces.push(Piece::Text(template));
    pieces.retain(|piece| !matches!(piece, Piece::Text("")));
    Ok(pieces)
}

/// The name after a dollar sign, and the text after the name.
fn group_reference(text: &str) -> Option<(&str, &str)> {
    let inner = text.trim_prefix('{');
    let (name, rest) = inner.split_at(inner.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(inner.len()));
    let rest = if text.starts_with('{') { rest.strip_prefix('}')? } else { rest };
    (!name.is_empty()).then_some((name, rest))
}

fn find_all(call: &Call) -> Result<Value> {
    let pattern = compile(call.str(0), 0)?;
    let (mut items, mut weight) = (Vec::new(), 0);
    for found in pattern.regex.captures_iter(call.str(1)) {
        let item = pattern.result(&found);
        weight += 1 + item.weight();
        limits::check_elements(weight)?;
        items.push(item);
    }
    Ok(Value::list(call.returns.element().cloned().unwrap_or(Type::Dynamic), items))
}

fn check_matches(count: usize) -> Result<()> {
    limits::at_most(count, limits::MAX_ELEMENTS, |limit| format!("one call may replace at most {limit} matches"))
}

fn replace(call: &Call) -> Result<Value> {
    let (text, old, new) = (call.str(0), call.str(1), call.str(2));
    let Some(source) = old.strip_circumfix('/', '/') else {
        if new.len() > old.len() {
            let count = text.matches(old).take(limits::MAX_ELEMENTS + 1).count();
            limits::check_text(text.len() + count * (new.len() - old.len()))?;
            check_matches(count)?;
        }
        return Ok(text.replace(old, new).into());
    };
    let (pattern, pieces) = (compile(source, 1)?, pieces(new)?);
    let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
    for (index, whole) in pattern.regex.find_iter(text).enumerate() {
        check_matches(index + 1)?;
        out.push_str(&text[copied..whole.start()]);
        // Finding the groups costs several times as much as finding the match.
        let found = LazyCell::new(|| pattern.regex.captures_at(text, whole.start()));
        for piece in &pieces {
            out.push_str(match piece {
                Piece::Text(literal) => literal,
                Piece::Whole => whole.as_str(),
                Piece::Group(name) => found.as_ref().and_then(|found| pattern.group(found, name)).unwrap_or_default(),
            });
            limits::check_text(out.len())?;
        }
        copied = whole.end();
    }
    Ok((out + &text[copied..]).into())
}

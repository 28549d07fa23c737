//! Functions on strings. Lengths and positions count grapheme clusters.

use rustc_hash::FxHashSet;
use terrane_value::{Type, Value};
use unicode_segmentation::UnicodeSegmentation;

use super::{Call, Function, FunctionError, Param, Result, case};
use crate::limits;

pub(super) fn functions() -> Vec<Function> {
    let (string, strings) = (Param::string, || Type::list(Type::String));
    let unary = |name, description, run| Function::new(name, description, [string("str")], Type::String, run);
    let binary = |name, description, second, returns, run| {
        Function::new(name, description, [string("str"), string(second)], returns, run)
    };
    vec![
        unary("upper", "Converts letters to upper case.", |call| Ok(case::upper(call.str(0)).into())),
        unary("lower", "Converts letters to lower case.", |call| Ok(case::lower(call.str(0)).into())),
        unary("title", "Capitalises the first letter of each word.", |call| Ok(case::title(call.str(0)).into())),
        unary("chomp", "Removes line endings from the end.", |call| {
            Ok(call.str(0).trim_end_matches(['\r', '\n']).into())
        }),
        unary("trimspace", "Removes white space from both ends.", |call| Ok(call.str(0).trim().into())),
        unary("strrev", "Reverses a string.", |call| Ok(reversed(call.str(0)).into())),
        binary("trim", "Removes the given characters from both ends.", "cutset", Type::String, |call| {
            let cutset: FxHashSet<char> = call.str(1).chars().collect();
            Ok(call.str(0).trim_matches(|c| cutset.contains(&c)).into())
        }),
        binary("trimprefix", "Removes a prefix once, if it is there.", "prefix", Type::String, |call| {
            Ok(call.str(0).trim_prefix(call.str(1)).into())
        }),
        binary("trimsuffix", "Removes a suffix once, if it is there.", "suffix", Type::String, |call| {
            Ok(call.str(0).trim_suffix(call.str(1)).into())
        }),
        binary("endswith", "Tells whether a string ends with another.", "suffix", Type::Bool, |call| {
            Ok(call.str(0).ends_with(call.str(1)).into())
        }),
        binary("strcontains", "Tells whether a string contains another.", "substr", Type::Bool, |call| {
            Ok(call.str(0).contains(call.str(1)).into())
        })
        .nullable(),
        Function::new(
            "startswith",
            "Tells whether a string starts with another.",
            [string("str").unknown(), string("prefix")],
            Type::Bool,
            starts_with,
        ),
        Function::new(
            "substr",
            "Gives part of a string, by offset and length.",
            [string("str"), Param::number("offset"), Param::number("length")],
            Type::String,
            substring,
        ),
        Function::new(
            "indent",
            "Puts spaces before every line but the first.",
            [Param::number("spaces"), string("str")],
            Type::String,
            indent,
        ),
        Function::new(
            "split",
            "Cuts a string at each separator.",
            [string("separator"), string("str")],
            strings(),
            split,
        ),
        Function::new("join", "Joins strings with a separator.", [string("separator")], Type::String, join)
            .variadic(Param::new("lists", strings())),
    ]
}

/// Whether each byte is a whole character and a whole cluster.
fn is_simple(text: &str) -> bool {
    text.is_ascii() && !text.contains('\r')
}

/// The peers follow Unicode 15.0, in which an Indic consonant starts a cluster even after a virama. Later versions join
/// the two, and that is the only way for a letter to join a cluster after a combining mark.
fn clusters(text: &str) -> impl Iterator<Item = &str> {
    let combines = |c: char| format!("a{c}").graphemes(true).count() == 1;
    let mut rest = text;
    std::iter::from_fn(move || {
        let whole = rest.graphemes(true).next()?;
        let mut pairs = whole.chars().zip(whole.char_indices().skip(1));
        let restart = pairs.find(|(before, (_, c))| c.is_alphabetic() && combines(*before) && !combines(*c));
        let (cluster, after) = rest.split_at(restart.map_or(whole.len(), |(_, (at, _))| at));
        rest = after;
        Some(cluster)
    })
}

pub(super) fn width(text: &str) -> usize {
    if is_simple(text) { text.len() } else { clusters(text).count() }
}

/// `text` cut after `count` clusters, or at its end.
pub(super) fn cut(text: &str, count: usize) -> (&str, &str) {
    text.split_at(if is_simple(text) { count.min(text.len()) } else { clusters(text).take(count).map(str::len).sum() })
}

fn reversed(text: &str) -> String {
    if is_simple(text) {
        return text.chars().rev().collect();
    }
    // Reversing each cluster and then the whole needs no list of the clusters.
    let turned: String = clusters(text).flat_map(|cluster| cluster.chars().rev()).collect();
    turned.chars().rev().collect()
}

fn starts_with(call: &Call) -> Result<Value> {
    let (text, prefix) = (&call.args[0], call.str(1));
    let known = text.as_str().or(text.refinements().prefix.as_deref()).unwrap_or_default();
    Ok(Value::maybe_bool((text.is_known() || known.len() >= prefix.len()).then(|| known.starts_with(prefix))))
}

fn substring(call: &Call) -> Result<Value> {
    let (text, offset, length) = (call.str(0), call.int(1)?, call.int(2)?);
    let size = |number: i64| usize::try_from(number.unsigned_abs()).unwrap_or(usize::MAX);
    let start = if offset < 0 { width(text).saturating_sub(size(offset)) } else { size(offset) };
    let (_, rest) = cut(text, start);
    // In the peers a length of 0 means "to the end" after a negative offset.
    Ok(if length < 0 || length == 0 && offset < 0 { rest } else { cut(rest, size(length)).0 }.into())
}

fn indent(call: &Call) -> Result<Value> {
    let spaces = usize::try_from(call.int(0)?).map_err(|_| FunctionError::argument(0, "it must not be negative"))?;
    let text = call.str(1);
    limits::check_text(spaces.saturating_mul(text.matches('\n').count().max(1)))?;
    Ok(text.replace('\n', &format!("\n{}", " ".repeat(spaces))).into())
}

fn split(call: &Call) -> Result<Value> {
    let (separator, text) = (call.str(0), call.str(1));
    if text.len() > limits::MAX_ELEMENTS {
        limits::check_elements(text.matches(separator).take(limits::MAX_ELEMENTS + 1).count())?;
    }
    Ok(match separator {
        "" => Value::string_list(text.split_inclusive(|_| true)),
        _ => Value::string_list(text.split(separator)),
    })
}

fn join(call: &Call) -> Result<Value> {
    let (separator, lists) = (call.str(0), &call.args[1..]);
    if lists.is_empty() {
        return Err(FunctionError::new("at least one list is required"));
    }
    if !lists.iter().all(Value::is_wholly_known) {
        return Ok(call.unknown());
    }
    let mut parts = Vec::new();
    for position in 1..call.args.len() {
        parts.extend(super::strings_of(call, position)?);
        limits::check_weight(parts.len())?;
    }
    limits::check_text(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(separator).into())
}

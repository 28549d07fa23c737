//! Hides the copies that providers make of secrets.
//!
//! Marks don't survive a trip through a provider, so a sensitive `tags` comes back in the clear as `tags_all`, and the
//! `input` of `terraform_data` as its `output`. The peers print those copies.

use rustc_hash::FxHashSet;
use terrane_value::Value;

/// A shorter string equals a secret too often by chance, and hiding it would only tell what the secret is.
const SHORTEST_EQUAL: usize = 4;
const SHORTEST_CONTAINED: usize = 8;
/// Each is searched for in every string of the object.
const MOST_CONTAINED: usize = 64;

/// The object, with each string marked that equals or holds one of its sensitive strings.
pub(crate) fn conceal_echoes(object: &Value) -> Value {
    let mut secrets = Vec::new();
    collect(object, false, &mut secrets);
    if secrets.is_empty() {
        return object.clone();
    }
    let long: Vec<_> =
        secrets.iter().filter(|secret| secret.len() >= SHORTEST_CONTAINED).take(MOST_CONTAINED).collect();
    let all: FxHashSet<_> = secrets.iter().copied().collect();
    mark(object, &|text| all.contains(text) || long.iter().any(|secret| text.contains(**secret)))
}

fn collect<'a>(value: &'a Value, in_secret: bool, secrets: &mut Vec<&'a str>) {
    let in_secret = in_secret || value.is_marked();
    secrets.extend(value.as_str().filter(|text| in_secret && text.len() >= SHORTEST_EQUAL));
    if in_secret || value.contains_marks() {
        value.children().for_each(|child| collect(child, in_secret, secrets));
    }
}

fn mark(value: &Value, is_echo: &dyn Fn(&str) -> bool) -> Value {
    match value.as_str() {
        Some(text) if is_echo(text) => value.clone().sensitive(),
        _ if value.is_marked() => value.clone(),
        _ => value.map_children(|_, child| mark(child, is_echo)),
    }
}

//! Letter case as the peers have it: one character for one, so "ß" has no upper case, and only Unicode 15's pairs.

use terrane_syntax::unicode::is_assigned;

pub(super) fn upper(text: &str) -> String {
    recase(text, to_upper)
}

pub(super) fn lower(text: &str) -> String {
    recase(text, to_lower)
}

pub(super) fn title(text: &str) -> String {
    let separates = |c: char| if c.is_ascii() { !c.is_ascii_alphanumeric() && c != '_' } else { c.is_whitespace() };
    let previous = std::iter::once(' ').chain(text.chars());
    previous.zip(text.chars()).map(|(before, c)| if separates(before) { to_title(c) } else { c }).collect()
}

fn recase(text: &str, change: impl Fn(char) -> char) -> String {
    let mut changed = String::with_capacity(text.len());
    changed.extend(text.chars().map(change));
    changed
}

fn to_upper(c: char) -> char {
    let shifted = |by| char::from_u32(c as u32 + by).unwrap_or(c);
    match c {
        _ if c.is_ascii() => c.to_ascii_uppercase(),
        'ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ' => shifted(8),
        'ᾳ' | 'ῃ' | 'ῳ' => shifted(9),
        _ if c.to_uppercase().len() == 1 => partner(c, c.to_uppercase()),
        _ => c,
    }
}

fn to_lower(c: char) -> char {
    if c.is_ascii() { c.to_ascii_lowercase() } else { partner(c, c.to_lowercase()) }
}

fn to_title(c: char) -> char {
    match c {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        // Georgian has capitals, but does not start words with them.
        'ა'..='ჿ' => c,
        _ => to_upper(c),
    }
}

/// Rust's tables also have the pairs of later Unicode versions.
fn partner(c: char, mut other_case: impl Iterator<Item = char>) -> char {
    other_case.next().filter(|&other| is_assigned(c) && is_assigned(other)).unwrap_or(c)
}

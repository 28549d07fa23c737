//! Names and strings as HCL writes them.

use std::fmt::Write;

pub(crate) fn starts_identifier(c: char) -> bool {
    c == '_' || unicode_ident::is_xid_start(c)
}

pub(crate) fn continues_identifier(c: char) -> bool {
    c == '-' || unicode_ident::is_xid_continue(c)
}

pub fn is_identifier(text: &str) -> bool {
    let mut chars = text.chars();
    chars.next().is_some_and(starts_identifier) && chars.all(continues_identifier)
}

/// `text` as a quoted HCL string that reads back as `text`.
pub fn quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    for (at, c) in text.char_indices() {
        match c {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '"' | '\\' => out.extend(['\\', c]),
            '$' | '%' if text[at + 1..].starts_with('{') => out.extend([c, c]),
            _ if crate::unicode::is_printable(c) => out.push(c),
            '\0'..='\u{ffff}' => _ = write!(out, "\\u{:04x}", c as u32),
            _ => _ = write!(out, "\\U{:08x}", c as u32),
        }
    }
    out.push('"');
    out
}

/// The candidate that `name` is most likely a misspelling of.
pub fn suggest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    const MOST_EDITS: usize = 2;
    /// Nobody types a longer name, and comparing two takes quadratic time.
    const LONGEST: usize = 200;
    /// Keeps many mistakes among many names from taking quadratic time too.
    const MOST_COMPARED: usize = 1000;
    candidates
        .into_iter()
        .filter(|candidate| name.len() <= LONGEST && candidate.as_ref().len().abs_diff(name.len()) <= MOST_EDITS)
        .take(MOST_COMPARED)
        .map(|candidate| (strsim::osa_distance(name, candidate.as_ref()), candidate))
        .filter(|(edits, _)| (1..=MOST_EDITS).contains(edits))
        .min_by_key(|(edits, _)| *edits)
        .map(|(_, candidate)| candidate)
}

/// ` Did you mean "x"?` with its leading space, or nothing: for the end of an explanation.
pub fn did_you_mean<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> String {
    suggest(name, candidates).map(|found| format!(" Did you mean {:?}?", found.as_ref())).unwrap_or_default()
}

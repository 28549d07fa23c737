//! Unicode normalisation and quoting.

use std::fmt::Write;
use std::sync::Arc;

use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_segmentation::UnicodeSegmentation;

/// The text in NFC, the form of every string and key.
pub fn normalize(text: Arc<str>) -> Arc<str> {
    if text.is_ascii() || is_nfc(&text) { text } else { text.nfc().collect::<String>().into() }
}

/// The part of `prefix` that stays the same whatever follows it, since a following accent changes the last character.
pub fn safe_prefix(prefix: &str) -> Arc<str> {
    let prefix = normalize(prefix.into());
    let is_delimiter = |last: &str| last.len() == 1 && "-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'".contains(last);
    match prefix.grapheme_indices(true).next_back() {
        Some((start, last)) if !is_delimiter(last) => prefix[..start].into(),
        _ => prefix,
    }
}

/// Quotes as Go's `%q` does.
pub fn quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    write_quoted(&mut out, text);
    out
}

pub(crate) fn write_quoted(out: &mut String, text: &str) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => out.extend(c.escape_default()),
            ' '..='~' => out.push(c),
            '\x07' => out.push_str("\\a"),
            '\x08' => out.push_str("\\b"),
            '\x0b' => out.push_str("\\v"),
            '\x0c' => out.push_str("\\f"),
            ..='\x7f' => _ = write!(out, "\\x{:02x}", u32::from(c)),
            _ if terrane_syntax::unicode::is_printable(c) => out.push(c),
            ..='\u{ffff}' => _ = write!(out, "\\u{:04x}", u32::from(c)),
            _ => _ = write!(out, "\\U{:08x}", u32::from(c)),
        }
    }
    out.push('"');
}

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
            '\x07' => out.push_str("\\a"),
            '\x08' => out.push_str("\\b"),
            '\x0b' => out.push_str("\\v"),
            '\x0c' => out.push_str("\\f"),
            '\0'..='\x06' | '\x0e'..='\x1f' | '\x7f' => _ = write!(out, "\\x{:02x}", u32::from(c)),
            _ => write_escaped(out, c),
        }
    }
    out.push('"');
}

/// Quotes as an HCL string literal, escaping `${` and `%{`.
pub fn quote_hcl(text: &str) -> String {
    let mut out = String::from('"');
    for (index, c) in text.char_indices() {
        if matches!(c, '$' | '%') && text[index + 1..].starts_with('{') {
            out.push(c);
        }
        write_escaped(&mut out, c);
    }
    out + "\""
}

/// The escapes that Go and HCL share.
fn write_escaped(out: &mut String, c: char) {
    match c {
        '"' | '\\' | '\n' | '\r' | '\t' => out.extend(c.escape_default()),
        _ if is_printable(c) => out.push(c),
        ..='\u{ffff}' => _ = write!(out, "\\u{:04x}", u32::from(c)),
        _ => _ = write!(out, "\\U{:08x}", u32::from(c)),
    }
}

/// Whether Go's `unicode.IsPrint` holds: a letter, mark, number, punctuation, symbol, or the ASCII space.
pub fn is_printable(c: char) -> bool {
    if c.is_ascii() {
        return !c.is_ascii_control();
    }
    // Rust draws the same line, except that it escapes a combining mark at the start of a string.
    String::from_iter(['a', c]).escape_debug().nth(1) == Some(c)
}

/// Whether HCL reads the text as one name.
pub fn is_identifier(text: &str) -> bool {
    let mut chars = text.chars();
    chars.next().is_some_and(|first| first == '_' || unicode_ident::is_xid_start(first))
        && chars.all(|c| c == '-' || unicode_ident::is_xid_continue(c))
}

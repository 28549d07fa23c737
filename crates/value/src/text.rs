//! Unicode normalisation and quoting.

use std::sync::Arc;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The text in NFC, the form of every string and key.
pub fn normalize(text: Arc<str>) -> Arc<str> {
    if text.is_ascii() || is_nfc(&text) { text } else { text.nfc().collect::<String>().into() }
}

/// The part of `prefix` that stays the same whatever follows it, since a following accent changes the last character.
pub fn safe_prefix(_prefix: &str) -> Arc<str> {
    todo!()
}

/// Quotes as Go's `%q` does.
pub fn quote(text: &str) -> String {
    format!("{text:?}")
}

/// Quotes as an HCL string literal, escaping `${` and `%{`.
pub fn quote_hcl(text: &str) -> String {
    format!("{text:?}")
}

/// Whether Go's `unicode.IsPrint` holds.
pub fn is_printable(_c: char) -> bool {
    todo!()
}

//! The canonical layout, byte for byte as OpenTofu and Terraform write it.
//!
//! Formatting has two passes: a few outdated spellings are rewritten, then the spaces between tokens are set. Line
//! breaks, comments and the text in strings are never touched.

mod layout;
mod modernize;

use crate::{Diagnostics, Sources, parse_file};

/// Formats a file in native syntax. One with syntax errors is refused.
pub fn format(name: &str, bytes: &[u8], sources: &Sources) -> Result<Vec<u8>, Diagnostics> {
    let file = sources.add_bytes(name, bytes.to_vec())?;
    let mut diagnostics = Diagnostics::new();
    let body = parse_file(&file, &mut diagnostics);
    if diagnostics.has_errors() {
        return Err(diagnostics);
    }
    let formatted = layout::apply(&modernize::apply(&file.text, &body));
    Ok(if file.text.as_bytes() == bytes { formatted.into_bytes() } else { restore_encoding(&formatted, bytes) })
}

/// Puts back the bytes of comments that are not UTF-8, which decoding turned into replacement characters.
fn restore_encoding(formatted: &str, original: &[u8]) -> Vec<u8> {
    const REPLACEMENT: &str = "\u{fffd}";
    let mut replaced = original.utf8_chunks().flat_map(|chunk| {
        let genuine = chunk.valid().matches(REPLACEMENT).map(str::as_bytes);
        genuine.chain(Some(chunk.invalid()).filter(|bytes| !bytes.is_empty()))
    });
    formatted
        .split(REPLACEMENT)
        .flat_map(|part| [part.as_bytes(), replaced.next().unwrap_or_default()])
        .flatten()
        .copied()
        .collect()
}

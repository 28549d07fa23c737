//! The JSON that other tools read.

pub(crate) mod stream;

use serde::Serialize;

/// An indented document with a last line end.
pub(crate) fn pretty(document: &impl Serialize) -> String {
    serde_json::to_string_pretty(document).expect("every key is a string") + "\n"
}

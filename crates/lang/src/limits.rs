//! How large an expression's result may be. Each limit is far above real use, and is met within a second.

use crate::FunctionError;

/// The longest string that an expression may build, in bytes.
pub const MAX_TEXT_BYTES: usize = 64 << 20;

/// The most elements that one function call, or one `for` with those inside it, may create.
pub const MAX_ELEMENTS: usize = 5_000_000;

/// The greatest [`terrane_value::Value::weight`] of a value that an expression builds, which counts a shared part each
/// time that it appears.
pub const MAX_WEIGHT: usize = 20_000_000;

/// How deeply templates may call templates.
pub const MAX_TEMPLATE_DEPTH: usize = 64;

/// How the explanation of a passed limit starts.
pub(crate) const EXCEEDED: &str = "This passes a limit: ";

/// Call before building a string of this many bytes.
pub fn check_text(bytes: usize) -> Result<(), FunctionError> {
    if bytes <= MAX_TEXT_BYTES {
        return Ok(());
    }
    Err(FunctionError::limit(format!("a string may hold at most {} MiB", MAX_TEXT_BYTES >> 20)))
}

/// Call before creating this many elements.
pub fn check_elements(count: usize) -> Result<(), FunctionError> {
    if count <= MAX_ELEMENTS {
        return Ok(());
    }
    Err(FunctionError::limit(format!("one expression may create at most {MAX_ELEMENTS} elements")))
}

/// Call on a value that was built from others, which may be shared and so cost nothing until they are written out.
pub(crate) fn check_value(value: &terrane_value::Value) -> Result<(), FunctionError> {
    if value.weight() > MAX_WEIGHT {
        return Err(FunctionError::limit(format!("a value may hold at most {MAX_WEIGHT} elements at all depths")));
    }
    if value.depth() > terrane_value::MAX_DEPTH {
        return Err(FunctionError::limit(format!("a value may nest at most {} levels deep", terrane_value::MAX_DEPTH)));
    }
    check_text(value.as_str().map_or(0, str::len))
}

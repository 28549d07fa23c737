use super::Function;

pub(super) fn functions() -> Vec<Function> {
    Vec::new()
}

/// The text of the file that the first argument names, as `file` reads it.
pub(super) fn read_text(_call: &super::Call) -> super::Result<String> {
    todo!()
}

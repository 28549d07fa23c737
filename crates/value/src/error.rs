//! A problem with one part of a value.

use std::fmt;

use crate::{MAX_DEPTH, NumberError, Path, Step, Value};

pub type Result<T> = std::result::Result<T, Error>;

/// Displays as `.tags["a"]: message`, or as the message alone when the whole value is at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub path: Path,
    pub message: String,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Error {
        Error { path: Path::root(), message: message.into() }
    }

    /// The same problem as the enclosing value sees it. Paths are built on the way out, so success pays nothing.
    pub fn within(mut self, step: Step) -> Error {
        self.path.0.insert(0, step);
        self
    }

    /// Keeps a secret from being stored or sent by code that forgot about it.
    pub(crate) fn refuse_marks(value: &Value) -> Result<()> {
        match value.contains_marks().then(|| value.path_marks().swap_remove(0)) {
            Some((path, marks)) => Err(Error { path, message: format!("a {marks:?} value cannot be encoded") }),
            None => Ok(()),
        }
    }

    pub(crate) fn too_deep() -> Error {
        Error::new(format!("the value is nested more than {MAX_DEPTH} levels deep"))
    }
}

impl From<NumberError> for Error {
    fn from(error: NumberError) -> Error {
        Error::new(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

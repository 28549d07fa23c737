//! Why something could not be found, fetched or trusted.

use std::io;
use std::path::{Path, PathBuf};

use terrane_syntax::Diagnostic;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message is a clause that can follow a colon.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("{url} answered {status}")]
    Status { url: String, status: reqwest::StatusCode },
    #[error("the request to {url} failed: {reason}")]
    Connection { url: String, reason: String },
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    pub(crate) fn is_not_found(&self) -> bool {
        match self {
            Self::File { source, .. } => source.kind() == io::ErrorKind::NotFound,
            Self::Status { status, .. } => *status == reqwest::StatusCode::NOT_FOUND,
            _ => false,
        }
    }

    /// A diagnostic whose detail is `lead`, then this reason.
    pub fn explain(&self, summary: &str, lead: impl AsRef<str>) -> Diagnostic {
        Diagnostic::error(summary.to_owned(), format!("{}: {}.", lead.as_ref(), self.to_string().trim_end_matches('.')))
    }
}

macro_rules! invalid {
    ($($format:tt)*) => { $crate::error::Error::Invalid(format!($($format)*)) };
}
pub(crate) use invalid;

pub(crate) trait AtPath<T> {
    /// Names the file that an I/O error is about.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> AtPath<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::File { path: path.to_owned(), source: source.into() })
    }
}

/// Turns "no such file" and "404" into `None`.
pub(crate) fn if_found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}

//! Why a state could not be read, written or locked.

use terrane_syntax::Diagnostic;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The store did not answer, or asked us to come back later. Trying again may work.
    #[error("{0}")]
    Unavailable(String),
    /// The store or the disk refused, and would refuse again.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub fn diagnostic(&self, summary: &str) -> Diagnostic {
        Diagnostic::error(summary.to_owned(), self.to_string())
    }
}

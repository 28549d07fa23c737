//! How a command ends.

use std::fmt::Display;

use terrane_syntax::{Diagnostic, Diagnostics};

/// An `Err` is printed, and the process exits with status 1.
pub type Outcome<T = Exit> = Result<T, Diagnostics>;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Exit {
    Success = 0,
    /// The command has already said what went wrong.
    Failure = 1,
    /// `plan -detailed-exitcode` found changes.
    Changes = 2,
    /// `fmt -check` found files to rewrite.
    Unformatted = 3,
}

pub fn fail<T>(summary: impl Into<String>, detail: impl Into<String>) -> Outcome<T> {
    Err(Diagnostic::error(summary, detail).into())
}

pub trait OrFail<T> {
    /// Turns any error into a diagnostic with this headline, and the error's own text as its explanation.
    fn or_fail(self, summary: impl Into<String>) -> Outcome<T>;
}

impl<T, E: Display> OrFail<T> for Result<T, E> {
    fn or_fail(self, summary: impl Into<String>) -> Outcome<T> {
        self.or_else(|error| fail(summary, error.to_string()))
    }
}

//! What a call can report besides its result.

use terrane_value::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// Who reported a problem, which tells whether the call may have taken effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The provider said so. Only these are worth classifying by their text.
    Provider,
    /// The call never left: the plugin could not start or was dead already, or the request could not be encoded.
    NotSent,
    /// The plugin exited during the call, whose outcome is unknown. The detail holds its last output.
    Crashed,
    /// The call failed below the provider protocol, and its outcome is unknown.
    Transport,
    /// The call ran, but its reply breaks the protocol or does not fit the schema.
    Malformed,
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub severity: Severity,
    pub origin: Origin,
    pub summary: String,
    pub detail: String,
    /// The argument that it is about; empty for the whole block.
    pub path: Path,
}

impl Problem {
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            origin: Origin::Provider,
            summary: summary.into(),
            detail: detail.into(),
            path: Path::default(),
        }
    }

    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(summary, detail) }
    }

    pub fn at(self, path: Path) -> Self {
        Self { path, ..self }
    }

    pub fn with_origin(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

pub fn has_errors(problems: &[Problem]) -> bool {
    problems.iter().any(Problem::is_error)
}

/// The answer to a call. A result may come with errors: a failed create can still return an object.
#[derive(Clone, Debug)]
pub struct Reply<T> {
    /// `None` when the provider returned nothing usable; then `problems` holds an error.
    pub result: Option<T>,
    pub problems: Vec<Problem>,
}

impl<T> Reply<T> {
    pub fn ok(result: T) -> Self {
        Self { result: Some(result), problems: Vec::new() }
    }

    pub fn failed(problem: Problem) -> Self {
        Self { result: None, problems: vec![problem] }
    }

    pub fn has_errors(&self) -> bool {
        has_errors(&self.problems)
    }
}

impl<T> From<Result<T, Problem>> for Reply<T> {
    fn from(result: Result<T, Problem>) -> Self {
        result.map_or_else(Self::failed, Self::ok)
    }
}

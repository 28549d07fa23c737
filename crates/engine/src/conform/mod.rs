//! What the engine and a provider owe each other about an object's value: pure functions over a schema and values.

mod compatible;
mod correlate;
mod ignore;
mod legacy;
mod plan;
mod propose;
#[cfg(test)]
mod tests;

use std::fmt;

use terrane_value::{Path, Value};

pub use compatible::check_compatible;
pub use ignore::{Ignore, ignore_changes, ignore_changes_in_plan};
pub use legacy::normalize_legacy;
pub use plan::check_plan;
pub use propose::{planned_data, proposed};

/// A broken rule. The message never quotes a value, since that may be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub path: Path,
    pub message: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.path.is_empty() {
            true => write!(f, "the object {}", self.message),
            false => write!(f, "{} {}", self.path, self.message),
        }
    }
}

/// Collects violations during a walk, and knows where the walk is.
#[derive(Default)]
struct Findings {
    path: Path,
    violations: Vec<Violation>,
}

impl Findings {
    fn report(&mut self, message: impl Into<String>) {
        self.violations.push(Violation { path: self.path.clone(), message: message.into() });
    }

    fn within(&mut self, step: terrane_value::Step, check: impl FnOnce(&mut Self)) {
        self.path.push(step);
        check(self);
        self.path.pop();
    }
}

/// A part that is absent reads as null.
fn or_null(part: Option<&Value>) -> &Value {
    static NULL: Value = Value::NULL;
    part.unwrap_or(&NULL)
}

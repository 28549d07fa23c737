//! What an error may say about values. Nothing here shows any part of a marked value.

use std::fmt::Write;

use terrane_syntax::{Diagnostic, Expr, Note, Traversal};
use terrane_value::{Data, Type, Value, text};

use super::Evaluator;
use super::access::follow;
use crate::References;

/// A longer string is cut short in a note.
const MAX_SHOWN_BYTES: usize = 200;

impl Evaluator<'_> {
    pub(super) fn annotated(&self, mut error: Diagnostic, expr: &Expr) -> Diagnostic {
        error.notes = self.notes(expr);
        error
    }

    pub(super) fn notes(&self, expr: &Expr) -> Vec<Note> {
        let references = References::of_expr(expr);
        let mut notes: Vec<Note> = references.traversals.iter().filter_map(|traversal| self.note(traversal)).collect();
        notes.sort_by(|a, b| a.subject.cmp(&b.subject));
        notes.dedup();
        notes
    }

    /// Describes the longest start of `traversal` that has a value.
    fn note(&self, traversal: &Traversal) -> Option<Note> {
        let is_bound = self.bound.iter().any(|(name, _)| *name == traversal.root);
        if is_bound && !self.secret.is_empty() {
            return None;
        }
        let (start, steps) = self.start_of(traversal).ok()?;
        let (value, rest) = follow(&start, steps);
        let mut subject = traversal.root.to_string();
        traversal.steps[..traversal.steps.len() - rest.len()].iter().for_each(|it| _ = write!(subject, "{}", it.kind));
        Some(Note { subject, statement: describe(&value)? })
    }
}

fn describe(value: &Value) -> Option<String> {
    Some(match value.data() {
        _ if value.is_sensitive() => "has a sensitive value".into(),
        _ if value.is_ephemeral() => "has an ephemeral value".into(),
        Data::Unknown(Type::Dynamic, _) => return None,
        Data::Unknown(ty, _) => format!("is a {ty}, known only after apply"),
        Data::Null(_) => "is null".into(),
        Data::Bool(truth) => format!("is {truth}"),
        Data::Number(number) => format!("is {}", number.format('g', Some(10))),
        Data::String(string) if string.len() > MAX_SHOWN_BYTES => {
            format!("starts with {}", text::quote(&string[..string.floor_char_boundary(MAX_SHOWN_BYTES)]))
        }
        Data::String(string) => format!("is {}", text::quote(string)),
        Data::Object(attributes) => match &attributes[..] {
            [] => "is object with no attributes".into(),
            [(name, _)] => format!("is object with 1 attribute {name:?}"),
            all => format!("is object with {} attributes", all.len()),
        },
        _ => match value.count()? {
            0 => format!("is empty {}", value.ty()),
            1 => format!("is {} with 1 element", value.ty()),
            count => format!("is {} with {count} elements", value.ty()),
        },
    })
}

/// Why `value` did not convert. The path stops at a marked part, whose keys are secret too.
pub(crate) fn conversion_problem(value: &Value, error: &terrane_value::Error) -> String {
    let is_open = |length: &usize| value.at(&error.path[..*length]).is_none_or(|part| !part.is_marked());
    let open_steps = (0..error.path.len()).take_while(is_open).count();
    let path = error.path[..open_steps].iter().cloned().collect();
    terrane_value::Error { path, message: error.message.clone() }.to_string()
}

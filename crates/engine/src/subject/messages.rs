//! Diagnostics and events about an object, with its secrets taken out.

use terrane_lang as lang;
use terrane_plan::{Event, Operation};
use terrane_provider::{Problem, Reply};
use terrane_syntax::{Diagnostic, Severity};
use terrane_value::{Data, Marks, Path, Value, json};
use tokio::time::Instant;

use super::Subject;
use crate::conform::Violation;
use crate::{Halt, Outcome};

/// A provider's problem as a diagnostic, less whatever is marked in `secrets`.
pub(crate) fn diagnostic_of(problem: &Problem, secrets: &[Value]) -> Diagnostic {
    let severity = if problem.is_error() { Severity::Error } else { Severity::Warning };
    Diagnostic::new(severity, redact(&problem.summary, secrets), redact(&problem.detail, secrets))
}

/// Providers quote the values that they are given, and know nothing of our marks.
pub(crate) fn redact(text: &str, secrets: &[Value]) -> String {
    terrane_provider::redact(text, forms_of(secrets))
}

pub(crate) fn forms_of(secrets: &[Value]) -> Vec<String> {
    let mut forms = Vec::new();
    secrets.iter().for_each(|value| secret_forms(value, false, &mut forms));
    forms
}

/// Each secret text as it is, as quoted in JSON or Go, and line by line.
fn secret_forms(value: &Value, within_secret: bool, forms: &mut Vec<String>) {
    let is_secret = within_secret || value.is_marked();
    match value.data() {
        Data::String(text) if is_secret => {
            let mut quoted = String::new();
            json::write_string(&mut quoted, text);
            let escaped = [quoted, format!("{text:?}")].map(|quoted| quoted[1..quoted.len() - 1].to_string());
            forms.extend(escaped.into_iter().chain([text.to_string()]));
            forms.extend(text.lines().map(str::trim).filter(|line| line.len() >= 8).map(str::to_string));
        }
        // Small numbers are everywhere, as lengths, counts and status codes.
        Data::Number(number) if is_secret => forms.extend(Some(number.to_string()).filter(|digits| digits.len() > 3)),
        _ if is_secret || value.contains_marks() => {
            value.children().for_each(|part| secret_forms(part, is_secret, forms))
        }
        _ => {}
    }
}

impl<'w> Subject<'w> {
    pub fn keep_secret(&self, value: &Value) {
        let block = &self.schema.block;
        if value.contains_marks() || block.has_sensitive() || block.has_write_only() {
            self.secrets.borrow_mut().push(value.clone());
            self.walk.engine.providers.conceal(|| self.secrets());
        }
    }

    pub fn secrets(&self) -> Vec<Value> {
        let block = &self.schema.block;
        let marked =
            |value: &Value| block.mark_sensitive(value).mark_all(&block.write_only_paths(value), Marks::SENSITIVE);
        let own: Vec<Value> = self.secrets.borrow().iter().map(marked).collect();
        [own, self.connection.config.iter().cloned().collect(), self.walk.secret_inputs()].concat()
    }

    /// Names the object, and points at the argument that `path` leads to, or else at the block.
    pub fn place(&self, diagnostic: Diagnostic, path: &Path) -> Diagnostic {
        let Some(block) = self.block else { return diagnostic.with_address(&self.addr) };
        let argument = if path.is_empty() { None } else { lang::locate(&block.body, &self.schema.block, path) };
        diagnostic.or_at(argument.unwrap_or(block.span)).with_address(&self.addr)
    }

    pub fn fail(&self, summary: &str, detail: impl Into<String>) -> Halt {
        self.walk.fail(self.place(Diagnostic::error(summary, detail), &Path::root()))
    }

    /// Fails if any is an error.
    pub fn report(&self, problems: &[Problem]) -> Outcome {
        self.report_with(problems, "")
    }

    /// Also adds `advice` to the last error.
    pub fn report_with(&self, problems: &[Problem], advice: &str) -> Outcome {
        if problems.is_empty() {
            return Ok(());
        }
        let (secrets, last_error) = (self.secrets(), problems.iter().rposition(Problem::is_error));
        self.walk.report(problems.iter().enumerate().map(|(at, problem)| {
            let mut diagnostic = self.place(diagnostic_of(problem, &secrets), &problem.path);
            if Some(at) == last_error && !advice.is_empty() {
                diagnostic.detail = format!("{}\n\n{advice}", diagnostic.detail.trim_end()).trim_start().to_string();
            }
            diagnostic
        }))
    }

    /// The result of a call that had no error.
    pub fn accept<T>(&self, reply: Reply<T>) -> Outcome<T> {
        self.report(&reply.problems)?;
        reply
            .result
            .ok_or_else(|| self.fail("Provider returned nothing", format!("It gave no answer about {}.", self.addr)))
    }

    /// Reports a provider that has broken the rules of the protocol.
    pub fn blame(&self, summary: &str, violations: &[Violation]) -> Outcome {
        self.walk.report(violations.iter().map(|violation| {
            let detail = format!(
                "For {}, {}: {violation}.\n\nThis is a fault in the provider.",
                self.addr, self.connection.addr
            );
            self.place(Diagnostic::error(summary, detail), &violation.path)
        }))
    }

    pub fn emit(&self, event: Event<'_>) {
        self.walk.engine.setup.observer.event(&event);
    }

    /// Shows an operation as failed that was put aside while the scheduler looked for a way on.
    pub fn abandon(&self, operation: Operation) {
        self.emit(Event::Failed {
            addr: &self.addr,
            deposed: self.deposed.as_ref(),
            operation,
            elapsed: Default::default(),
        });
    }

    pub fn start<'s>(&'s self, operation: Operation, value: &Value) -> Timer<'s, 'w> {
        self.emit(Event::Started { addr: &self.addr, deposed: self.deposed.as_ref(), operation, id: id_of(value) });
        Timer { subject: self, operation, started: Instant::now() }
    }
}

/// An operation that has been shown as started.
pub(crate) struct Timer<'s, 'w> {
    subject: &'s Subject<'w>,
    operation: Operation,
    started: Instant,
}

impl Timer<'_, '_> {
    pub fn finish(&self, value: &Value) {
        let (subject, operation, elapsed) = (self.subject, self.operation, self.started.elapsed());
        subject.emit(Event::Finished {
            addr: &subject.addr,
            deposed: subject.deposed.as_ref(),
            operation,
            id: id_of(value),
            elapsed,
        });
    }

    /// Shows the operation as failed if `outcome` is.
    pub fn watch<T>(&self, outcome: Outcome<T>) -> Outcome<T> {
        let (subject, operation, elapsed) = (self.subject, self.operation, self.started.elapsed());
        if outcome.is_err() {
            subject.emit(Event::Failed { addr: &subject.addr, deposed: subject.deposed.as_ref(), operation, elapsed });
        }
        outcome
    }
}

fn id_of(value: &Value) -> Option<(&'static str, &str)> {
    let shown = |name| Some((name, value.get(name).filter(|id| !id.is_marked() && !value.is_marked())?.as_str()?));
    // An id is often made from an argument, and the provider does not know that the argument was sensitive.
    let is_clean = |(_, id): &(&str, &str)| !value.contains_marks() || redact(id, std::slice::from_ref(value)) == *id;
    shown("id").or_else(|| shown("name")).filter(is_clean)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_secrets_out_in_every_form_and_leaves_other_words() {
        let secret = |text: &str| Value::string(text).sensitive();
        let config = Value::object([("a", secret("pa\"ss-word")), ("b", secret("ab")), ("c", Value::string("open"))]);
        let text = r#"bad xpa"ss-wordx or "pa\"ss-word", ab about open"#;
        let expected = r#"bad x(sensitive value)x or "(sensitive value)", (sensitive value) about open"#;
        assert_eq!(redact(text, &[config]), expected);
    }
}

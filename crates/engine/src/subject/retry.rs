//! What kind of error a provider gave, and whether and when to try again.

use std::time::Duration;

use terrane_plan::{Event, Operation, Recovery};
use terrane_provider::{Origin, Problem, Provider, Reply};
use terrane_value::Value;
use tokio::time::Instant;

use super::{Subject, redact};
use crate::Outcome;
use crate::rules::{self, Class, Failure, Verdict};
use crate::slots::Slot;

/// A failed call, and our guess at why it failed.
pub(crate) struct Setback {
    pub problems: Vec<Problem>,
    pub verdict: Verdict,
    operation: Operation,
}

impl Setback {
    pub fn class(&self) -> Class {
        self.verdict.class
    }

    /// Whether the trouble may pass by itself.
    pub fn is_passing(&self) -> bool {
        matches!(self.class(), Class::Busy | Class::Throttled | Class::UnknownOutcome)
    }

    pub fn operation(&self) -> Operation {
        self.operation
    }

    fn crashed(&self) -> bool {
        self.problems.iter().any(|problem| problem.origin == Origin::Crashed)
    }
}

/// How often one step has been sent.
#[derive(Clone, Copy, Default)]
pub(crate) struct Attempts {
    pub sent: u32,
    /// Those that met a rate limit, which use up time and not attempts.
    throttled: u32,
    throttled_since: Option<Instant>,
}

impl Attempts {
    pub fn has_more(&self, subject: &Subject<'_>) -> bool {
        self.sent - self.throttled < subject.walk.engine.setup.settings.retry.attempts
    }

    /// Says what was tried, for the error that ends the step.
    pub fn account(&self) -> String {
        if self.sent > 1 {
            format!("This was attempt {}, so terrane has stopped trying.", self.sent)
        } else {
            String::new()
        }
    }
}

impl Subject<'_> {
    /// Makes a call that waits on the service, and lets the provider's window learn from it.
    pub async fn send<T>(&self, operation: Operation, call: impl AsyncFnOnce(&dyn Provider) -> Reply<T>) -> Reply<T> {
        let started = Instant::now();
        let reply = self.call(call).await;
        if reply.has_errors() {
            self.connection.window.failed();
        } else {
            self.connection.window.succeeded(&self.addr.resource.type_name, operation, started.elapsed());
        }
        reply
    }

    /// `object` gives the id and name to look for in the provider's words.
    pub fn classify(&self, operation: Operation, problems: Vec<Problem>, object: &Value) -> Setback {
        let source = self.connection.addr.source.to_string();
        let judge = |problem: &Problem| match problem.origin {
            Origin::Provider => self.walk.engine.setup.settings.classify(&Failure {
                provider: &source,
                resource_type: &self.addr.resource.type_name,
                operation: match operation {
                    Operation::Create => rules::Operation::Create,
                    Operation::Update => rules::Operation::Update,
                    Operation::Delete => rules::Operation::Delete,
                    _ => rules::Operation::Read,
                },
                id: object.get("id").or(object.get("name")).and_then(Value::as_str),
                name: object.get("name").and_then(Value::as_str),
                summary: &problem.summary,
                detail: &problem.detail,
            }),
            Origin::Crashed | Origin::Transport => Verdict::of(Class::UnknownOutcome),
            Origin::Malformed => Verdict::of(Class::Permanent),
            Origin::NotSent => {
                let class = if self.connection.current().is_alive() { Class::Permanent } else { Class::Busy };
                Verdict { create_refused: true, ..Verdict::of(class) }
            }
        };
        // Of several errors, the one that allows the least decides.
        let caution = |verdict: &Verdict| match verdict.class {
            Class::UnknownOutcome if operation == Operation::Create => 0,
            Class::Permanent => 1,
            Class::Exists => 2,
            Class::UnknownOutcome => 3,
            Class::Gone => 6,
            _ => 4 + u8::from(verdict.create_refused),
        };
        let verdicts = problems.iter().filter(|problem| problem.is_error()).map(judge);
        let verdict = verdicts.min_by_key(caution).unwrap_or_else(|| Verdict::of(Class::Permanent));
        if matches!(verdict.class, Class::Busy | Class::Throttled) {
            self.connection.window.pushed_back();
        }
        Setback { problems, verdict, operation }
    }

    /// The provider's words on one line, without secrets.
    pub fn cause(&self, setback: &Setback) -> String {
        let errors = setback.problems.iter().filter(|problem| problem.is_error());
        let text: Vec<String> = errors.map(|problem| format!("{} {}", problem.summary, problem.detail)).collect();
        redact(&text.join(" "), &self.secrets()).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn announce(&self, setback: &Setback, recovery: Recovery) {
        let (addr, deposed, operation) = (&self.addr, self.deposed.as_ref(), setback.operation);
        let (class, cause) = (setback.class().name(), &self.cause(setback));
        self.emit(Event::Recovering { addr, deposed, operation, recovery, class, cause });
    }

    /// Waits until the next attempt is due, without holding the slot. False if there is to be none.
    pub async fn back_off(&self, slot: &mut Slot, attempts: &mut Attempts, setback: &Setback) -> bool {
        let (setup, budget) = (&self.walk.engine.setup, &self.walk.engine.setup.settings.retry);
        let exhausted = if setback.class() == Class::Throttled {
            attempts.throttled += 1;
            attempts.throttled_since.get_or_insert_with(Instant::now).elapsed() >= budget.throttled_for
        } else {
            !attempts.has_more(self)
        };
        if exhausted || !self.recover || self.walk.interrupted() {
            return false;
        }
        let delay =
            budget.first_delay.saturating_mul(1 << attempts.sent.saturating_sub(1).min(16)).min(budget.max_delay);
        let delay = delay + Duration::from_secs_f64(delay.as_secs_f64() * fastrand::f64() / 4.0);
        if setback.crashed() {
            let crash = setback.problems.iter().map(|p| Problem::warning(&p.summary, &p.detail)).collect::<Vec<_>>();
            let _ = self.report(&crash);
            self.announce(setback, Recovery::Restart);
        }
        self.announce(setback, Recovery::Retry { attempt: attempts.sent + 1, delay });
        self.walk.retries.update(|retries| retries + 1);
        slot.lend(setup.interrupt.run_until_cancelled(tokio::time::sleep(delay))).await;
        !self.walk.interrupted()
    }

    /// Makes a call that changes nothing, again if its error may pass. Warnings are reported; errors are the caller's.
    pub async fn persist<T>(
        &self,
        slot: &mut Slot,
        operation: Operation,
        object: &Value,
        call: impl AsyncFn(&dyn Provider) -> Reply<T>,
    ) -> Result<T, (Setback, Attempts)> {
        let mut attempts = Attempts::default();
        loop {
            attempts.sent += 1;
            let reply = self.send(operation, &call).await;
            let failed = reply.has_errors();
            if let Some(result) = reply.result.filter(|_| !failed) {
                let _ = self.report(&reply.problems);
                return Ok(result);
            }
            let setback = self.classify(operation, reply.problems, object);
            if !setback.is_passing() || !self.back_off(slot, &mut attempts, &setback).await {
                return Err((setback, attempts));
            }
        }
    }

    /// As `persist`, and reports the error that ends it.
    pub async fn repeat<T>(
        &self,
        slot: &mut Slot,
        operation: Operation,
        call: impl AsyncFn(&dyn Provider) -> Reply<T>,
    ) -> Outcome<T> {
        let result = self.persist(slot, operation, &Value::NULL, call).await;
        result.map_err(|(setback, attempts)| self.give_up(&setback, &attempts, ""))
    }

    pub fn give_up(&self, setback: &Setback, attempts: &Attempts, advice: &str) -> crate::Halt {
        let advice = format!("{}\n\n{advice}", attempts.account());
        match self.report_with(&setback.problems, advice.trim()) {
            Ok(()) => self.fail("Provider returned nothing", format!("It gave no answer about {}.", self.addr)),
            Err(halt) => halt,
        }
    }
}

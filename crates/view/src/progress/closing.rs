//! The last word on an apply: what it did, or how far it got.

use serde_json::json;
use terrane_plan::{Outcome, Tally, Unfinished};

use crate::Ui;
use crate::json::stream::Level;
use crate::names::{ObjectName, words};
use crate::text::{Style, Text, counted};

const MOST_LISTED: usize = 20;

/// `1 imported, 2 added, 0 changed, 0 destroyed`, or with `verbs` for a plan.
pub(crate) fn totals(tally: &Tally, verbs: [&str; 5]) -> String {
    let counts = [tally.imported, tally.added, tally.changed, tally.destroyed, tally.forgotten];
    let always = [false, true, true, true, false];
    let shown = (0..verbs.len()).filter(|at| always[*at] || counts[*at] > 0);
    shown.map(|at| format!("{} {}", counts[at], verbs[at])).collect::<Vec<_>>().join(", ")
}

fn done(tally: &Tally) -> String {
    totals(tally, ["imported", "added", "changed", "destroyed", "forgotten"])
}

fn recoveries(tally: &Tally) -> Option<String> {
    let kinds = [(tally.retries, "retry"), (tally.turned_around, "turn-around")];
    let parts: Vec<_> =
        kinds.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect();
    (!parts.is_empty()).then(|| parts.join(" and "))
}

impl Ui {
    pub(crate) fn emit_summary(&self, message: &str, tally: &Tally, operation: &str) {
        let changes = json!({
            "add": tally.added, "change": tally.changed, "import": tally.imported, "remove": tally.destroyed,
            "forget": tally.forgotten, "operation": operation,
        });
        self.emit(Level::Info, "change_summary", message, json!({ "changes": changes }));
    }

    /// The summary of an apply that succeeded.
    pub fn applied(&self, tally: &Tally, destroy: bool) {
        self.end_progress();
        let message = match destroy {
            true => format!("Destroy complete! Resources: {} destroyed.", tally.destroyed),
            false => format!("Apply complete! Resources: {}.", done(tally)),
        };
        if self.is_json() {
            self.emit_summary(&message, tally, if destroy { "destroy" } else { "apply" });
        } else {
            self.success(&format!("\n{message}"));
        }
        if let Some(recoveries) = recoveries(tally) {
            self.say(&format!("Recovered with {recoveries}."));
        }
    }

    /// The account of an apply that failed or was interrupted. Print it after the errors.
    pub fn gave_up(&self, tally: &Tally, unfinished: &[Unfinished], destroy: bool) {
        self.end_progress();
        let command = if destroy { "destroy" } else { "apply" };
        let mut out = if self.is_json() { Text::plain() } else { self.text() };
        out.push("\n").paint(Style::BoldRed, format_args!("The {command} did not finish.")).push("\n");
        out.put(format_args!("  Done: {}.\n", done(tally)));
        if let Some(recoveries) = recoveries(tally) {
            out.put(format_args!("  Tried: {recoveries}.\n"));
        }
        list(&mut out, "Failed", unfinished, |outcome| matches!(outcome, Outcome::Failed { .. }));
        let unknown = list(&mut out, "Outcome unknown, so recorded as pending", unfinished, |outcome| {
            outcome == Outcome::Unknown
        });
        list(&mut out, "Not started", unfinished, |outcome| outcome == Outcome::NotStarted);
        if unknown {
            out.push("Next: look for the pending objects. `terrane plan` shows how to import any that exist.\n");
        } else {
            out.put(format_args!(
                "Next: deal with the cause, then run `terrane {command}` again. It plans only what is left.\n"
            ));
        }
        if self.is_json() { self.say(&out.buf) } else { self.eprint(&out.buf) }
    }
}

/// Says whether there were any.
fn list(out: &mut Text, title: &str, all: &[Unfinished], wanted: impl Fn(Outcome) -> bool) -> bool {
    let steps: Vec<_> = all.iter().filter(|step| wanted(step.outcome)).collect();
    if !steps.is_empty() {
        out.put(format_args!("  {title}:\n"));
    }
    for step in steps.iter().take(MOST_LISTED) {
        out.put(format_args!("    {} {}", words(step.operation).verb, ObjectName(&step.addr, step.deposed.as_ref())));
        if let Outcome::Failed { attempts: attempts @ 2.. } = step.outcome {
            out.put(format_args!(", after {attempts} attempts"));
        }
        out.push("\n");
    }
    if steps.len() > MOST_LISTED {
        out.put(format_args!("    and {} more\n", steps.len() - MOST_LISTED));
    }
    !steps.is_empty()
}

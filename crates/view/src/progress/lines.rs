//! Progress as the peers' plain lines, and ours about recovery.

use std::time::Instant;

use terrane_plan::{Event, Operation, Recovery};

use super::board::Running;
use crate::names::{Elapsed, ObjectName, words};
use crate::text::{Style, Text, printable};

/// ` [id=i-123]`, or nothing.
pub(super) fn id_suffix(id: Option<(&str, &str)>) -> String {
    id.filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!(" [{name}={}]", printable(value)))
        .unwrap_or_default()
}

pub(super) fn write(out: &mut Text, event: &Event<'_>, applying: bool) {
    let line = match *event {
        Event::Applying { .. }
        | Event::Provisioned { .. }
        | Event::Failed { .. }
        | Event::Started { operation: Operation::Forget, .. }
        | Event::Finished { operation: Operation::Refresh | Operation::Forget, .. } => return,
        Event::Started { addr, operation: Operation::Import, id, .. } if !applying => {
            format!("{addr}: Preparing import...{}", id_suffix(id))
        }
        Event::Finished { operation: Operation::Import, .. } if !applying => return,
        Event::Finished { addr, operation: Operation::Import, id, .. } => {
            format!("{addr}: Import complete{}", id_suffix(id))
        }
        Event::Started { addr, deposed, operation, id } => {
            format!("{}: {}...{}", ObjectName(addr, deposed), words(operation).doing, id_suffix(id))
        }
        Event::Finished { addr, deposed, operation, id, elapsed } => {
            let id = id_suffix(id.filter(|_| operation != Operation::Delete));
            format!("{}: {} complete after {}{id}", ObjectName(addr, deposed), words(operation).noun, Elapsed(elapsed))
        }
        Event::Provisioning { addr, provisioner } => format!("{addr}: Provisioning with '{provisioner}'..."),
        Event::ProvisionerOutput { addr, provisioner, line } => {
            if !line.trim_end().is_empty() {
                out.paint(Style::Bold, format_args!("{addr} ({provisioner}):"))
                    .push(" ")
                    .push(line.trim_end())
                    .push("\n");
            }
            return;
        }
        Event::Recovering { addr, deposed, operation, recovery, class, cause } => {
            let response = response(operation, recovery);
            out.paint(Style::BoldYellow, format_args!("{}: {response}", ObjectName(addr, deposed)));
            out.put(format_args!(" [{class}: {}]\n", printable(cause)));
            return;
        }
    };
    out.paint(Style::Bold, line).push("\n");
}

pub(super) fn response(operation: Operation, recovery: Recovery) -> String {
    let verb = words(operation).verb;
    match recovery {
        Recovery::Retry { attempt, delay } => format!("Retrying the {verb} in {}, attempt {attempt}", Elapsed(delay)),
        Recovery::Wait => format!("The {verb} was refused; retrying after the steps that may release it"),
        Recovery::TurnAround => {
            "Turning around: the delete was refused, so it now follows the steps that release it".into()
        }
        Recovery::FallBack => format!("The {verb} met a conflict; retrying after the delete"),
        Recovery::AlreadyGone => "Already gone".into(),
        Recovery::CreateAgain => "The new object is unusable or gone; creating it again".into(),
        Recovery::Restart => "The provider crashed; restarting it".into(),
    }
}

pub(super) fn write_still(out: &mut Text, step: &Running, now: Instant) {
    let (name, doing) = (ObjectName(&step.addr, step.deposed.as_ref()), words(step.operation).doing.to_lowercase());
    let id = step.id.as_ref().map(|id| format!("{}, ", printable(id))).unwrap_or_default();
    out.paint(Style::Bold, format_args!("{name}: Still {doing}... [{id}{} elapsed]", Elapsed(now - step.since)))
        .push("\n");
}

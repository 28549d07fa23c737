//! Progress as messages of the JSON stream.

use std::time::Instant;

use serde::Serialize;
use terrane_config::address::InstanceAddr;
use terrane_plan::{Event, Operation, Recovery};

use super::board::Running;
use super::lines::{id_suffix, response};
use crate::Ui;
use crate::json::stream::{Level, Member, StreamAddr};
use crate::names::{Elapsed, Words, words};

#[derive(Default, Serialize)]
struct Hook<'a> {
    resource: Option<StreamAddr<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<&'a str>,
    #[serde(flatten)]
    id: Option<Id<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    elapsed_seconds: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provisioner: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<&'a str>,
    #[serde(rename = "Msg", skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
    #[serde(flatten)]
    recovery: Option<Recovering<'a>>,
}

#[derive(Serialize)]
struct Id<'a> {
    id_key: &'a str,
    id_value: &'a str,
}

#[derive(Serialize)]
struct Recovering<'a> {
    response: &'a str,
    class: &'a str,
    cause: &'a str,
}

impl<'a> Hook<'a> {
    fn with_id(id: Option<(&'a str, &'a str)>) -> Hook<'a> {
        let id = id.filter(|(_, value)| !value.is_empty()).map(|(id_key, id_value)| Id { id_key, id_value });
        Hook { id, ..Hook::default() }
    }

    fn with_provisioner(provisioner: &'a str) -> Hook<'a> {
        Hook { provisioner: Some(provisioner), ..Hook::default() }
    }

    fn timed(self, operation: Operation, elapsed: Elapsed) -> Hook<'a> {
        Hook { action: Some(words(operation).verb), elapsed_seconds: Some(elapsed.seconds()), ..self }
    }

    fn send(self, ui: &Ui, kind: &str, addr: &'a InstanceAddr, message: &str) {
        let hook = Hook { resource: Some(StreamAddr::new(addr)), ..self };
        ui.emit(Level::Info, kind, &format!("{addr}: {message}"), Member("hook", hook));
    }
}

/// The stream calls reading a data source refreshing.
fn stream_words(operation: Operation) -> Words {
    match operation {
        Operation::Read => Words { doing: "Refreshing", noun: "Refresh", ..words(operation) },
        _ => words(operation),
    }
}

fn is_applied(operation: Operation) -> bool {
    matches!(operation, Operation::Read | Operation::Create | Operation::Update | Operation::Delete)
}

pub(super) fn emit(ui: &Ui, event: &Event<'_>) {
    use Operation::{Close, Delete, Open, Refresh, Renew};
    match *event {
        Event::Started { addr, operation: Refresh, id, .. } => {
            Hook::with_id(id).send(ui, "refresh_start", addr, &format!("Refreshing state...{}", id_suffix(id)));
        }
        Event::Finished { addr, operation: Refresh, id, .. } => {
            Hook::with_id(id).send(ui, "refresh_complete", addr, &format!("Refresh complete{}", id_suffix(id)));
        }
        Event::Started { addr, operation: operation @ (Open | Renew | Close), .. } => {
            let message = format!("{}...", words(operation).doing);
            Hook { message: Some(&message), ..Hook::default() }.send(ui, "ephemeral_action_started", addr, &message);
        }
        Event::Finished { addr, operation: operation @ (Open | Renew | Close), .. } => {
            let message = format!("{} complete", words(operation).noun);
            Hook { message: Some(&message), ..Hook::default() }.send(ui, "ephemeral_action_complete", addr, &message);
        }
        Event::Started { addr, operation, id, .. } if is_applied(operation) => {
            let Words { verb, doing, .. } = stream_words(operation);
            Hook { action: Some(verb), ..Hook::with_id(id) }.send(
                ui,
                "apply_start",
                addr,
                &format!("{doing}...{}", id_suffix(id)),
            );
        }
        Event::Finished { addr, operation, id, elapsed, .. } if is_applied(operation) => {
            let (id, elapsed) = (id.filter(|_| operation != Delete), Elapsed(elapsed));
            let message = format!("{} complete after {elapsed}{}", stream_words(operation).noun, id_suffix(id));
            Hook::with_id(id).timed(operation, elapsed).send(ui, "apply_complete", addr, &message);
        }
        Event::Failed { addr, operation, elapsed, .. } if is_applied(operation) => {
            let message = format!("{} errored after {}", stream_words(operation).noun, Elapsed(elapsed));
            Hook::default().timed(operation, Elapsed(elapsed)).send(ui, "apply_errored", addr, &message);
        }
        Event::Recovering { addr, operation, recovery, class, cause, .. } => {
            let details = Recovering { response: recovery_name(recovery), class, cause };
            let hook = Hook { action: Some(words(operation).verb), recovery: Some(details), ..Hook::default() };
            hook.send(ui, "recovery", addr, &response(operation, recovery));
        }
        Event::Provisioning { addr, provisioner } => {
            Hook::with_provisioner(provisioner).send(
                ui,
                "provision_start",
                addr,
                &format!("Provisioning with '{provisioner}'..."),
            );
        }
        Event::ProvisionerOutput { addr, provisioner, line } if !line.trim_end().is_empty() => {
            let line = line.trim_end();
            let hook = Hook { output: Some(line), ..Hook::with_provisioner(provisioner) };
            hook.send(ui, "provision_progress", addr, &format!("({provisioner}): {line}"));
        }
        Event::Provisioned { addr, provisioner, failed } => {
            let outcome = if failed { "errored" } else { "complete" };
            let message = format!("({provisioner}) Provisioning {outcome}");
            Hook::with_provisioner(provisioner).send(ui, &format!("provision_{outcome}"), addr, &message);
        }
        _ => {}
    }
}

fn recovery_name(recovery: Recovery) -> &'static str {
    match recovery {
        Recovery::Retry { .. } => "retry",
        Recovery::Wait => "wait",
        Recovery::TurnAround => "turn_around",
        Recovery::FallBack => "fall_back",
        Recovery::AlreadyGone => "already_gone",
        Recovery::CreateAgain => "create_again",
        Recovery::Restart => "restart",
    }
}

pub(super) fn emit_still(ui: &Ui, step: &Running, now: Instant) {
    if is_applied(step.operation) {
        let elapsed = Elapsed(now - step.since);
        let message = format!("Still {}... [{elapsed} elapsed]", stream_words(step.operation).doing.to_lowercase());
        Hook::default().timed(step.operation, elapsed).send(ui, "apply_progress", &step.addr, &message);
    }
}

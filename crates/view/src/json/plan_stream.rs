//! A plan as messages of the JSON stream.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;
use terrane_plan::{Action, Change, Plan, Reason};

use super::plan::importing;
use super::stream::{Level, Member, StreamAddr};
use super::values::Known;
use crate::plan::{plan_line, shown_changes, write_notes};
use crate::text::Text;
use crate::{PlanView, Ui};

#[derive(Serialize)]
struct StreamChange<'a> {
    resource: StreamAddr<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_resource: Option<StreamAddr<'a>>,
    action: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    importing: Option<Member<Known>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    generated_config: Option<&'a str>,
}

fn action_name(action: Action) -> &'static str {
    match action {
        Action::NoOp => "noop",
        Action::Create => "create",
        Action::Read => "read",
        Action::Update => "update",
        Action::DeleteThenCreate | Action::CreateThenDelete => "replace",
        Action::Delete => "delete",
        Action::Forget => "remove",
        Action::Open => "open",
    }
}

impl StreamChange<'_> {
    fn new(change: &Change) -> StreamChange<'_> {
        StreamChange {
            resource: StreamAddr::new(&change.addr),
            previous_resource: change.previous_addr.as_ref().map(StreamAddr::new),
            action: match change.action {
                Action::NoOp if change.previous_addr.is_some() => "move",
                Action::NoOp if change.import.is_some() => "import",
                action => action_name(action),
            },
            reason: change.reason.map(|reason| match reason {
                Reason::ReplaceBecauseTainted => json!("tainted"),
                Reason::ReplaceByRequest => json!("requested"),
                Reason::ReplaceByTriggers => json!("replace_triggered_by"),
                Reason::ReplaceBecauseCannotUpdate => json!("cannot_update"),
                other => json!(other),
            }),
            importing: change.import.as_ref().map(importing),
            generated_config: change.generated_config.as_deref(),
        }
    }
}

impl Ui {
    /// The messages with which applying a saved plan begins. Text has no such part.
    pub fn planned_changes(&self, plan: &Plan) {
        if self.is_json() {
            self.stream_changes(shown_changes(plan).filter(|change| change.action != Action::NoOp));
        }
    }

    fn stream_changes<'a>(&self, changes: impl Iterator<Item = &'a Change>) {
        for change in changes {
            let change = StreamChange::new(change);
            let message = format!("{}: Plan to {}", change.resource.addr, change.action);
            self.emit(Level::Info, "planned_change", &message, Member("change", change));
        }
    }

    pub(crate) fn stream_plan(&self, view: &PlanView<'_>) {
        for change in view.reported_drift().map(StreamChange::new) {
            let message = format!("{}: Drift detected ({})", change.resource.addr, change.action);
            self.emit(Level::Info, "resource_drift", &message, Member("change", change));
        }
        let opened = view.plan.changes.iter().filter(|change| change.action == Action::Open);
        self.stream_changes(opened.chain(shown_changes(view.plan)));
        let tally = view.tally();
        self.emit_summary(&format!("Plan: {}", plan_line(&tally)), &tally, "plan");
        let outputs = view.plan.outputs.iter();
        let outputs: BTreeMap<_, _> = outputs
            .map(|(name, output)| (name, json!({"sensitive": output.sensitive, "action": action_name(output.action)})))
            .collect();
        if !outputs.is_empty() {
            self.emit(Level::Info, "outputs", &format!("Outputs: {}", outputs.len()), Member("outputs", outputs));
        }
        let mut notes = Text::plain();
        write_notes(&mut notes, view.plan);
        if !notes.buf.is_empty() {
            self.emit(Level::Warn, "log", notes.buf.trim(), json!({}));
        }
    }
}

//! Data sources: read while planning where that is safe, and otherwise during apply.

use terrane_plan::{Action, Change, PlanMode, Reason};
use terrane_value::Value;

use super::Planner;
use crate::Outcome;
use crate::conform::planned_data;
use crate::graph::NodeId;
use crate::subject::Subject;
use crate::walk::Scope;

impl Planner<'_, '_> {
    pub(super) async fn data(&self, id: NodeId, scope: Scope<'_>) -> Outcome<Value> {
        let (walk, subject) = (&self.walk, Subject::configured(id, scope)?);
        let stored = || walk.stored_value(id, &subject.addr, &self.before);
        if self.options.mode == PlanMode::Destroy
            && !self.options.refresh
            && self.before.current(&subject.addr).is_some()
        {
            return stored();
        }
        subject.preconditions(scope)?;
        let config = subject.decode(scope)?;
        let mut slot = subject.slot(0).await?;
        subject.validate(&mut slot, &config).await?;
        let read_later = |reason: Reason, after: Option<&Value>| {
            let expected = || subject.marked_like(&config, &planned_data(&subject.schema.block, &config.unmarked()));
            let (after, provider) = (after.cloned().unwrap_or_else(expected), (*subject.connection.addr).clone());
            let change = Change::new(subject.addr.clone(), provider, Action::Read, subject.null(), after.clone());
            self.add_change(Change { reason: Some(reason), ..change }, Some(id), None);
            after
        };
        let waits = match config.is_wholly_known() {
            true => walk.waits_for_changes(id, scope.home).then_some(Reason::ReadBecauseDependencyPending),
            false => Some(Reason::ReadBecauseConfigUnknown),
        };
        if let Some(reason) = waits {
            if self.options.mode != PlanMode::Normal {
                return stored();
            }
            self.record(subject.removal());
            return Ok(read_later(reason, None));
        }
        let read = subject.read_data(&mut slot, &config).await;
        self.record(subject.record_of_read(&config, &read)?);
        // A check looks again after the apply.
        if subject.is_for_check() && self.options.mode == PlanMode::Normal {
            read_later(Reason::ReadBecauseCheckNested, read.as_ref().ok());
        }
        subject.judge_data(scope, read)
    }
}

//! Turns what a planning walk has found into a plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use terrane_config::address::{InstanceAddr, Key};
use terrane_plan::{Action, Deferred, OutputChange, Plan, PlanMode};
use terrane_state::{Output, State};
use terrane_syntax::{Diagnostic, Name};
use terrane_value::{Marks, Value};

use super::Planner;
use crate::graph::{Kind, NodeId, ROOT};
use crate::order::{Awaited, Work};
use crate::walk::Checks;
use crate::{Console, Planned};

impl<'e> Planner<'e, '_> {
    pub(super) fn assemble(self, completed: &[bool]) -> Planned<'e> {
        let (walk, options) = (&self.walk, self.options);
        if walk.interrupted() {
            walk.fail(Diagnostic::error("Operation cancelled", "Planning was interrupted. Nothing has been changed."));
        }
        let (mut prior_state, deferred) = (self.state.take(), self.deferred(completed));
        self.undo_unconverted_moves(&mut prior_state);
        let outputs = self.outputs(completed, &mut prior_state);
        let (mut changes, mut drift) = (self.changes.take(), self.drift.take());
        if !deferred.is_empty() {
            let awaited = Awaited::new(&changes, &prior_state, &deferred);
            changes.retain(|change| {
                change.action != Action::Delete || !awaited.waits(&change.addr.config(), &change.before)
            });
        }
        // A change is large, and this moves each only once.
        changes.sort_by_cached_key(|change| (change.addr.clone(), change.deposed.clone()));
        drift.sort_by(|one, other| one.addr.cmp(&other.addr));
        let mut vanished = self.reads.take().vanished;
        vanished.sort_by(|one, other| one.addr.cmp(&other.addr));

        let declared = &walk.graph.config().module.variables;
        let given = options.inputs.iter().filter_map(|(name, input)| Some((declared.get(name)?, input)));
        let (ephemeral, lasting): (Vec<_>, Vec<_>) = given.partition(|(variable, _)| variable.ephemeral);
        let checks = if options.mode == PlanMode::Destroy { &Checks::default() } else { &walk.checks };
        let mut plan = Plan {
            mode: options.mode,
            timestamp: self.timestamp,
            variables: lasting
                .iter()
                .map(|(variable, input)| (variable.name.clone(), input.value.unmarked()))
                .collect(),
            ephemeral_variables: ephemeral.iter().map(|(variable, _)| variable.name.clone()).collect(),
            targets: options.targets.clone(),
            excludes: options.excludes.clone(),
            recover: options.recover,
            checks: checks.results(walk.graph),
            errored: walk.has_errors(),
            changes,
            drift,
            outputs,
            prior_state,
            vanished,
            deferred,
        };
        self.mark_turnarounds(&mut plan);
        self.warn_about_flags(&plan);
        let diagnostics = walk.take_diagnostics();
        Planned { plan, diagnostics, console: Some(Console(Box::new(self.walk))) }
    }

    /// Only its provider can take an object to another type. One that the plan did not get to stays where it was.
    fn undo_unconverted_moves(&self, state: &mut State) {
        for (new, old) in self.moves.iter().filter(|(new, old)| new.resource.type_name != old.resource.type_name) {
            let is_untouched = state.current(new).zip(self.before.current(new)).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
            if is_untouched && let Some(instance) = state.remove(new) {
                state.insert(old.clone(), instance);
            }
        }
    }

    fn mark_turnarounds(&self, plan: &mut Plan) {
        if plan.errored || !plan.changes.iter().any(|change| change.action == Action::DeleteThenCreate) {
            return;
        }
        let turning = Work::new(self.walk.graph, plan, Vec::new()).may_turn_around();
        let turning: FxHashSet<InstanceAddr> = turning.into_iter().map(|change| change.addr.clone()).collect();
        for change in plan.changes.iter_mut().filter(|change| change.deposed.is_none()) {
            change.may_turn_around = turning.contains(&change.addr);
        }
    }

    fn deferred(&self, completed: &[bool]) -> Deferred {
        let (graph, deferrals) = (self.walk.graph, self.walk.deferrals.take());
        if deferrals.is_empty() {
            return Deferred::default();
        }
        let behind = graph.users.reach(deferrals.iter().map(|(id, _)| *id));
        let blocks = |keep: &dyn Fn(NodeId) -> bool| -> Vec<_> {
            graph.resource_nodes().filter(|(id, _)| keep(*id)).map(|(_, node)| node.addr.clone()).collect()
        };
        let (mut resources, mut settled) =
            (blocks(&|id| behind[id] && self.selection.nodes[id]), blocks(&|id| completed[id]));
        let without_provider = self.stored.get(&None).into_iter().flatten().filter(|addr| {
            let provider =
                self.before.instance(addr).and_then(|at| graph.providers.get(&at.provider.with_key(Key::None)));
            provider.is_some_and(|&id| behind[id])
        });
        resources.extend(without_provider.map(InstanceAddr::config));
        resources.sort();
        resources.dedup();
        settled.sort();
        Deferred { causes: deferrals.into_iter().map(|(_, deferral)| deferral).collect(), resources, settled }
    }

    /// Also puts the values that are known already into the refreshed state, as the peers do.
    fn outputs(&self, completed: &[bool], state: &mut State) -> BTreeMap<Name, OutputChange> {
        let (graph, root) = (self.walk.graph, self.walk.root());
        let shown =
            |value: Value, sensitive: bool| value.with_marks(if sensitive { Marks::SENSITIVE } else { Marks::NONE });
        let before = |name: &str| {
            self.before.outputs.get(name).map_or(Value::NULL, |old| shown(old.value.clone(), old.sensitive))
        };
        let mut changes = BTreeMap::new();
        for (name, old) in &self.before.outputs {
            let is_wanted = self.doomed.is_none() && graph.modules[ROOT].outputs.contains_key(&**name);
            if !is_wanted && !self.selection.is_partial() && self.command.is_none() {
                let change = OutputChange {
                    action: Action::Delete,
                    before: before(name),
                    after: Value::NULL,
                    sensitive: old.sensitive,
                };
                changes.insert(name.clone(), change);
            }
        }
        for &id in graph.modules[ROOT].outputs.values().filter(|&&id| completed[id] && self.doomed.is_none()) {
            let (Kind::Output(output), Some(value)) = (&graph.nodes[id].kind, root.value(id)) else { continue };
            let (value, old) = (value.unmarked(), self.before.outputs.get(&output.name));
            if value.is_wholly_known() || self.command.is_some() {
                match stored_output(output, &value) {
                    Some(stored) => state.outputs.insert(output.name.clone(), stored),
                    None => state.outputs.remove(&output.name),
                };
            }
            let action = match old {
                None if value.is_null() => Action::NoOp,
                None => Action::Create,
                Some(old) if old.sensitive == output.sensitive && old.value.known_equal(&value) == Some(true) => {
                    Action::NoOp
                }
                Some(_) => Action::Update,
            };
            let (before, after) = (before(&output.name), shown(value, output.sensitive));
            let sensitive = output.sensitive || before.is_sensitive();
            changes.insert(output.name.clone(), OutputChange { action, before, after, sensitive });
        }
        changes
    }

    fn warn_about_flags(&self, plan: &Plan) {
        if !self.options.earlier.is_empty() || plan.errored {
            return;
        }
        if self.selection.is_partial() {
            let detail = "With -target or -exclude, this plan may leave out changes that the configuration asks for.";
            self.walk.warn(Diagnostic::warning("Resource targeting is in effect", detail));
        }
        let is_deferred = |addr: &InstanceAddr| plan.deferred.resources.contains(&addr.config());
        let is_planned = |addr: &InstanceAddr| plan.changes.binary_search_by(|change| change.addr.cmp(addr)).is_ok();
        for addr in self.options.replace.iter().filter(|addr| !is_planned(addr) && !is_deferred(addr)) {
            let detail =
                format!("The plan has no instance {addr}. A resource with count or for_each needs an instance key.");
            self.walk.warn(Diagnostic::warning("Incompletely-matched force-replace resource instance", detail));
        }
        for addr in self.options.gone.iter().filter(|addr| self.before.instance(addr).is_none()) {
            self.walk.warn(Diagnostic::warning("Nothing matches -gone", format!("The state has no object at {addr}.")));
        }
    }
}

/// The state keeps no null outputs.
pub(crate) fn stored_output(output: &terrane_config::Output, value: &Value) -> Option<Output> {
    let value = value.unmarked().unknown_as_null();
    (!value.is_null()).then(|| Output { deprecated: output.deprecated.clone(), ..Output::new(value, output.sensitive) })
}

//! Objects that the configuration no longer asks for: deposed ones, dropped instances, and those whose block is gone.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use terrane_config::address::{InstanceAddr, Key, Mode};
use terrane_plan::{Action, Change, PlanMode, Reason};
use terrane_state::{DeposedKey, Object, Record};
use terrane_syntax::Diagnostic;

use super::Planner;
use super::refresh::Refreshed;
use crate::Outcome;
use crate::graph::NodeId;
use crate::slots::Slot;
use crate::subject::Subject;
use crate::walk::{Expansion, Instances, ModuleInstance, all, concurrently};

struct Orphan<'a> {
    addr: &'a InstanceAddr,
    deposed: Option<&'a DeposedKey>,
    object: &'a Arc<Object>,
    node: Option<NodeId>,
    home: Option<&'a ModuleInstance>,
    reason: Option<Reason>,
}

impl Planner<'_, '_> {
    /// Those of a block that still exists.
    pub(super) async fn orphans(&self, id: NodeId, instances: &Instances) -> Outcome {
        let orphans = self.objects(Some(id)).filter_map(|orphan| {
            let around = instances.around(orphan.addr);
            let reason = match (around.map(|(_, expansion)| expansion), &orphan.addr.key) {
                _ if orphan.deposed.is_some() => return Some(orphan),
                (Some(expansion), key) if expansion.get(key).is_some() => return None,
                (None, _) => Reason::DeleteBecauseNoModule,
                (Some(Expansion::Count(_)), Key::Index(_)) => Reason::DeleteBecauseCountIndex,
                (Some(Expansion::ForEach(_)), Key::Name(_)) => Reason::DeleteBecauseEachKey,
                (Some(Expansion::Disabled), Key::None) => Reason::DeleteBecauseEnabledFalse,
                _ => Reason::DeleteBecauseWrongRepetition,
            };
            Some(Orphan { reason: Some(reason), home: around.map(|(home, _)| &**home), ..orphan })
        });
        all(concurrently(orphans.map(|orphan| self.orphan(orphan))).await)
    }

    /// Those that the walk did not come by: their block is gone, or a destroy had no need to evaluate it.
    pub(super) async fn leftovers(&self, selected: &[bool]) -> Outcome {
        let is_left = |node: &Option<NodeId>| node.is_none_or(|id| self.doomed.is_some() && !selected[id]);
        let mut nodes: Vec<Option<NodeId>> = self.stored.keys().copied().filter(is_left).collect();
        nodes.sort();
        let providers = self.stored.get(&None).into_iter().flatten().filter(|addr| addr.resource.mode == Mode::Managed);
        let providers: FxHashSet<_> =
            providers.filter_map(|addr| Some(&self.before.instance(addr)?.provider)).collect();
        all(concurrently(providers.into_iter().map(|provider| self.walk.configure_unlisted(provider))).await)?;

        let is_stopped = self.walk.has_errors() || !self.walk.deferrals.borrow().is_empty();
        let orphans = nodes.into_iter().flat_map(|node| self.objects(node)).filter_map(|orphan| {
            let provider = self.stored_provider(orphan.node, self.before.instance(orphan.addr)?);
            let is_declared = self.walk.graph.providers.contains_key(&provider.with_key(Key::None));
            // Whatever kept its provider from being configured has been reported, or leaves it to a later round.
            if is_stopped && is_declared && !self.walk.is_connected(&provider) {
                return None;
            }
            let reason = match self.moves.previous(orphan.addr) {
                Some(_) => Reason::DeleteBecauseNoMoveTarget,
                None => Reason::DeleteBecauseNoResourceConfig,
            };
            Some(Orphan { reason: orphan.deposed.is_none().then_some(reason), ..orphan })
        });
        all(concurrently(orphans.map(|orphan| self.orphan(orphan))).await)
    }

    /// The stored objects of a block that the plan deals with.
    fn objects(&self, node: Option<NodeId>) -> impl Iterator<Item = Orphan<'_>> {
        let addrs = self.stored.get(&node).into_iter().flatten().filter(|addr| self.is_in_scope(addr));
        addrs.filter_map(|addr| Some((addr, self.before.instance(addr)?))).flat_map(move |(addr, instance)| {
            instance.objects().map(move |(deposed, object)| Orphan {
                addr,
                deposed,
                object,
                node,
                home: None,
                reason: None,
            })
        })
    }

    async fn orphan(&self, orphan: Orphan<'_>) -> Outcome {
        let Orphan { addr, deposed, object, node, home, reason } = orphan;
        if addr.resource.mode != Mode::Managed {
            // A destroy keeps them until its end, since a provider's configuration may need them.
            if self.doomed.is_none() {
                self.record(Record::Remove { addr: addr.clone(), deposed: deposed.cloned() });
            }
            return Ok(());
        }
        let Some(instance) = self.before.instance(addr) else { return Ok(()) };
        let subject = Subject::stored(&self.walk, addr, deposed, &self.stored_provider(node, instance), node)?;
        let mut slot = subject.slot(0).await?;
        let refreshed = self.refresh(&subject, &mut slot, object).await?;
        match self.options.mode {
            PlanMode::RefreshOnly => Ok(()),
            PlanMode::Destroy => self.remove(&subject, &mut slot, refreshed, None, home).await,
            PlanMode::Normal => self.remove(&subject, &mut slot, refreshed, reason, home).await,
        }
    }

    /// Plans to delete an object, or to forget it.
    pub(super) async fn remove(
        &self,
        subject: &Subject<'_>,
        slot: &mut Slot,
        refreshed: Refreshed,
        reason: Option<Reason>,
        home: Option<&ModuleInstance>,
    ) -> Outcome {
        let (live, vanished) = match refreshed {
            Refreshed::Present(live, _) => (live, false),
            Refreshed::Vanished(live) => (live, true),
            Refreshed::Absent => return Ok(()),
        };
        if vanished {
            // The guess may be wrong, and a delete that isn't sent would lose the object.
            let stored =
                self.before.instance(&subject.addr).and_then(|instance| instance.object(subject.deposed.as_ref()));
            self.record(
                subject.put(subject.encode(&live, stored.map(|object| (**object).clone()).unwrap_or_default())?),
            );
        }
        let removed = if subject.node.is_none() { self.removals.find(&subject.addr.config()) } else { None };
        let destroys =
            removed.map_or(Ok(true), |removed| self.walk.or_fail(removed.destroys(self.walk.graph.config())))?;
        let action = if destroys { Action::Delete } else { Action::Forget };
        self.prevent_destroy(subject, action)?;
        let private = if destroys { subject.propose_delete(slot, &live).await? } else { Vec::new() };
        if !destroys && subject.deposed.is_none() {
            let detail = format!("{} stays as it is, and terrane stops managing it.", subject.addr);
            self.walk.warn(
                subject
                    .place(Diagnostic::warning("Resource will be removed from the state", detail), &Default::default()),
            );
        }
        let change =
            Change::new(subject.addr.clone(), (*subject.connection.addr).clone(), action, live.value, subject.null());
        self.add_change(
            Change { deposed: subject.deposed.clone(), reason, private, vanished, ..change },
            subject.node,
            home,
        );
        Ok(())
    }
}

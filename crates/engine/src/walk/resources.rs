//! What all phases do with a resource block: find its instances, and gather their values.

use std::rc::Rc;

use terrane_config::address::{InstanceAddr, Mode};
use terrane_state::State;
use terrane_value::Value;

use super::{Each, Expansion, ModuleInstance, Walk, all, concurrently};
use crate::graph::{LinkKind, NodeId};
use crate::subject::decode_stored;
use crate::{Halt, Outcome};

/// The instances of one resource block, in each instance of its module, in the order of their addresses.
pub(crate) struct Instances(pub Vec<(Rc<ModuleInstance>, Expansion)>);

impl Instances {
    pub fn iter(&self) -> impl Iterator<Item = (&Rc<ModuleInstance>, Each)> {
        self.0.iter().flat_map(|(home, expansion)| expansion.iter().map(move |each| (home, each)))
    }

    /// The module instance that holds an address, if there is one, and the block's instances there.
    pub fn around(&self, addr: &InstanceAddr) -> Option<&(Rc<ModuleInstance>, Expansion)> {
        self.0.binary_search_by(|(home, _)| home.addr.cmp(&addr.module)).ok().map(|at| &self.0[at])
    }

    pub fn find(&self, addr: &InstanceAddr) -> Option<(&Rc<ModuleInstance>, Each)> {
        self.around(addr).and_then(|(home, expansion)| Some((home, expansion.get(&addr.key)?)))
    }
}

impl Walk<'_> {
    pub fn resource_instances(&self, id: NodeId) -> Outcome<Instances> {
        let Some(node) = self.graph.resource(id) else { return Ok(Instances(Vec::new())) };
        let mut instances = Vec::new();
        let found = all(self.homes(id).into_iter().map(|home| {
            let expansion = self.expansion(id, &home, &node.block.repetition)?;
            instances.push((home, expansion));
            Ok(())
        }));
        self.evaluated[id].set(found == Err(Halt::Failed));
        found?;
        let instances = Instances(instances);
        if node.condition_count() > 0 {
            self.checks.expanded(id);
            for (home, each) in instances.iter() {
                self.checks.expect(id, &home.instance_addr(&node.addr.resource, each.key()).to_string());
            }
        }
        Ok(instances)
    }

    /// Gets the value of each instance, side by side, and makes them what a reference to the block gives.
    pub async fn gather(
        &self,
        id: NodeId,
        instances: &Instances,
        value_of: impl AsyncFn(&Rc<ModuleInstance>, Each) -> Outcome<Value>,
    ) -> Outcome {
        let values = concurrently(instances.iter().map(|(home, each)| value_of(home, each))).await;
        all(values.iter().map(|value| value.as_ref().map(drop).map_err(|halt| *halt)))?;
        let mut values = values.into_iter().flatten();
        for (home, expansion) in &instances.0 {
            home.set(id, expansion.gather(values.by_ref().take(expansion.len())));
        }
        Ok(())
    }

    /// Where nothing is going to be created, a block gives only the instances that exist. If there are none, it gives
    /// an empty collection, or with `unknown_if_none` nothing at all.
    pub fn drop_missing(&self, id: NodeId, instances: &Instances, unknown_if_none: bool) {
        for (home, expansion) in &instances.0 {
            let Some(all) = home.value(id) else { continue };
            let existing = match (expansion, all.items(), all.entries()) {
                (Expansion::Count(_), Some(items), _) => {
                    let len = items.iter().rposition(Value::is_known).map_or(0, |last| last + 1);
                    Value::tuple(items[..len].iter().cloned())
                }
                (Expansion::ForEach(_), _, Some(entries)) => {
                    Value::object(entries.iter().filter(|(_, value)| value.is_known()).cloned())
                }
                _ => continue,
            };
            let is_lost = unknown_if_none && existing.count() == Some(0) && expansion.len() > 0;
            home.set(id, if is_lost { Value::DYNAMIC } else { existing });
        }
    }

    /// An instance's value as the state has it, or unknown.
    pub fn stored_value(&self, id: NodeId, addr: &InstanceAddr, state: &State) -> Outcome<Value> {
        let Some(node) = self.graph.resource(id) else { return Ok(Value::DYNAMIC) };
        let schema = self.block_schema(node.block)?;
        let stored = state.current(addr).and_then(|object| decode_stored(&schema, object));
        Ok(stored.unwrap_or_else(|| Value::unknown(schema.ty().clone())))
    }

    /// Whether a read must wait for apply, because something that it is known to depend on is going to change.
    pub fn waits_for_changes(&self, id: NodeId, home: &Rc<ModuleInstance>) -> bool {
        let graph = self.graph;
        // A condition is there to judge the outcome, so it waits for everything behind it.
        if graph.resource(id).is_some_and(|node| node.condition_count() > 0) && self.changing[id].get() {
            return true;
        }
        let is_changing = |holder: NodeId, within: &ModuleInstance, also: LinkKind| {
            graph.nodes[holder].links.iter().any(|link| match graph.resource(link.to) {
                Some(node) if [LinkKind::DependsOn, also].contains(&link.kind) => {
                    node.mode() == Mode::Managed && within.changed.borrow().contains(&link.to)
                }
                _ => link.kind == LinkKind::DependsOn && self.changing[link.to].get(),
            })
        };
        let mut calls = std::iter::successors(Some(home.clone()), |instance| instance.parent());
        is_changing(id, home, LinkKind::Reference)
            || calls.any(|called| {
                let expand = graph.modules[called.module].expand;
                called.parent().is_some_and(|caller| is_changing(expand, &caller, LinkKind::DependsOn))
            })
    }
}

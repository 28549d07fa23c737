//! The deletes that wait for a later round, because deferred work may release their objects.

use rustc_hash::{FxHashMap, FxHashSet};
use terrane_config::address::ConfigResource;
use terrane_plan::{Change, Deferred};
use terrane_state::State;
use terrane_value::Value;

use super::{Identity, TakenNames};

#[derive(Default)]
pub(crate) struct Awaited<'s> {
    /// What the deferred objects depend on.
    blocks: FxHashSet<&'s ConfigResource>,
    taken: TakenNames,
}

impl<'s> Awaited<'s> {
    pub fn new(changes: &[Change], state: &'s State, deferred: &'s Deferred) -> Self {
        if deferred.is_empty() {
            return Self::default();
        }
        let mut needs: FxHashMap<ConfigResource, FxHashSet<&ConfigResource>> = FxHashMap::default();
        for (addr, instance) in state.instances() {
            needs
                .entry(addr.config())
                .or_default()
                .extend(instance.objects().flat_map(|(_, object)| &*object.dependencies));
        }
        // An object whose delete waits still holds what it depends on, and stored lists may have gaps.
        let (mut blocks, mut stack) = (FxHashSet::default(), deferred.resources.iter().collect::<Vec<_>>());
        while let Some(block) = stack.pop() {
            stack.extend(needs.remove(block).into_iter().flatten().filter(|&needed| blocks.insert(needed)));
        }
        let creates = changes.iter().filter(|change| change.action.creates());
        Self {
            blocks,
            taken: creates.filter_map(|change| Identity::of(&change.addr.resource.type_name, &change.after)).collect(),
        }
    }

    /// An object whose name a create of this round takes cannot wait: the delete might remove the new object.
    pub fn waits(&self, block: &ConfigResource, object: &Value) -> bool {
        self.blocks.contains(block) && !self.taken.contains(Identity::of(&block.resource.type_name, object))
    }
}

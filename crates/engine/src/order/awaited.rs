//! The deletes that wait for a later round, because deferred work may release their objects.

use rustc_hash::FxHashSet;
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
    pub fn new(changes: &[Change], state: &'s State, deferred: &Deferred) -> Self {
        if deferred.is_empty() {
            return Self::default();
        }
        let waiting =
            state.instances().iter().filter(|(addr, _)| deferred.resources.binary_search(&addr.config()).is_ok());
        let objects = waiting.flat_map(|(_, instance)| instance.objects());
        let creates = changes.iter().filter(|change| change.action.creates());
        Self {
            blocks: objects.flat_map(|(_, object)| &*object.dependencies).collect(),
            taken: creates.filter_map(|change| Identity::of(&change.addr.resource.type_name, &change.after)).collect(),
        }
    }

    /// An object whose name a create of this round takes cannot wait: the delete might remove the new object.
    pub fn waits(&self, block: &ConfigResource, object: &Value) -> bool {
        self.blocks.contains(block) && !self.taken.contains(Identity::of(&block.resource.type_name, object))
    }
}

//! Which objects a destroy takes.

use rustc_hash::{FxHashMap, FxHashSet};
use terrane_config::address::{ConfigResource, InstanceAddr, Target};
use terrane_state::State;

use crate::graph::Graph;

/// A target takes along all that depends on it, and an exclusion keeps all that it depends on.
pub(crate) struct Doomed {
    targets: Vec<Target>,
    excludes: Vec<Target>,
    /// The blocks that follow the flags without being named by them.
    related: FxHashSet<ConfigResource>,
}

impl Doomed {
    pub fn new(graph: &Graph<'_>, state: &State, targets: &[Target], excludes: &[Target]) -> Self {
        let mut doomed = Self { targets: targets.to_vec(), excludes: excludes.to_vec(), related: FxHashSet::default() };
        if targets.is_empty() && excludes.is_empty() {
            return doomed;
        }
        let mut leads_to: FxHashMap<ConfigResource, FxHashSet<ConfigResource>> = FxHashMap::default();
        let mut stack = Vec::new();
        for (addr, instance) in state.instances() {
            let block = addr.config();
            let configured = graph.resources.get(&block).map(|&node| graph.dependencies(node)).unwrap_or_default();
            for dependency in instance.objects().flat_map(|(_, object)| &*object.dependencies).chain(&*configured) {
                let (from, to) = if targets.is_empty() { (&block, dependency) } else { (dependency, &block) };
                leads_to.entry(from.clone()).or_default().insert(to.clone());
            }
            if targets.iter().chain(excludes).any(|target| target.contains(addr)) {
                stack.push(block);
            }
        }
        while let Some(block) = stack.pop() {
            let next = leads_to.remove(&block).unwrap_or_default().into_iter().filter(|next| *next != block);
            stack.extend(next.filter(|next| doomed.related.insert(next.clone())));
        }
        doomed
    }

    pub fn contains(&self, addr: &InstanceAddr) -> bool {
        let reached =
            |flags: &[Target]| flags.iter().any(|flag| flag.contains(addr)) || self.related.contains(&addr.config());
        match (self.targets.is_empty(), self.excludes.is_empty()) {
            (false, _) => reached(&self.targets),
            (true, false) => !reached(&self.excludes),
            (true, true) => true,
        }
    }
}

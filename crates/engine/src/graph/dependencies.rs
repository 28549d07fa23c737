//! The `dependencies` list that state keeps for each object: every resource that its block needs, however indirectly.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use terrane_config::address::ConfigResource;

use super::{Graph, LinkKind, NodeId};

/// The lists can add up to the square of the graph, so each is made only when it is asked for.
#[derive(Default)]
pub(super) struct Dependencies {
    follows_imports: bool,
    /// The resource nodes at or behind each node, sorted.
    behind: RefCell<FxHashMap<NodeId, Rc<[NodeId]>>>,
    lists: RefCell<FxHashMap<NodeId, Arc<[ConfigResource]>>>,
}

impl Graph<'_> {
    pub fn dependencies(&self, id: NodeId) -> Arc<[ConfigResource]> {
        self.dependencies.list(self, id)
    }

    /// What a plan stores for an unchanged object. As in the peers, it includes what `import` blocks refer to.
    pub fn planned_dependencies(&self, id: NodeId) -> Arc<[ConfigResource]> {
        let has_imports = !self.config().module.imports.is_empty();
        if has_imports { self.planned_dependencies.list(self, id) } else { self.dependencies(id) }
    }

    /// The resource nodes that `id` needs, and itself if it is one. Sorted.
    pub fn resources_behind(&self, id: NodeId) -> Rc<[NodeId]> {
        self.dependencies.behind(self, id)
    }
}

impl Dependencies {
    pub fn following_imports() -> Self {
        Self { follows_imports: true, ..Self::default() }
    }

    fn list(&self, graph: &Graph<'_>, id: NodeId) -> Arc<[ConfigResource]> {
        let mut lists = self.lists.borrow_mut();
        let list = lists.entry(id).or_insert_with(|| {
            let nodes = self.behind(graph, id);
            nodes
                .iter()
                .filter(|&&node| node != id)
                .filter_map(|&node| Some(graph.resource(node)?.addr.clone()))
                .collect()
        });
        list.clone()
    }

    fn behind(&self, graph: &Graph<'_>, start: NodeId) -> Rc<[NodeId]> {
        let mut behind = self.behind.borrow_mut();
        let mut stack = vec![start];
        while let Some(&id) = stack.last() {
            let links =
                graph.nodes[id].links.iter().filter(|link| self.follows_imports || link.kind != LinkKind::Import);
            let (needs, depth) = (links.map(|link| link.to), stack.len());
            if !behind.contains_key(&id) {
                stack.extend(needs.clone().filter(|need| !behind.contains_key(need)));
                if stack.len() > depth {
                    continue;
                }
                let parts: Vec<&Rc<[NodeId]>> = needs.map(|need| &behind[&need]).filter(|p| !p.is_empty()).collect();
                let own = graph.resource(id).map(|_| id);
                let union = match parts[..] {
                    [only] if own.is_none() => only.clone(),
                    _ => {
                        let mut all = Vec::with_capacity(parts.iter().map(|part| part.len()).sum::<usize>() + 1);
                        parts.iter().for_each(|part| all.extend_from_slice(part));
                        all.extend(own);
                        all.sort();
                        all.dedup();
                        all.into()
                    }
                };
                behind.insert(id, union);
            }
            stack.pop();
        }
        behind[&start].clone()
    }
}

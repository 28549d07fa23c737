//! Which nodes and instances `-target` and `-exclude` leave in a run.

use terrane_config::address::{ConfigResource, InstanceAddr, Key, Target};

use super::{Graph, Kind, NodeId, ROOT};

pub(crate) struct Selection {
    pub nodes: Vec<bool>,
    targets: Vec<Target>,
    excludes: Vec<Target>,
}

impl Selection {
    /// `also` are nodes that a targeted run needs besides its targets, such as the providers of removed resources.
    pub fn new(
        graph: &Graph<'_>,
        targets: &[Target],
        excludes: &[Target],
        also: impl IntoIterator<Item = NodeId>,
    ) -> Self {
        let nodes = if targets.is_empty() {
            let excluded = graph.resource_nodes().filter(|(_, node)| any_may_contain(excludes, &node.addr));
            // A block that is only partly excluded stays, but nothing that needs it does.
            let first_out =
                excluded.flat_map(|(id, node)| match excludes.iter().any(|e| covers(graph, e, &node.addr)) {
                    true => vec![id],
                    false => graph.users.successors(id).to_vec(),
                });
            graph.users.reach(first_out).into_iter().map(|out| !out).collect()
        } else {
            let targeted = graph.resource_nodes().filter(|(_, node)| any_may_contain(targets, &node.addr));
            let whole_modules = graph.modules.iter().filter(|module| {
                let holds = |t: &Target| matches!(t, Target::Module(addr) if addr.path().contains(&module.config.path));
                targets.iter().any(holds)
            });
            let roots = targeted.map(|(id, _)| id).chain(whole_modules.flat_map(|module| module.expand..=module.done));
            with_outputs(graph, graph.needs.reach(roots.chain(also).chain([graph.modules[ROOT].expand])))
        };
        Self { nodes, targets: targets.to_vec(), excludes: excludes.to_vec() }
    }

    pub fn is_partial(&self) -> bool {
        !self.targets.is_empty() || !self.excludes.is_empty()
    }

    /// For an instance of a selected block. A block that is there only because a target needs it is taken whole.
    pub fn includes(&self, block: &ConfigResource, addr: &InstanceAddr) -> bool {
        !self.excludes(addr) && (!any_may_contain(&self.targets, block) || self.targets(addr))
    }

    /// Whether the flags name this instance, whatever the configuration says.
    pub fn names(&self, addr: &InstanceAddr) -> bool {
        !self.excludes(addr) && (self.targets.is_empty() || self.targets(addr))
    }

    pub fn targets(&self, addr: &InstanceAddr) -> bool {
        self.targets.iter().any(|target| target.contains(addr))
    }

    pub fn excludes(&self, addr: &InstanceAddr) -> bool {
        self.excludes.iter().any(|target| target.contains(addr))
    }
}

fn any_may_contain(targets: &[Target], block: &ConfigResource) -> bool {
    targets.iter().any(|target| target.may_contain(block))
}

/// Whether the target holds every instance of the block.
fn covers(graph: &Graph<'_>, target: &Target, block: &ConfigResource) -> bool {
    let single = graph.config().resource(block).is_some_and(|block| block.repetition.expr().is_none());
    let has_key = target.module().0.iter().any(|(_, key)| *key != Key::None);
    target.may_contain(block) && !has_key && (single || !matches!(target, Target::Instance(_)))
}

/// Adds the root outputs that draw on selected resources and on no others.
fn with_outputs(graph: &Graph<'_>, selected: Vec<bool>) -> Vec<bool> {
    let after =
        |wanted: bool| graph.users.reach(graph.resource_nodes().map(|(id, _)| id).filter(|&id| selected[id] == wanted));
    let (after_selected, after_other) = (after(true), after(false));
    let is_root_output = |id: NodeId| graph.nodes[id].module == ROOT && matches!(graph.nodes[id].kind, Kind::Output(_));
    let ids = 0..graph.nodes.len();
    graph.needs.reach(ids.filter(|&id| selected[id] || (is_root_output(id) && after_selected[id] && !after_other[id])))
}

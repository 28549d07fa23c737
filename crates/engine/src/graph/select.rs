//! Which nodes and instances `-target` and `-exclude` leave in a run.

use rustc_hash::{FxHashMap, FxHashSet};
use terrane_config::address::{ConfigResource, InstanceAddr, Key, Target};
use terrane_plan::{Action, Plan, PlanMode};

use super::{Graph, Kind, Link, NodeId, ROOT};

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
        let with_needs = |kept: Vec<NodeId>| {
            with_outputs(graph, graph.needs.reach(kept.into_iter().chain(also).chain([graph.modules[ROOT].expand])))
        };
        let nodes = match (targets, excludes) {
            ([], []) => vec![true; graph.nodes.len()],
            ([], _) => with_needs(not_excluded(graph, excludes)),
            _ => with_needs(targeted(graph, targets).collect()),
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

/// The resources that are left. A block that is only partly excluded stays, but nothing that needs it does.
fn not_excluded(graph: &Graph<'_>, excludes: &[Target]) -> Vec<NodeId> {
    let excluded = graph.resource_nodes().filter(|(_, node)| any_may_contain(excludes, &node.addr));
    let first_out = excluded.flat_map(|(id, node)| match excludes.iter().any(|e| covers(graph, e, &node.addr)) {
        true => vec![id],
        false => graph.users.successors(id).to_vec(),
    });
    let out = graph.users.reach(first_out);
    graph.resource_nodes().map(|(id, _)| id).filter(|&id| !out[id]).collect()
}

/// The nodes that the targets name.
fn targeted<'a>(graph: &'a Graph<'_>, targets: &'a [Target]) -> impl Iterator<Item = NodeId> + 'a {
    let resources = graph.resource_nodes().filter(|(_, node)| any_may_contain(targets, &node.addr));
    let whole_modules = graph.modules.iter().filter(|module| {
        let holds =
            |target: &Target| matches!(target, Target::Module(addr) if addr.path().contains(&module.config.path));
        targets.iter().any(holds)
    });
    resources.map(|(id, _)| id).chain(whole_modules.flat_map(|module| module.expand..=module.done))
}

/// The writes that a targeted apply passes over, as the peers' does. A plan takes the blocks that its targets need
/// whole, but where they need only `a.b[0]`, apply leaves the other instances of `a.b` alone.
pub(crate) fn passed_over<'p>(graph: &Graph<'_>, plan: &'p Plan) -> FxHashSet<&'p InstanceAddr> {
    if plan.targets.is_empty() || plan.mode != PlanMode::Normal {
        return FxHashSet::default();
    }
    let needed = graph.needs.reach(targeted(graph, &plan.targets));
    let mut links: FxHashMap<NodeId, Vec<&Link>> = FxHashMap::default();
    for link in (0..needed.len()).filter(|&id| needed[id]).flat_map(|id| &graph.nodes[id].links) {
        links.entry(link.to).or_default().push(link);
    }
    let mut writes: FxHashMap<ConfigResource, Vec<&InstanceAddr>> = FxHashMap::default();
    for change in plan.changes.iter().filter(|change| change.action.creates() || change.action == Action::Update) {
        writes.entry(change.addr.config()).or_default().push(&change.addr);
    }
    let unneeded =
        writes.into_iter().filter(|(block, _)| !any_may_contain(&plan.targets, block)).filter_map(|(block, addrs)| {
            let links = links
                .get(graph.resources.get(&block)?)
                .filter(|links| links.iter().all(|link| !link.keys.is_empty()))?;
            let keys: FxHashSet<&Key> = links.iter().flat_map(|link| &link.keys).collect();
            let written: FxHashSet<&Key> = addrs.iter().map(|addr| &addr.key).collect();
            keys.is_subset(&written).then(|| addrs.into_iter().filter(move |addr| !keys.contains(&addr.key)))
        });
    unneeded.flatten().collect()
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

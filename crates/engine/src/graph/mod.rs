//! What refers to what, block by block. The graph knows no instance and no value, so every phase shares it.

mod build;
mod dependencies;
mod link;
mod referent;
mod select;

use rustc_hash::FxHashMap;
use terrane_config::address::{ConfigResource, Key, Mode, ProviderAddr, Resource, Target};
use terrane_config::{
    Check, Config, Import, Local, ModuleCall, Output, ProviderBlock, ProviderKey, ResourceBlock, Variable,
};
use terrane_lang::ProviderFunction;
use terrane_syntax::{Span, Traversal};

use crate::dag::Dag;
use dependencies::Dependencies;
pub(crate) use referent::{Allowed, Referent};
pub(crate) use select::{Selection, passed_over};

pub(crate) type NodeId = usize;
pub(crate) type ModuleId = usize;

pub(crate) const ROOT: ModuleId = 0;

pub(crate) struct Graph<'c> {
    pub modules: Vec<ModuleNodes<'c>>,
    pub nodes: Vec<Node<'c>>,
    pub resources: FxHashMap<ConfigResource, NodeId>,
    pub providers: FxHashMap<ProviderAddr, NodeId>,
    /// From each node to those that need it.
    pub users: Dag,
    /// From each node to those that it needs.
    pub needs: Dag,
    /// References into resources, which are checked once schemas are known.
    pub attribute_references: Vec<AttributeReference>,
    pub provider_functions: Vec<(ModuleId, ProviderFunction)>,
    dependencies: Dependencies,
    planned_dependencies: Dependencies,
}

/// One module's nodes, whose ids run from `expand` to `done`.
pub(crate) struct ModuleNodes<'c> {
    pub config: &'c Config,
    pub caller: Option<(ModuleId, &'c ModuleCall)>,
    pub expand: NodeId,
    pub done: NodeId,
    pub variables: FxHashMap<&'c str, NodeId>,
    pub locals: FxHashMap<&'c str, NodeId>,
    pub outputs: FxHashMap<&'c str, NodeId>,
    pub resources: FxHashMap<Resource, NodeId>,
    pub calls: FxHashMap<&'c str, ModuleId>,
}

pub(crate) struct Node<'c> {
    pub module: ModuleId,
    pub kind: Kind<'c>,
    pub links: Vec<Link>,
}

pub(crate) enum Kind<'c> {
    /// Finds the module's instances. Everything in the module needs it.
    Expand,
    Variable(&'c Variable),
    /// Directly follows the node of its variable.
    Validation(&'c Variable),
    Local(&'c Local),
    Output(&'c Output),
    Resource(Box<ResourceNode<'c>>),
    Provider(Box<ProviderAddr>, Option<&'c ProviderBlock>),
    Check(&'c Check),
    /// Needs everything in the module, so that others can wait for all of it through one edge.
    Done,
}

pub(crate) struct ResourceNode<'c> {
    pub addr: ConfigResource,
    pub block: &'c ResourceBlock,
    pub provider: ProviderAddr,
    pub provider_key: Option<ProviderKey<'c>>,
    pub imports: Vec<&'c Import>,
}

impl ResourceNode<'_> {
    pub fn mode(&self) -> Mode {
        self.addr.resource.mode
    }

    pub fn condition_count(&self) -> usize {
        self.block.lifecycle.preconditions.len() + self.block.lifecycle.postconditions.len()
    }
}

/// Why a node needs another.
pub(crate) struct Link {
    pub to: NodeId,
    pub kind: LinkKind,
    pub span: Span,
    /// The instances that are referred to, where every reference names one by a literal key. Otherwise empty.
    pub keys: Vec<Key>,
}

impl Link {
    fn new(to: NodeId, kind: LinkKind, span: Span) -> Self {
        Self { to, kind, span, keys: Vec::new() }
    }
}

/// Of several links to one node, the kind that is listed first is kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LinkKind {
    DependsOn,
    Reference,
    Provider,
    /// Between a module and its contents, or a variable and its validation.
    Structure,
    /// Needed only to find the object that is imported.
    Import,
}

pub(crate) struct AttributeReference {
    pub resource: NodeId,
    pub traversal: Traversal,
    /// The steps that name the instance.
    pub used: usize,
}

impl<'c> Graph<'c> {
    pub fn config(&self) -> &'c Config {
        self.modules[ROOT].config
    }

    pub fn resource(&self, id: NodeId) -> Option<&ResourceNode<'c>> {
        match &self.nodes[id].kind {
            Kind::Resource(resource) => Some(resource),
            _ => None,
        }
    }

    pub fn resource_nodes(&self) -> impl Iterator<Item = (NodeId, &ResourceNode<'c>)> {
        (0..self.nodes.len()).filter_map(|id| Some((id, self.resource(id)?)))
    }

    pub fn has_mode(&self, id: NodeId, mode: Mode) -> bool {
        self.resource(id).is_some_and(|resource| resource.mode() == mode)
    }

    /// Whether a call on the way to this module has asked not to hear of deprecated things that are used inside it.
    pub fn hides_deprecations(&self, module: ModuleId) -> bool {
        let mut calls = std::iter::successors(self.modules[module].caller, |(caller, _)| self.modules[*caller].caller);
        calls.any(|(_, call)| call.ignore_nested_deprecations)
    }

    /// Whether each node has `create_before_destroy`, or something in the run that needs it has.
    pub fn create_first(&self, targets: &[Target], excludes: &[Target]) -> Vec<bool> {
        let selected = Selection::new(self, targets, excludes, []).nodes;
        let asked =
            self.resource_nodes().filter(|(id, node)| selected[*id] && node.block.lifecycle.create_before_destroy);
        self.needs.reach(asked.map(|(id, _)| id))
    }

    /// The node as users write it, such as `module.app.local.name`.
    pub fn name(&self, id: NodeId) -> String {
        let node = &self.nodes[id];
        let path = &self.modules[node.module].config.path;
        let own = match &node.kind {
            Kind::Expand if path.is_root() => return "the root module".into(),
            Kind::Expand => return path.to_string(),
            Kind::Done if path.is_root() => return "all of the root module".into(),
            Kind::Done => return format!("all of {path}"),
            Kind::Resource(resource) => return resource.addr.to_string(),
            Kind::Provider(addr, _) => return addr.to_string(),
            Kind::Variable(variable) => format!("var.{}", variable.name),
            Kind::Validation(variable) => format!("var.{} (validation)", variable.name),
            Kind::Local(local) => format!("local.{}", local.name),
            Kind::Output(output) => format!("output.{}", output.name),
            Kind::Check(check) => format!("check.{}", check.name),
        };
        if path.is_root() { own } else { format!("{path}.{own}") }
    }
}

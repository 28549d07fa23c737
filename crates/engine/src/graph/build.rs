//! Builds the graph: first a node for every block, then the links between them.

use rustc_hash::FxHashMap;
use terrane_config::address::{ConfigResource, ProviderAddr};
use terrane_config::{Config, ModuleCall};
use terrane_syntax::{Diagnostic, Diagnostics, Sources};

use super::link::Needs;
use super::{Dependencies, Graph, Kind, Link, LinkKind, ModuleId, ModuleNodes, Node, NodeId, ROOT, ResourceNode};
use crate::dag::Dag;

impl<'c> Graph<'c> {
    /// The graph is of no use if there are errors.
    pub fn new(config: &'c Config, sources: &Sources, diagnostics: &mut Diagnostics) -> Self {
        let mut graph = Self {
            modules: Vec::new(),
            nodes: Vec::new(),
            resources: FxHashMap::default(),
            providers: FxHashMap::default(),
            users: Dag::new(0, std::iter::empty()),
            needs: Dag::new(0, std::iter::empty()),
            attribute_references: Vec::new(),
            provider_functions: Vec::new(),
            dependencies: Dependencies::default(),
            planned_dependencies: Dependencies::following_imports(),
        };
        graph.declare_module(config, config, None, diagnostics);
        graph.declare_implied_providers();
        graph.attach_imports();
        for id in 0..graph.nodes.len() {
            let Needs { links, attributes, functions } = Needs::of(&graph, id, diagnostics);
            graph.nodes[id].links = links;
            graph.attribute_references.extend(attributes);
            graph.provider_functions.extend(functions);
        }
        let edges = graph.nodes.iter().enumerate().flat_map(|(id, node)| node.links.iter().map(move |l| (id, l.to)));
        graph.needs = Dag::new(graph.nodes.len(), edges);
        graph.users = graph.needs.reversed();
        diagnostics.extend(graph.needs.shortest_cycle().map(|cycle| graph.cycle_error(&cycle, sources)));
        graph
    }

    fn declare(&mut self, module: ModuleId, kind: Kind<'c>) -> NodeId {
        self.nodes.push(Node { module, kind, links: Vec::new() });
        self.nodes.len() - 1
    }

    fn declare_module(
        &mut self,
        root: &'c Config,
        config: &'c Config,
        caller: Option<(ModuleId, &'c ModuleCall)>,
        diagnostics: &mut Diagnostics,
    ) -> ModuleId {
        let (id, module) = (self.modules.len(), &*config.module);
        let expand = self.declare(id, Kind::Expand);
        let mut variables = FxHashMap::default();
        for (name, variable) in &module.variables {
            variables.insert(&**name, self.declare(id, Kind::Variable(variable)));
            if !variable.validations.is_empty() {
                self.declare(id, Kind::Validation(variable));
            }
        }
        let locals =
            module.locals.iter().map(|(name, local)| (&**name, self.declare(id, Kind::Local(local)))).collect();
        let outputs = module.outputs.iter().map(|(name, out)| (&**name, self.declare(id, Kind::Output(out)))).collect();
        let mut resources = FxHashMap::default();
        for (resource, block) in &module.resources {
            let resolved = diagnostics.ok(root.resolve_provider(&config.path, &block.provider));
            let (provider, provider_key) = match resolved {
                Some(resolved) => (resolved.addr, resolved.key),
                None => (ProviderAddr::default_for(block.provider.source.clone()), None),
            };
            let addr = ConfigResource { module: config.path.clone(), resource: resource.clone() };
            let node = ResourceNode { addr: addr.clone(), block, provider, provider_key, imports: Vec::new() };
            let node = self.declare(id, Kind::Resource(Box::new(node)));
            self.resources.insert(addr, node);
            resources.insert(resource.clone(), node);
        }
        for block in &module.providers {
            let (module, source, alias) = (config.path.clone(), block.source.clone(), block.alias.clone());
            let addr = ProviderAddr { module, alias, ..ProviderAddr::default_for(source) };
            let node = self.declare(id, Kind::Provider(addr.clone().into(), Some(block)));
            self.providers.insert(addr, node);
        }
        for check in module.checks.values() {
            self.declare(id, Kind::Check(check));
        }
        let done = self.declare(id, Kind::Done);
        let calls = FxHashMap::default();
        self.modules.push(ModuleNodes { config, caller, expand, done, variables, locals, outputs, resources, calls });
        for (name, child) in &config.children {
            let child = self.declare_module(root, child, Some((id, &module.calls[name])), diagnostics);
            self.modules[id].calls.insert(name, child);
        }
        id
    }

    /// A provider with no block has an empty configuration in the root module.
    fn declare_implied_providers(&mut self) {
        for source in self.config().provider_requirements().into_keys() {
            let addr = ProviderAddr::default_for(source);
            if !self.providers.contains_key(&addr) {
                let node = self.declare(ROOT, Kind::Provider(addr.clone().into(), None));
                self.providers.insert(addr, node);
            }
        }
    }

    fn attach_imports(&mut self) {
        for import in &self.config().module.imports {
            let node = self.resources.get(&import.to.config()).map(|&id| &mut self.nodes[id].kind);
            if let Some(Kind::Resource(resource)) = node {
                resource.imports.push(import);
            }
        }
    }

    fn cycle_error(&self, cycle: &[NodeId], sources: &Sources) -> Diagnostic {
        let hops = cycle.iter().zip(cycle.iter().cycle().skip(1));
        let hops: Vec<(NodeId, &Link)> =
            hops.filter_map(|(&from, &to)| Some((from, self.nodes[from].links.iter().find(|l| l.to == to)?))).collect();
        let mut detail = String::from("Each of these needs the next, so none can go first:\n");
        for (from, link) in &hops {
            let verb = match link.kind {
                LinkKind::Reference => "refers to",
                LinkKind::DependsOn => "depends on",
                LinkKind::Provider => "is managed by",
                LinkKind::Import => "is imported with",
                LinkKind::Structure => "waits for",
            };
            detail += &format!("\n  {} {verb} {}", self.name(*from), self.name(link.to));
            if !link.span.is_nowhere() {
                detail += &format!(" ({})", sources.locate(link.span));
            }
        }
        let names: Vec<String> = cycle.iter().map(|&id| self.name(id)).collect();
        let span = hops.iter().map(|(_, link)| link.span).find(|span| !span.is_nowhere()).unwrap_or_default();
        Diagnostic::error(format!("Cycle: {}", names.join(", ")), detail).at(span)
    }
}

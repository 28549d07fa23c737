//! Builds the graph: first a node for every block, then the links between them.

use rustc_hash::FxHashMap;
use terrane_config::address::{ConfigResource, Key, ProviderAddr};
use terrane_config::{Condition, Config, ModuleCall, Repetition, ResourceBlock, When};
use terrane_lang::{ProviderFunction, References};
use terrane_syntax::{Body, Diagnostic, Diagnostics, Expr, Sources, Span, Traversal};

use super::{
    Allowed, AttributeReference, Dependencies, Graph, Kind, Link, LinkKind, ModuleId, ModuleNodes, Node, NodeId, ROOT,
    Referent, ResourceNode,
};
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
        };
        graph.declare_module(config, config, None, diagnostics);
        graph.declare_implied_providers();
        graph.attach_imports();
        for id in 0..graph.nodes.len() {
            let (links, attributes, functions) = Default::default();
            let mut linker = Linker { graph: &graph, id, links, attributes, functions, diagnostics };
            linker.link();
            let Linker { mut links, attributes, functions, .. } = linker;
            graph.provider_functions.extend(functions);
            links.sort_by_key(|link| (link.to, link.kind));
            links.dedup_by(|link, kept| link.to == kept.to && merge(link, kept));
            graph.nodes[id].links = links;
            graph.attribute_references.extend(attributes);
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
            let node = self.declare(id, Kind::Provider(addr.clone(), Some(block)));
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
                let node = self.declare(ROOT, Kind::Provider(addr.clone(), None));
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

/// Folds a link into another to the same node.
fn merge(link: &mut Link, kept: &mut Link) -> bool {
    if link.keys.is_empty() || kept.keys.is_empty() {
        kept.keys.clear();
    } else {
        kept.keys.append(&mut link.keys);
    }
    true
}

/// Finds one node's links.
struct Linker<'a, 'c> {
    graph: &'a Graph<'c>,
    id: NodeId,
    links: Vec<Link>,
    attributes: Vec<AttributeReference>,
    functions: Vec<(ModuleId, ProviderFunction)>,
    diagnostics: &'a mut Diagnostics,
}

/// Where an expression stands.
#[derive(Clone, Copy)]
struct Place<'c> {
    module: ModuleId,
    allowed: Allowed<'c>,
}

impl Place<'_> {
    fn plain(module: ModuleId) -> Self {
        Self { module, allowed: Allowed::default() }
    }

    fn within(module: ModuleId, repetition: &Repetition) -> Self {
        Self { module, allowed: Allowed::within(repetition) }
    }
}

impl<'c> Linker<'_, 'c> {
    fn link(&mut self) {
        let graph = self.graph;
        let node = &graph.nodes[self.id];
        let (module, here) = (&graph.modules[node.module], Place::plain(node.module));
        if self.id != module.expand {
            self.structure(module.expand);
        }
        match &node.kind {
            Kind::Expand => {
                let Some((parent, call)) = module.caller else { return };
                self.structure(graph.modules[parent].expand);
                self.exprs(Place::plain(parent), call.repetition.expr());
                self.depends_on(Place::plain(parent), &call.depends_on);
            }
            Kind::Variable(variable) => {
                let Some((parent, call)) = module.caller else { return };
                let argument = call.arguments.get(&variable.name).map(|argument| &argument.expr);
                self.exprs(Place::within(parent, &call.repetition), argument);
            }
            Kind::Validation(variable) => {
                self.structure(self.id - 1);
                self.conditions(here, &variable.validations);
            }
            Kind::Local(local) => self.exprs(here, [&local.expr]),
            Kind::Output(output) => {
                self.exprs(here, [&output.value]);
                self.conditions(here, &output.preconditions);
                self.depends_on(here, &output.depends_on);
            }
            Kind::Resource(resource) => self.resource(node.module, resource),
            Kind::Provider(_, None) => {}
            Kind::Provider(_, Some(block)) => {
                self.exprs(here, &block.for_each);
                let allowed = Allowed { each: block.for_each.is_some(), ..Allowed::default() };
                self.bodies(Place { allowed, ..here }, [&block.body]);
            }
            Kind::Check(check) => {
                check.data.iter().for_each(|data| self.structure(module.resources[data]));
                let allowed = Allowed { check: Some(&check.name), ..Allowed::default() };
                self.conditions(Place { allowed, ..here }, &check.asserts);
            }
            Kind::Done => {
                let waited_for = |&id: &NodeId| match &graph.nodes[id].kind {
                    Kind::Provider(..) | Kind::Check(_) => false,
                    Kind::Resource(resource) => resource.block.check.is_none(),
                    _ => true,
                };
                (module.expand..module.done).filter(waited_for).for_each(|id| self.structure(id));
                module.calls.values().for_each(|&child| self.structure(graph.modules[child].done));
            }
        }
    }

    fn resource(&mut self, module: ModuleId, resource: &ResourceNode<'c>) {
        let block: &'c ResourceBlock = resource.block;
        let inside = Place::within(module, &block.repetition);
        let with_self =
            Place { module, allowed: Allowed { itself: true, check: block.check.as_deref(), ..inside.allowed } };
        if let Some(&to) = self.graph.providers.get(&resource.provider) {
            self.links.push(Link::new(to, LinkKind::Provider, block.provider.span));
        }
        self.exprs(Place::plain(module), block.repetition.expr());
        self.depends_on(Place::plain(module), &block.depends_on);
        self.bodies(inside, [&block.body]);
        self.conditions(inside, &block.lifecycle.preconditions);
        self.conditions(with_self, &block.lifecycle.postconditions);
        self.bodies(with_self, &block.connection);
        // Those that run on destroy may refer to nothing but the object itself.
        for provisioner in block.provisioners.iter().filter(|provisioner| provisioner.when == When::Create) {
            self.bodies(with_self, provisioner.connection.iter().chain([&provisioner.body]));
        }
        for trigger in &block.lifecycle.replace_triggered_by {
            self.exprs(inside, trigger.key.iter().chain(&trigger.steps));
            match self.graph.modules[module].resources.get(&trigger.resource) {
                Some(&to) => self.links.push(Link::new(to, LinkKind::Reference, trigger.span)),
                None => {
                    let detail = format!("This module has no resource {}.", trigger.resource);
                    self.diagnostics.error(trigger.span, "Reference to undeclared resource", detail);
                }
            }
        }
        if let Some(key) = &resource.provider_key {
            let mut outward = std::iter::successors(Some(module), |&id| Some(self.graph.modules[id].caller?.0));
            let holder = outward.find(|&id| self.graph.modules[id].config.path == key.module).unwrap_or(module);
            let call = key.call.as_ref().map(|name| &self.graph.modules[holder].config.module.calls[name]);
            self.exprs(call.map_or(inside, |call| Place::within(holder, &call.repetition)), [key.expr]);
        }
        let first_of_imports = self.links.len();
        for import in &resource.imports {
            self.exprs(Place::plain(ROOT), &import.for_each);
            let allowed = Allowed { each: import.for_each.is_some(), ..Allowed::default() };
            self.exprs(
                Place { module: ROOT, allowed },
                import.id.iter().chain(&import.identity).chain(import.to.keys()),
            );
        }
        self.links[first_of_imports..].iter_mut().for_each(|link| link.kind = LinkKind::Import);
    }

    fn structure(&mut self, to: NodeId) {
        self.links.push(Link::new(to, LinkKind::Structure, Span::default()));
    }

    fn exprs<'e>(&mut self, place: Place<'c>, exprs: impl IntoIterator<Item = &'e Expr>) {
        exprs.into_iter().for_each(|expr| self.references(place, References::of_expr(expr)));
    }

    fn bodies<'b>(&mut self, place: Place<'c>, bodies: impl IntoIterator<Item = &'b Body>) {
        bodies.into_iter().for_each(|body| self.references(place, References::of_body(body)));
    }

    fn references(&mut self, place: Place<'c>, found: References) {
        for traversal in &found.traversals {
            let before = (self.diagnostics.len(), self.attributes.len());
            self.refer(place, traversal, LinkKind::Reference);
            // Published modules have mistakes there, which the peers report only once the block has an element.
            if found.in_dynamic_content(traversal.span) {
                self.diagnostics.truncate(before.0);
                self.attributes.truncate(before.1);
            }
        }
        self.functions.extend(found.functions.into_iter().map(|function| (place.module, function)));
    }

    fn conditions(&mut self, place: Place<'c>, conditions: &[Condition]) {
        self.exprs(place, conditions.iter().flat_map(|rule| [&rule.condition, &rule.error_message]));
    }

    fn depends_on(&mut self, place: Place<'c>, traversals: &[Traversal]) {
        traversals.iter().for_each(|traversal| self.refer(place, traversal, LinkKind::DependsOn));
    }

    fn refer(&mut self, place: Place<'c>, traversal: &Traversal, kind: LinkKind) {
        let graph = self.graph;
        let found = graph.modules[place.module].checked_referent(&graph.modules, traversal, place.allowed);
        let Some((referent, used)) = self.diagnostics.ok(found) else { return };
        let to = match referent {
            // Validations may look at each other's variables. Everything else gets only a value that has passed.
            Referent::Variable(id) if matches!(graph.nodes[self.id].kind, Kind::Validation(_)) => id,
            Referent::Variable(id) => id + usize::from(matches!(graph.nodes[id + 1].kind, Kind::Validation(_))),
            Referent::Local(id) => id,
            Referent::Output(_, _, id) => {
                self.warn_if_deprecated(id, traversal);
                id
            }
            Referent::Call(child) => graph.modules[child].done,
            Referent::Resource(id) => {
                self.resource_reference(id, traversal, used, kind);
                id
            }
            Referent::Other(_) => return,
        };
        if to != self.id || !matches!(referent, Referent::Resource(_)) {
            let key = traversal.steps.get(used).and_then(|step| Key::from_step(&step.kind));
            self.links.push(Link { keys: key.into_iter().collect(), ..Link::new(to, kind, traversal.span) });
        } else if !place.allowed.itself && kind == LinkKind::Reference {
            let detail = format!("The arguments of {} cannot refer to that same resource.", graph.name(to));
            self.diagnostics.error(traversal.span, "Self-referential block", detail);
        }
    }

    fn resource_reference(&mut self, resource: NodeId, traversal: &Traversal, used: usize, kind: LinkKind) {
        let used = used + usize::from(traversal.steps.len() > used && traversal.attr(used).is_none());
        if traversal.steps.len() == used {
            return;
        }
        if kind == LinkKind::DependsOn {
            let detail = "depends_on takes whole resources, not their attributes.";
            self.diagnostics.error(traversal.span, "Invalid depends_on reference", detail);
        } else {
            self.attributes.push(AttributeReference { resource, traversal: traversal.clone(), used });
        }
    }

    fn warn_if_deprecated(&mut self, output: NodeId, traversal: &Traversal) {
        let passes_it_on = matches!(self.graph.nodes[self.id].kind, Kind::Output(own) if own.deprecated.is_some());
        if let Kind::Output(output) = self.graph.nodes[output].kind
            && let Some(message) = output
                .deprecated
                .as_ref()
                .filter(|_| !passes_it_on && !self.graph.hides_deprecations(self.graph.nodes[self.id].module))
        {
            let detail = format!("The output {:?} is deprecated: {message}", output.name);
            self.diagnostics.warning(traversal.span, "Value derived from a deprecated source", detail);
        }
    }
}

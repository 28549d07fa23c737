//! Planning: a walk in which each resource instance is refreshed and given its planned value.

mod assemble;
mod data;
pub(crate) mod destroy;
mod generated;
mod import;
mod managed;
mod orphans;
mod refresh;
mod triggers;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use rustc_hash::{FxHashMap, FxHashSet};
use terrane_config::address::{ConfigResource, InstanceAddr, Key, Mode};
use terrane_plan::{Action, Change, PlanMode};
use terrane_state::{Object, Record, State};
use terrane_syntax::{Diagnostics, Severity};
use terrane_value::Value;

use crate::graph::{Kind, NodeId, ROOT, Selection};
use crate::moves::{self, Moves, Removals};
use crate::subject::Subject;
use crate::walk::{Each, Instances, ModuleInstance, OnUnknown, Phase, Scope, Walk, all};
use crate::{Engine, Halt, Outcome, PlanOptions, Planned};
pub(crate) use assemble::stored_output;
use destroy::Doomed;
use import::Imports;
pub(crate) use triggers::Triggers;

impl Engine<'_> {
    /// Validates too.
    pub async fn plan(&self, state: &State, options: &PlanOptions) -> Planned<'_> {
        if options.earlier.is_empty() {
            self.triggers.reset();
            self.written.take();
        }
        loop {
            let mut planner = Planner::new(self, state, options);
            let completed = planner.run().await;
            if !planner.walk.has_errors() || planner.walk.interrupted() || !self.providers.refresh_schemas().await {
                return planner.assemble(&completed);
            }
        }
    }
}

struct Planner<'e, 'o> {
    walk: Walk<'e>,
    options: &'o PlanOptions,
    timestamp: DateTime<Utc>,
    /// As the last run left it, but with the moves made.
    before: State,
    /// The addresses in `before`, by their block. `None` has those whose block is gone.
    stored: FxHashMap<Option<NodeId>, Vec<InstanceAddr>>,
    state: RefCell<State>,
    moves: Moves,
    removals: Removals<'e>,
    selection: Selection,
    /// What a destroy plan deletes.
    doomed: Option<Doomed>,
    /// The object that the `import` command asks for, and its id.
    command: Option<(&'o InstanceAddr, &'o str)>,
    changes: RefCell<Vec<Change>>,
    drift: RefCell<Vec<Change>>,
    reads: RefCell<refresh::Reads>,
    /// The instances of each block that has been visited.
    declared: RefCell<FxHashMap<NodeId, Rc<Instances>>>,
}

impl<'e, 'o> Planner<'e, 'o> {
    fn new(engine: &'e Engine<'e>, state: &State, options: &'o PlanOptions) -> Self {
        let (graph, timestamp) = (&engine.graph, Utc::now());
        let mut walk = Walk::new(engine, Phase::Plan, options.inputs.clone(), Some(timestamp));
        (walk.recover, walk.create_first) = (options.recover, graph.create_first(&options.targets, &options.excludes));
        (walk.on_unknown, walk.conditions) = match options.mode {
            PlanMode::Destroy => (OnUnknown::Proceed, None),
            PlanMode::RefreshOnly => (OnUnknown::Proceed, Some(Severity::Warning)),
            PlanMode::Normal if options.allow_deferral => {
                (OnUnknown::Defer { earlier: options.earlier.causes.clone() }, Some(Severity::Error))
            }
            PlanMode::Normal => (OnUnknown::Fail, Some(Severity::Error)),
        };
        let (mut before, mut problems) = (state.clone(), Diagnostics::new());
        let moves = moves::apply(graph.config(), &engine.setup.sources, &mut before, &mut problems);
        let removals = Removals::new(graph.config(), &mut problems);
        let _ = walk.report(problems);
        rename_dependencies(&mut before, &moves);

        let mut stored: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let addrs: Vec<&InstanceAddr> = before.instances().keys().collect();
        for siblings in addrs.chunk_by(|one, other| (&one.resource, &one.module) == (&other.resource, &other.module)) {
            let node = graph.resources.get(&siblings[0].config()).copied();
            stored.entry(node).or_default().extend(siblings.iter().copied().cloned());
        }
        Self {
            selection: Selection::new(graph, &options.targets, &options.excludes, []),
            state: RefCell::new(before.clone()),
            walk,
            options,
            timestamp,
            before,
            stored,
            moves,
            removals,
            doomed: None,
            command: None,
            // Room that stays unused is never touched, whereas growing copies large elements.
            changes: RefCell::new(Vec::with_capacity(state.instances().len().max(1024))),
            drift: RefCell::default(),
            reads: RefCell::default(),
            declared: RefCell::default(),
        }
    }

    /// Gives which nodes were completed.
    async fn run(&mut self) -> Vec<bool> {
        let nothing = vec![false; self.walk.graph.nodes.len()];
        if self.walk.prepare(&self.before).await.is_err() || self.walk.has_errors() {
            return nothing;
        }
        if self.walk.root_variables().is_err() {
            return nothing;
        }
        let selected = self.select();
        let walk = &self.walk;
        let is_included = |addr: &InstanceAddr| self.selection.names(addr) || self.is_in_scope(addr);
        if walk.report(self.moves.check_included(is_included)).is_err() {
            return nothing;
        }
        let completed = walk.traverse(&selected, async |id| self.resource(id).await).await;
        walk.renewing(async {
            let _ = self.leftovers(&selected).await;
            let _ = self.imports_without_blocks().await;
            self.confirm_vanished().await;
        })
        .await;
        walk.close_ephemerals().await;
        self.check_move_sources();
        if !walk.interrupted() && self.options.earlier.is_empty() && self.command.is_none() {
            let _ = walk.report(walk.engine.validate_rest(walk).await);
        }
        completed
    }

    /// The nodes to visit: those that the flags leave in, less the provider configurations that nothing needs.
    fn select(&mut self) -> Vec<bool> {
        let (graph, options) = (self.walk.graph, self.options);
        if options.mode == PlanMode::Destroy {
            self.doomed = Some(Doomed::new(graph, &self.before, &options.targets, &options.excludes));
        }
        let mut wanted = FxHashSet::default();
        for (node, addrs) in self.stored.iter().filter(|(node, _)| node.is_none() || self.doomed.is_some()) {
            let managed = addrs.iter().filter(|addr| addr.resource.mode == Mode::Managed && self.is_in_scope(addr));
            let providers = managed.filter_map(|addr| Some(self.stored_provider(*node, self.before.instance(addr)?)));
            wanted.extend(providers.filter_map(|provider| graph.providers.get(&provider.with_key(Key::None)).copied()));
        }
        wanted.extend(self.providers_of_generated());
        if options.mode == PlanMode::Destroy {
            // Nothing else bears on a delete, so nothing else can stand in its way.
            let inputs = graph.modules[ROOT].expand..graph.modules[ROOT].done;
            let inputs = inputs.filter(|&id| matches!(graph.nodes[id].kind, Kind::Variable(_) | Kind::Validation(_)));
            return graph.needs.reach(wanted.into_iter().chain(inputs));
        }
        self.selection = Selection::new(graph, &options.targets, &options.excludes, wanted.iter().copied());
        let nodes = &self.selection.nodes;
        let is_needed = |id: NodeId| match graph.nodes[id].kind {
            Kind::Provider(..) => wanted.contains(&id) || graph.users.successors(id).iter().any(|&user| nodes[user]),
            _ => true,
        };
        (0..nodes.len()).map(|id| nodes[id] && is_needed(id)).collect()
    }

    /// Whether the plan deals with this address.
    fn is_in_scope(&self, addr: &InstanceAddr) -> bool {
        if let Some(doomed) = &self.doomed {
            return doomed.contains(addr);
        }
        if !self.selection.is_partial() {
            return true;
        }
        let block = addr.config();
        match self.walk.graph.resources.get(&block) {
            Some(&node) => self.selection.nodes[node] && self.selection.includes(&block, addr),
            None => self.selection.names(addr),
        }
    }

    async fn resource(&self, id: NodeId) -> Outcome {
        let walk = &self.walk;
        let node = walk.graph.resource(id).ok_or(Halt::Failed)?;
        let instances = Rc::new(walk.resource_instances(id)?);
        self.declared.borrow_mut().insert(id, instances.clone());
        let imports = self.imports(node, &instances)?;
        let is_settled = self.options.earlier.settled.binary_search(&node.addr).is_ok();
        let configured = walk.gather(id, &instances, async |home, each| {
            let addr = home.instance_addr(&node.addr.resource, each.key());
            let is_left_out = self.doomed.is_none() && !self.is_in_scope(&addr);
            if node.mode() != Mode::Ephemeral && (is_settled || is_left_out) {
                walk.evaluated[id].update(|evaluated| evaluated || is_settled);
                return walk.stored_value(id, &addr, &self.before);
            }
            walk.evaluated[id].update(|evaluated| evaluated || self.options.mode == PlanMode::Normal);
            self.instance(id, home, &each, &imports).await
        });
        let (configured, orphans) = futures::join!(configured, self.orphans(id, &instances));
        if self.options.mode == PlanMode::RefreshOnly && node.mode() == Mode::Managed {
            walk.drop_missing(id, &instances, self.command.is_some());
        }
        all([configured, orphans])
    }

    async fn instance(&self, id: NodeId, home: &Rc<ModuleInstance>, each: &Each, imports: &Imports) -> Outcome<Value> {
        let scope = self.walk.scope(home, each);
        match self.walk.graph.resource(id).map(|node| node.mode()) {
            Some(Mode::Managed) => self.managed(id, scope, imports).await,
            Some(Mode::Data) => Box::pin(self.data(id, scope)).await,
            _ => Box::pin(self.ephemeral(id, scope)).await,
        }
    }

    async fn ephemeral(&self, id: NodeId, scope: Scope<'_>) -> Outcome<Value> {
        let subject = Subject::configured(id, scope)?;
        if self.options.mode == PlanMode::Normal {
            let (addr, provider) = (subject.addr.clone(), (*subject.connection.addr).clone());
            self.add_change(Change::new(addr, provider, Action::Open, Value::NULL, Value::NULL), Some(id), None);
        }
        self.walk.open(id, scope).await
    }

    fn record(&self, record: Record) {
        self.state.borrow_mut().apply(&record);
    }

    /// `home` is the instance of the module that holds the block, where both still exist.
    fn add_change(&self, mut change: Change, node: Option<NodeId>, home: Option<&ModuleInstance>) {
        change.previous_addr = self.moves.previous(&change.addr).cloned();
        if let Some(id) = node.filter(|_| change.addr.resource.mode == Mode::Managed && change.deposed.is_none()) {
            if change.action != Action::NoOp {
                self.walk.changing[id].set(true);
                home.inspect(|home| _ = home.changed.borrow_mut().insert(id));
            }
            self.walk.engine.triggers.note(id, &change);
        }
        self.changes.borrow_mut().push(change);
    }

    fn check_move_sources(&self) {
        let (walk, declared) = (&self.walk, self.declared.take());
        if self.options.mode == PlanMode::Destroy || walk.has_errors() {
            return;
        }
        let modules: FxHashMap<_, _> =
            walk.graph.modules.iter().enumerate().map(|(id, m)| (&m.config.path, id)).collect();
        let module_instances = |path: &_| {
            let instances = modules.get(path).map(|&module| walk.instances(module)).unwrap_or_default();
            instances.iter().map(|instance| instance.addr.clone()).collect()
        };
        let is_declared = |addr: &InstanceAddr| {
            let instances = walk.graph.resources.get(&addr.config()).and_then(|id| declared.get(id));
            instances.is_some_and(|instances| instances.find(addr).is_some())
        };
        let _ = walk.report(self.moves.check_sources(walk.graph.config(), module_instances, is_declared));
    }
}

/// Objects depend on blocks by name, so those that depended on a moved one must also depend on its new block.
fn rename_dependencies(state: &mut State, moves: &Moves) {
    let mut renamed: FxHashMap<ConfigResource, FxHashSet<ConfigResource>> = FxHashMap::default();
    for (new, old) in moves.iter().map(|(new, old)| (new.config(), old.config())).filter(|(new, old)| new != old) {
        renamed.entry(old).or_default().insert(new);
    }
    if renamed.is_empty() {
        return;
    }
    for (addr, instance) in state.clone().instances() {
        for (deposed, object) in instance.objects() {
            let added = object.dependencies.iter().filter_map(|old| renamed.get(old)).flatten();
            if added.clone().next().is_some() {
                let object =
                    Arc::new(Object { dependencies: union(&object.dependencies, added), ..(**object).clone() });
                let (addr, provider, deposed) = (addr.clone(), instance.provider.clone(), deposed.cloned());
                state.apply(&Record::Put { addr, provider, deposed, object });
            }
        }
    }
}

pub(crate) fn union<'a>(
    one: &'a [ConfigResource],
    other: impl IntoIterator<Item = &'a ConfigResource>,
) -> Arc<[ConfigResource]> {
    one.iter().chain(other).collect::<BTreeSet<_>>().into_iter().cloned().collect()
}

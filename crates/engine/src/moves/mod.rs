//! Changes of address: `moved` blocks, the moves that `count` implies, and `removed` blocks.
//!
//! Moves rewrite the state before anything is planned, so the rest of the engine sees only new addresses.

mod index;
mod layout;
mod removed;
mod route;
mod sequence;
mod statement;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

pub use removed::Removals;
use rustc_hash::{FxHashMap, FxHashSet};
use terrane_config::Config;
use terrane_config::address::{InstanceAddr, ModuleAddr, ModulePath};
use terrane_state::State;
use terrane_syntax::{Diagnostic, Diagnostics, Sources};

use self::layout::Layout;
use self::route::{Part, Route};
use self::statement::Statement;

#[derive(Default)]
pub struct Moves {
    written: Vec<Statement>,
    /// By new address.
    previous: BTreeMap<InstanceAddr, InstanceAddr>,
}

/// Gives the state's instances their new addresses. If the moves contradict each other, nothing moves.
pub fn apply(config: &Config, sources: &Sources, state: &mut State, problems: &mut Diagnostics) -> Moves {
    let moves = Moves::new(config, sources, &state.instances().keys().collect::<Vec<_>>(), problems);
    // All leave before any arrives, since one may take the place of another.
    let moving: Vec<_> = moves.iter().filter_map(|(new, old)| Some((new.clone(), state.remove(old)?))).collect();
    moving.into_iter().for_each(|(addr, instance)| _ = state.insert(addr, instance));
    moves
}

impl Moves {
    fn new(config: &Config, sources: &Sources, instances: &[&InstanceAddr], problems: &mut Diagnostics) -> Moves {
        let mut statements = statement::written(config);
        let written = statements.len();
        statements.extend(statement::implied(config, &statements, instances.iter().copied()));
        let Some(sequence) = problems.ok(sequence::sequence(&statements, sources)).filter(|all| !all.is_empty()) else {
            return Moves::default();
        };
        let mut layout = Layout::new(instances.iter().copied());
        sequence.into_iter().for_each(|statement| layout.carry_out(statement, problems));
        statements.truncate(written);
        Moves { written: statements, previous: layout.into_moved() }
    }

    /// Where the last run left this instance. If the types differ, its provider still has to convert the object.
    pub fn previous(&self, addr: &InstanceAddr) -> Option<&InstanceAddr> {
        self.previous.get(addr)
    }

    /// Each moved instance's new and old address.
    pub fn iter(&self) -> impl Iterator<Item = (&InstanceAddr, &InstanceAddr)> {
        self.previous.iter()
    }

    /// Every move is saved with the state, so a plan under `-target` or `-exclude` must show both of its ends.
    pub fn check_included(&self, is_included: impl Fn(&InstanceAddr) -> bool) -> Diagnostics {
        let ends = self.iter().flat_map(|(new, old)| [new, old]);
        let left_out: BTreeSet<_> = ends.filter(|addr| !is_included(addr)).map(InstanceAddr::resource_addr).collect();
        if left_out.is_empty() {
            return Diagnostics::new();
        }
        let list: String = left_out.iter().map(|addr| format!("\n  {addr}")).collect();
        let detail = format!(
            "Some instances have moved, and a plan can't leave their old or new addresses out. Add a -target for each \
             of these, or take away its -exclude:{list}"
        );
        Diagnostic::error("Moved resource instances excluded by targeting", detail).into()
    }

    /// Refuses a move away from something that is still declared, which would be created again in its place.
    pub fn check_sources(
        &self,
        config: &Config,
        module_instances: impl Fn(&ModulePath) -> Vec<ModuleAddr>,
        is_declared: impl Fn(&InstanceAddr) -> bool,
    ) -> Diagnostics {
        let mut instances_of = FxHashMap::<ModulePath, FxHashSet<ModuleAddr>>::default();
        let mut still_declared = |route: &Route| {
            let module = route.module();
            let path = module.path();
            let Some(at) = config.descendant(&path) else { return false };
            let instances =
                instances_of.entry(path).or_insert_with_key(|path| module_instances(path).into_iter().collect());
            (module.is_root() || instances.contains(&module))
                && match route.last() {
                    Some(Part::Call(call)) => at.module.calls.contains_key(call),
                    Some(Part::Resource(resource)) => at.module.resources.contains_key(resource),
                    _ => route.instance().is_none_or(|instance| is_declared(&instance)),
                }
        };

        let mut problems = Diagnostics::new();
        for statement in &self.written {
            let path = &statement.module;
            let modules = if path.is_root() { vec![ModuleAddr::default()] } else { module_instances(path) };
            let mut ends = modules.iter().map(|module| statement.within(&Route::of_module(module)));
            if let Some([from, to]) = ends.find(|[from, _]| still_declared(from)) {
                let detail = format!("This moves {from} away, but it is still declared. Declare it as {to} instead.");
                problems.error(statement.span, "Moved object still exists", detail);
            }
        }
        problems
    }
}

//! Evaluates, plans, orders, applies and recovers.
//!
//! One `graph` of the configuration serves every phase. A `walk` evaluates it, and a phase (`validate`, `plan`,
//! `apply` or `console`) only supplies the values of resource instances. Every call about an object goes through a
//! `subject`.

mod apply;
mod conform;
mod console;
mod dag;
mod generate;
mod graph;
mod moves;
mod options;
mod order;
mod plan;
mod providers;
pub mod rules;
mod slots;
mod subject;
mod validate;
mod walk;

use std::cell::RefCell;

use rustc_hash::FxHashSet;
use terrane_config::Config;
use terrane_syntax::Diagnostics;

pub use console::Console;
use graph::{Graph, NodeId};
pub use options::{Applied, Input, Inputs, PlanOptions, Planned, Setup, Substitutes};
use plan::Triggers;
use providers::Providers;
use walk::Promises;

/// Runs one configuration. Its providers stay up from one call to the next, and end when it is dropped.
pub struct Engine<'c> {
    setup: Setup,
    graph: Graph<'c>,
    /// What building the graph found. With errors here, nothing runs.
    static_problems: Diagnostics,
    providers: Providers,
    triggers: Triggers,
    promises: Promises,
    /// The blocks with an object that has been written in any round so far.
    written: RefCell<FxHashSet<NodeId>>,
}

impl<'c> Engine<'c> {
    pub fn new(config: &'c Config, setup: Setup) -> Self {
        let mut static_problems = Diagnostics::new();
        let graph = Graph::new(config, &setup.sources, &mut static_problems);
        let (providers, triggers) = (Providers::new(&setup), Triggers::new(&graph));
        Self {
            setup,
            graph,
            static_problems,
            providers,
            triggers,
            promises: Promises::default(),
            written: RefCell::default(),
        }
    }
}

/// Why a piece of work went no further. What depends on it does not start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Halt {
    /// It is left to a later round.
    Deferred,
    /// The cause has been reported already.
    Failed,
}

type Outcome<T = ()> = Result<T, Halt>;

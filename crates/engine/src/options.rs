//! What a caller gives the engine, and what it gets back.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use futures::future::LocalBoxFuture;
use terrane_config::address::{InstanceAddr, ModuleAddr, ProviderAddr, Target};
use terrane_plan::{Deferred, Observer, Plan, PlanMode, Silent, Tally, Unfinished};
use terrane_provider::{Launcher, Provider, Provisioner};
use terrane_state::State;
use terrane_syntax::{Diagnostics, Name, Sources, Span};
use terrane_value::Value;
use tokio_util::sync::CancellationToken;

use crate::Console;
use crate::rules::Settings;

/// The engine's surroundings.
pub struct Setup {
    pub sources: Sources,
    pub launcher: Arc<dyn Launcher>,
    /// By type name, such as `local-exec`.
    pub provisioners: BTreeMap<Name, Arc<dyn Provisioner>>,
    pub settings: Arc<Settings>,
    pub observer: Arc<dyn Observer>,
    /// Once cancelled, nothing new starts, and running calls finish and are recorded.
    pub interrupt: CancellationToken,
    /// A hard limit on the provider calls and provisioners in flight.
    pub parallelism: Option<usize>,
    pub workspace: String,
    /// What `path.cwd` gives.
    pub original_dir: PathBuf,
    pub substitutes: Option<Arc<dyn Substitutes>>,
    /// Waits for a provider's function, in the middle of an evaluation that is synchronous. It has to serve the
    /// launcher's connections meanwhile.
    pub block_on: BlockOn,
}

pub type BlockOn = Box<dyn Fn(LocalBoxFuture<'_, ()>)>;

impl Setup {
    pub fn new(sources: Sources, launcher: Arc<dyn Launcher>, block_on: BlockOn) -> Self {
        Self {
            sources,
            launcher,
            provisioners: BTreeMap::new(),
            settings: Arc::default(),
            observer: Arc::new(Silent),
            interrupt: CancellationToken::new(),
            parallelism: None,
            workspace: "default".into(),
            original_dir: PathBuf::from("."),
            substitutes: None,
            block_on,
        }
    }
}

/// A test's mocks and overrides.
pub trait Substitutes {
    /// Stands in for a provider configuration, whose block is then not evaluated.
    fn provider(&self, addr: &ProviderAddr) -> Option<Arc<dyn Provider>>;

    /// Answers every call about one instance.
    fn resource(&self, addr: &InstanceAddr) -> Option<Arc<dyn Provider>>;

    /// The outputs, as an object, of a module instance whose contents are then left out.
    fn module(&self, addr: &ModuleAddr) -> Option<Value>;
}

/// The values given for root variables. The engine converts them, applies defaults and reports missing ones.
pub type Inputs = BTreeMap<Name, Input>;

#[derive(Clone, Debug)]
pub struct Input {
    pub value: Value,
    /// Where a file gave it; nowhere otherwise.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct PlanOptions {
    pub mode: PlanMode,
    pub inputs: Inputs,
    pub targets: Vec<Target>,
    pub excludes: Vec<Target>,
    pub replace: Vec<InstanceAddr>,
    /// Objects to take as deleted if reading them fails.
    pub gone: Vec<InstanceAddr>,
    pub refresh: bool,
    pub recover: bool,
    /// Leave to a later round what cannot be planned yet, where otherwise that is an error.
    pub allow_deferral: bool,
    /// What the round before this one left. Only that is planned.
    pub earlier: Deferred,
    /// Write configuration for imports that have none, into `Change::generated_config`.
    pub generate_config: bool,
}

impl Default for PlanOptions {
    fn default() -> Self {
        Self {
            mode: PlanMode::Normal,
            inputs: Inputs::new(),
            targets: Vec::new(),
            excludes: Vec::new(),
            replace: Vec::new(),
            gone: Vec::new(),
            refresh: true,
            recover: true,
            allow_deferral: false,
            earlier: Deferred::default(),
            generate_config: false,
        }
    }
}

pub struct Planned<'e> {
    /// Partial, and marked as errored, if there are errors.
    pub plan: Plan,
    pub diagnostics: Diagnostics,
    /// Evaluates expressions against the planned values.
    pub console: Option<Console<'e>>,
}

pub struct Applied<'e> {
    /// All of it has gone through the recorder. It is to be saved even if there are errors.
    pub state: State,
    pub tally: Tally,
    pub unfinished: Vec<Unfinished>,
    pub diagnostics: Diagnostics,
    /// Evaluates expressions against the final values.
    pub console: Option<Console<'e>>,
}

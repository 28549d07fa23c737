//! The running providers: started once, configured once, and restarted if they crash.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, Hash, RandomState};
use std::rc::Rc;
use std::sync::Arc;

use futures::future::{join, join_all};
use futures::lock::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use terrane_config::address::{ProviderAddr, ProviderSource};
use terrane_provider::{Launcher, Origin, Problem, Provider, Schemas, has_errors};
use terrane_syntax::Name;
use terrane_value::Value;

use crate::Setup;
use crate::rules::Settings;
use crate::slots::{Gate, Priority, Slot, Window};
use crate::subject::forms_of;

pub(crate) struct Providers {
    launcher: Arc<dyn Launcher>,
    settings: Arc<Settings>,
    parallelism: Option<usize>,
    run_gate: Option<Rc<Gate>>,
    type_gates: RefCell<FxHashMap<Name, Option<Rc<Gate>>>>,
    plugins: RefCell<FxHashMap<ProviderSource, Rc<Plugin>>>,
    connections: RefCell<FxHashMap<ProviderAddr, Rc<Connection>>>,
}

/// A provider's schemas, and an instance for the calls that need no configuration.
pub(crate) struct Plugin {
    pub schemas: Arc<Schemas>,
    pub unconfigured: Rc<Connection>,
    /// Whether a configuration has taken that instance as its own, which saves a start.
    taken: Cell<bool>,
}

/// One instance of a provider, with its configuration.
pub(crate) struct Connection {
    pub addr: Arc<ProviderAddr>,
    pub schemas: Arc<Schemas>,
    /// With its marks. `None` if the instance is not to be configured.
    pub config: Option<Value>,
    pub window: Window,
    launcher: Arc<dyn Launcher>,
    instance: RefCell<Arc<dyn Provider>>,
    restarts: Mutex<u32>,
    /// Hashes of the arguments that the provider has accepted, so that apply need not ask again.
    validated: RefCell<FxHashSet<u64>>,
    hasher: RandomState,
}

impl Providers {
    pub fn new(setup: &Setup) -> Self {
        Self {
            launcher: setup.launcher.clone(),
            settings: setup.settings.clone(),
            parallelism: setup.parallelism,
            run_gate: setup.parallelism.map(Gate::new),
            type_gates: RefCell::default(),
            plugins: RefCell::default(),
            connections: RefCell::default(),
        }
    }

    /// Starts those that are not running yet, side by side.
    pub async fn start(&self, sources: impl IntoIterator<Item = ProviderSource>) -> Vec<Problem> {
        let missing: FxHashSet<_> = sources.into_iter().filter(|source| self.plugin(source).is_none()).collect();
        let started = join_all(missing.into_iter().map(async |source| {
            let text = source.to_string();
            let (schemas, instance) = join(self.launcher.schemas(&text), self.launcher.start(&text)).await;
            let schemas = schemas?;
            let unconfigured = self.connection(ProviderAddr::default_for(source.clone()), &schemas, instance?, None);
            self.plugins.borrow_mut().insert(source, Rc::new(Plugin { schemas, unconfigured, taken: false.into() }));
            Ok(())
        }));
        started.await.into_iter().filter_map(Result::err).collect()
    }

    pub fn plugin(&self, source: &ProviderSource) -> Option<Rc<Plugin>> {
        self.plugins.borrow().get(source).cloned()
    }

    /// Keeps secrets out of the providers' own logs, if anyone is reading those.
    pub fn conceal(&self, secrets: impl FnOnce() -> Vec<Value>) {
        if self.launcher.keeps_logs() {
            self.launcher.conceal(&forms_of(&secrets()));
        }
    }

    /// Replaces cached schemas with the providers' own, and says whether any differed.
    pub async fn refresh_schemas(&self) -> bool {
        let sources: Vec<ProviderSource> = self.plugins.borrow().keys().cloned().collect();
        let mut changed = false;
        for source in sources {
            if matches!(self.launcher.refresh_schemas(&source.to_string()).await, Ok(true)) {
                changed = true;
                self.plugins.borrow_mut().remove(&source);
                self.connections.borrow_mut().retain(|addr, _| addr.source != source);
            }
        }
        changed
    }

    /// An instance with this configuration: the one from an earlier phase if the value is the same, else a new one.
    pub async fn configure(
        &self,
        plugin: &Plugin,
        addr: ProviderAddr,
        config: Value,
    ) -> (Option<Rc<Connection>>, Vec<Problem>) {
        let running = self.connections.borrow().get(&addr).cloned();
        if let Some(running) = running.filter(|running| running.config.as_ref() == Some(&config)) {
            return (Some(running), Vec::new());
        }
        let instance = match plugin.taken.replace(true) {
            false => plugin.unconfigured.instance().await,
            true => self.launcher.start(&addr.source.to_string()).await,
        };
        let instance = match instance {
            Ok(instance) => instance,
            Err(problem) => return (None, vec![problem]),
        };
        let plain = config.unmarked();
        let mut problems = instance.validate_provider(&plain).await;
        if !has_errors(&problems) {
            problems.extend(instance.configure(&plain).await);
        }
        if has_errors(&problems) {
            return (None, problems);
        }
        let connection = self.connection(addr.clone(), &plugin.schemas, instance, Some(config));
        self.connections.borrow_mut().insert(addr, connection.clone());
        (Some(connection), problems)
    }

    pub fn connection(
        &self,
        addr: ProviderAddr,
        schemas: &Arc<Schemas>,
        instance: Arc<dyn Provider>,
        config: Option<Value>,
    ) -> Rc<Connection> {
        Rc::new(Connection {
            window: Window::new(self.parallelism, self.settings.provider_limit(&addr.source.to_string())),
            addr: Arc::new(addr),
            schemas: schemas.clone(),
            config,
            launcher: self.launcher.clone(),
            instance: RefCell::new(instance),
            restarts: Mutex::new(0),
            validated: RefCell::default(),
            hasher: RandomState::new(),
        })
    }

    pub async fn slot(&self, connection: &Connection, type_name: &Name, priority: Priority) -> Slot {
        let limit = || self.settings.type_limit(type_name).map(Gate::new);
        let of_type = self.type_gates.borrow_mut().entry(type_name.clone()).or_insert_with(limit).clone();
        Slot::take([of_type, Some(connection.window.gate()), self.run_gate.clone()], priority).await
    }
}

impl Connection {
    /// The instance as it is, alive or not.
    pub fn current(&self) -> Arc<dyn Provider> {
        self.instance.borrow().clone()
    }

    /// A living instance. One that has died is replaced and configured again.
    pub async fn instance(&self) -> Result<Arc<dyn Provider>, Problem> {
        const MOST_RESTARTS: u32 = 20;
        if self.current().is_alive() {
            return Ok(self.current());
        }
        let mut restarts = self.restarts.lock().await;
        if !self.current().is_alive() {
            *restarts += 1;
            if *restarts > MOST_RESTARTS {
                let detail = format!("{} was restarted {MOST_RESTARTS} times, and is left stopped.", self.addr);
                return Err(Problem::error("The provider keeps crashing", detail).with_origin(Origin::NotSent));
            }
            let fresh = self.launcher.start(&self.addr.source.to_string()).await?;
            if let Some(config) = &self.config
                && let Some(problem) = fresh.configure(&config.unmarked()).await.into_iter().find(Problem::is_error)
            {
                return Err(problem.with_origin(Origin::NotSent));
            }
            self.instance.replace(fresh);
        }
        Ok(self.current())
    }

    pub fn fingerprint(&self, arguments: impl Hash) -> u64 {
        self.hasher.hash_one(arguments)
    }

    pub fn has_accepted(&self, fingerprint: u64) -> bool {
        self.validated.borrow().contains(&fingerprint)
    }

    pub fn accepted(&self, fingerprint: u64) {
        self.validated.borrow_mut().insert(fingerprint);
    }
}

//! The `Launcher` for real providers. Finding a package, loading its schemas and its first start each happen once.

use std::collections::HashMap;
use std::future::poll_fn;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Waker};
use std::time::Duration;

use async_trait::async_trait;
use tokio::runtime::Handle;
use tokio::sync::Mutex as AsyncMutex;

use super::cache;
use super::catalog::Catalog;
use super::client::Client;
use super::connection::{Connection, cannot_start};
use super::handshake::Reattached;
use super::lock;
use super::logs::LOGS;
use super::package::{LazyPackage, Package};
use super::process::Roster;
use crate::{Launcher, Origin, Problem, Provider, Schemas};

/// Finds and verifies the package for a provider source. It may block.
pub type Locate = Box<dyn Fn(&str) -> Result<Package, Problem> + Send + Sync>;

pub struct Options {
    pub locate: Locate,
    pub schema_cache: Option<PathBuf>,
    pub reattached: Reattached,
    /// The Terraform version that providers are told, which some compare with a minimum.
    pub engine_version: String,
    /// How long a plugin may take to start, and again to send its schemas.
    pub start_timeout: Duration,
}

impl Options {
    pub fn new(locate: Locate) -> Self {
        Self {
            locate,
            schema_cache: None,
            reattached: Reattached::default(),
            engine_version: "1.11.5".into(),
            start_timeout: Duration::from_secs(60),
        }
    }
}

pub struct Plugins {
    shared: Arc<Shared>,
    built_in: HashMap<String, (Arc<Schemas>, Arc<dyn Provider>)>,
    sources: Mutex<HashMap<String, Arc<Source>>>,
}

struct Shared {
    options: Options,
    roster: Arc<Roster>,
    runtime: Handle,
}

struct Source {
    name: String,
    shared: Arc<Shared>,
    package: LazyPackage,
    loaded: AsyncMutex<Option<Result<Loaded, Problem>>>,
    /// An instance that was started early or for the schema call, and that nobody has taken yet.
    spare: AsyncMutex<Option<Result<Instance, Problem>>>,
    ever_launched: AtomicBool,
}

#[derive(Clone)]
struct Loaded {
    schemas: Arc<Schemas>,
    /// What the cache held, until the provider has been asked in this run.
    cached: Option<Catalog>,
}

struct Instance {
    connection: Connection,
    sent_schemas: bool,
}

impl Plugins {
    /// `runtime` serves the plugins' connections and pipes, whichever runtime calls them.
    pub fn new(runtime: Handle, options: Options) -> Self {
        let shared = Arc::new(Shared { options, roster: Arc::default(), runtime });
        Self { shared, built_in: HashMap::new(), sources: Mutex::default() }
    }

    /// Adds a provider that runs in this process. All of its configurations share the one instance.
    pub fn with_built_in(mut self, source: &str, schemas: Arc<Schemas>, provider: Arc<dyn Provider>) -> Self {
        self.built_in.insert(source.to_owned(), (schemas, provider));
        self
    }

    /// Sees to it that no plugin or socket folder outlasts an exit that runs no destructors.
    pub fn shut_down(&self) {
        self.shared.roster.close();
    }

    fn package(&self, name: &str) -> LazyPackage {
        let (shared, name) = (self.shared.clone(), name.to_owned());
        LazyPackage::new(move || (shared.options.locate)(&name))
    }

    fn source(&self, name: &str) -> Arc<Source> {
        let new = || Source {
            name: name.to_owned(),
            shared: self.shared.clone(),
            package: self.package(name),
            loaded: AsyncMutex::default(),
            spare: AsyncMutex::default(),
            ever_launched: AtomicBool::new(false),
        };
        lock(&self.sources).entry(name.to_owned()).or_insert_with(|| Arc::new(new())).clone()
    }
}

#[async_trait]
impl Launcher for Plugins {
    fn prestart(&self, source: &str) {
        if !self.built_in.contains_key(source) {
            let starting = self.source(source);
            let loading = starting.clone();
            let mut start = Box::pin(async move { starting.prestart().await });
            // The first step starts the process. The runtime may not get to it until the caller has nothing to do.
            if start.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
                self.shared.runtime.spawn(start);
            }
            // Whoever needs the results later gets their failures too.
            self.shared.runtime.spawn(async move { drop(loading.schemas().await) });
        }
    }

    async fn schemas(&self, source: &str) -> Result<Arc<Schemas>, Problem> {
        match self.built_in.get(source) {
            Some((schemas, _)) => Ok(schemas.clone()),
            None => self.source(source).schemas().await,
        }
    }

    async fn refresh_schemas(&self, source: &str) -> Result<bool, Problem> {
        if self.built_in.contains_key(source) { Ok(false) } else { self.source(source).refresh_schemas().await }
    }

    fn keeps_logs(&self) -> bool {
        matches!(*LOGS, Ok(Some(_)))
    }

    fn conceal(&self, secrets: &[String]) {
        LOGS.iter().flatten().for_each(|logs| logs.conceal(secrets));
    }

    async fn start(&self, source: &str) -> Result<Arc<dyn Provider>, Problem> {
        match self.built_in.get(source) {
            Some((_, provider)) => Ok(provider.clone()),
            None => Ok(Arc::new(self.source(source).start().await?)),
        }
    }
}

impl Source {
    async fn prestart(&self) {
        let mut spare = self.spare.lock().await;
        if !self.ever_launched.load(Ordering::Relaxed) {
            *spare = Some(self.launch().await);
        }
    }

    async fn start(&self) -> Result<Client, Problem> {
        let schemas = self.schemas().await?;
        let spare = self.spare.lock().await.take();
        let mut instance = self.or_launch(spare).await?;
        if !instance.sent_schemas && !schemas.capabilities.schema_call_optional {
            self.ask(&mut instance).await?;
        }
        Ok(Client {
            connection: instance.connection,
            schemas,
            engine_version: self.shared.options.engine_version.clone(),
        })
    }

    async fn schemas(&self) -> Result<Arc<Schemas>, Problem> {
        let mut slot = self.loaded.lock().await;
        let loaded = match &*slot {
            Some(loaded) => loaded,
            None => slot.insert(self.load().await),
        };
        loaded.clone().map(|loaded| loaded.schemas)
    }

    async fn load(&self) -> Result<Loaded, Problem> {
        let from_cache = |entry: cache::Entry| {
            let catalog = entry.load()?;
            Some(Loaded { schemas: Arc::new(catalog.to_schemas().ok()?), cached: Some(catalog) })
        };
        // The largest entry takes milliseconds, and handing it to another thread would delay every small provider.
        match self.cache_entry().await?.and_then(from_cache) {
            Some(loaded) => Ok(loaded),
            None => Ok(self.fetch().await?.0),
        }
    }

    async fn refresh_schemas(&self) -> Result<bool, Problem> {
        let mut slot = self.loaded.lock().await;
        let Some(Ok(Loaded { cached: Some(cached), .. })) = slot.clone() else { return Ok(false) };
        let (loaded, fresh) = self.fetch().await?;
        *slot = Some(Ok(loaded));
        Ok(!fresh.says_the_same_as(&cached))
    }

    /// Asks the provider for its schemas, and leaves that instance for the next `start`.
    async fn fetch(&self) -> Result<(Loaded, Catalog), Problem> {
        let mut spare = self.spare.lock().await;
        let mut instance = self.or_launch(spare.take()).await?;
        let catalog = self.ask(&mut instance).await?;
        let schemas =
            catalog.to_schemas().map_err(|error| instance.connection.malformed(format!("its schemas: {error}")))?;
        *spare = Some(Ok(instance));
        if let Some(entry) = self.cache_entry().await? {
            // Without the cache the next run is slower, and no more.
            let _ = entry.store(&catalog);
        }
        Ok((Loaded { schemas: Arc::new(schemas), cached: None }, catalog))
    }

    async fn ask(&self, instance: &mut Instance) -> Result<Catalog, Problem> {
        let patience = self.shared.options.start_timeout;
        let late =
            |_| cannot_start(&self.name, format!("It did not send its schemas within {} s.", patience.as_secs()));
        let catalog = tokio::time::timeout(patience, Catalog::fetch(&instance.connection)).await.map_err(late)?;
        instance.sent_schemas = true;
        // No call about an object has been made, whatever became of this one.
        catalog.map_err(|problem| problem.with_origin(Origin::NotSent))
    }

    async fn or_launch(&self, spare: Option<Result<Instance, Problem>>) -> Result<Instance, Problem> {
        match spare.transpose()? {
            Some(instance) if instance.connection.is_alive() => Ok(instance),
            _ => self.launch().await,
        }
    }

    async fn launch(&self) -> Result<Instance, Problem> {
        self.ever_launched.store(true, Ordering::Relaxed);
        let mut connecting = pin!(self.connect());
        let connection = poll_fn(|context| {
            // Sockets, pipes and tasks belong to the runtime that is current when they are made.
            let _within = self.shared.runtime.enter();
            connecting.as_mut().poll(context)
        });
        Ok(Instance { connection: connection.await?, sent_schemas: false })
    }

    async fn connect(&self) -> Result<Connection, Problem> {
        let Options { reattached, start_timeout, .. } = &self.shared.options;
        if let Some(endpoint) = reattached.endpoint(&self.name) {
            return Connection::reattach(&self.name, endpoint, *start_timeout).await;
        }
        Connection::launch(&self.name, &self.package, *start_timeout, &self.shared.roster).await
    }

    async fn cache_entry(&self) -> Result<Option<cache::Entry>, Problem> {
        let Options { reattached, schema_cache, .. } = &self.shared.options;
        let Some(folder) = schema_cache.as_ref().filter(|_| !reattached.contains(&self.name)) else { return Ok(None) };
        Ok(self.package.get().await?.hash.as_ref().map(|hash| cache::Entry::new(folder, hash)))
    }
}

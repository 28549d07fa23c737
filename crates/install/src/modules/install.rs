//! Installs the modules that a configuration calls.
//!
//! The configuration is loaded with the installer as its locator, which notes the calls that it cannot serve yet. Those
//! are fetched side by side, and the configuration is loaded again: once for each level of remote modules.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use futures::future::join_all;
use terrane_config::{Constraints, Locator, ModuleRequest};
use terrane_syntax::{Diagnostic, Diagnostics, Span};
use tokio::sync::OnceCell;

use super::fetch::{fetch, find_subdir};
use super::manifest::{self, Manifest, Record};
use super::source::{self, Remote};
use super::{Buckets, Source, registry};
use crate::error::{AtPath, Result, invalid};
use crate::files;
use crate::net::Client;

pub struct Installer<'a> {
    packages: Packages<'a>,
    data_dir: &'a Path,
    upgrade: bool,
    /// What was there before this run.
    previous: Manifest,
    manifest: RefCell<Manifest>,
    /// The calls that this run has dealt with.
    settled: RefCell<BTreeSet<String>>,
    wanted: RefCell<BTreeMap<String, Wanted>>,
}

struct Wanted {
    source: Source,
    constraints: Constraints,
    span: Span,
}

impl<'a> Installer<'a> {
    /// A damaged manifest is as good as none: everything is installed again.
    pub fn new(client: &'a Client<'a>, buckets: Buckets<'a>, data_dir: &'a Path, upgrade: bool) -> Self {
        let previous = Manifest::read(data_dir).unwrap_or_default();
        Self {
            packages: Packages::new(client, buckets, data_dir.join("modules")),
            data_dir,
            upgrade,
            manifest: RefCell::new(previous.clone()),
            previous,
            settled: RefCell::default(),
            wanted: RefCell::default(),
        }
    }

    /// Calls `load` until it finds every module, and gives its last result.
    pub async fn install<T>(&self, load: impl Fn(&dyn Locator) -> Result<T, Diagnostics>) -> Result<T, Diagnostics> {
        loop {
            let loaded = load(self);
            let wanted = self.wanted.take();
            if wanted.is_empty() {
                if *self.manifest.borrow() != self.previous {
                    self.save(|_| true)?;
                }
                return loaded;
            }
            // Should this run die halfway, no record may describe a replaced folder as the old module.
            if wanted.keys().any(|key| self.previous.records.contains_key(key)) {
                self.save(|key| !wanted.contains_key(key))?;
            }
            let outcomes = join_all(wanted.iter().map(|(key, wanted)| self.install_one(key, wanted))).await;
            let problems: Diagnostics = outcomes.into_iter().filter_map(Result::err).collect();
            if !self.manifest.borrow().records.is_empty() {
                self.save(|_| true)?;
            }
            problems.into_result(())?;
        }
    }

    fn save(&self, keep: impl Fn(&str) -> bool) -> Result<(), Diagnostic> {
        let mut manifest = self.manifest.borrow().clone();
        manifest.records.retain(|key, _| keep(key));
        let root = Record { key: String::new(), source: String::new(), version: String::new(), dir: ".".into() };
        manifest.records.insert(String::new(), root);
        manifest
            .write(self.data_dir)
            .map_err(|error| error.explain("Failed to update module manifest", "Cannot write it"))
    }

    fn record(&self, record: Record) {
        let is_new = self.settled.borrow_mut().insert(record.key.clone());
        if is_new && (self.upgrade || self.previous.records.get(&record.key) != Some(&record)) {
            self.packages.client.progress.say(&format!("- {} in {}", record.key, record.dir.display()));
        }
        self.manifest.borrow_mut().records.insert(record.key.clone(), record);
    }

    async fn install_one(&self, key: &str, wanted: &Wanted) -> Result<(), Diagnostic> {
        let install = async {
            // The key names a folder that is about to be replaced.
            if key.contains('/') || ["", ".", "..", "modules.json"].contains(&key) {
                return Err(invalid!("its name cannot be that of a folder"));
            }
            let found = self.packages.get(&wanted.source, &wanted.constraints, key).await?;
            let (package, target) = (found.package, self.packages.dir.join(key));
            let dir = files::clean(&target.join(found.subdir));

            files::blocking(move || match package.is_symlink() {
                true => files::link_dir(&package, &target),
                false => files::replace_with(&target, |new| files::copy_tree(&package, new)),
            })
            .await?;
            self.record(Record { key: key.to_owned(), source: wanted.source.to_string(), version: found.version, dir });
            Ok(())
        };
        let lead = || format!("Cannot install the module {key} from {}", wanted.source.shown());
        install.await.map_err(|error: crate::Error| error.explain("Failed to download module", lead()).at(wanted.span))
    }

    /// A downloaded module may call its neighbours, but nothing outside the package that it came in.
    fn check_stays_in_package(&self, request: &ModuleRequest, dir: &Path) -> Result<(), Diagnostic> {
        let modules = files::clean(&self.packages.dir);
        let key = request.parent_dir.strip_prefix(&modules).ok().and_then(|inner| inner.iter().next());
        if key.is_none_or(|key| dir.starts_with(modules.join(key))) {
            return Ok(());
        }
        let detail = "A module that was downloaded can call only folders of its own package. If its source is an \
                      absolute path, make that relative.";
        Err(Diagnostic::error("Local module path escapes module package", detail).at(request.span))
    }
}

impl Locator for Installer<'_> {
    fn locate(&self, request: &ModuleRequest) -> Result<PathBuf, Diagnostic> {
        let source = manifest::source_of(request, self.packages.client.settings.dialect)?;
        let key = manifest::key(request);
        if let Some(dir) = request.local_dir() {
            self.check_stays_in_package(request, &dir)?;
            if !dir.is_dir() {
                let detail = format!("There is no folder {} for the module {key}.", dir.display());
                return Err(Diagnostic::error("Unreadable module directory", detail).at(request.span));
            }
            // As in the peers, `path.module` and the module's own `../` calls start from where a link leads.
            let dir = files::follow_links(&dir);
            self.record(Record { key, source: source.to_string(), version: String::new(), dir: dir.clone() });
            return Ok(dir);
        }
        let is_settled = self.settled.borrow().contains(&key);
        let current = self.manifest.borrow().current(request, &source).map(|record| record.dir.clone());
        if is_settled || (current.is_ok() && !self.upgrade) {
            return current;
        }
        let constraints = request.version.cloned().unwrap_or_default();
        self.wanted.borrow_mut().insert(key, Wanted { source, constraints, span: request.span });
        Err(Diagnostic::error("Module not installed", "It is being downloaded.").at(request.span))
    }
}

/// `init -from-module`: copies a module's folder into `dir`, which must be empty.
pub async fn copy_into(client: &Client<'_>, buckets: Buckets<'_>, source: &str, dir: &Path) -> Result<(), Diagnostics> {
    let copy = async {
        let is_configuration =
            |name: &String| [".tf", ".tf.json", ".tofu", ".tofu.json"].iter().any(|end| name.ends_with(end));
        if files::names_in(dir)?.iter().any(|name| is_configuration(name) || !name.starts_with('.')) {
            return Err(invalid!("the working folder must be empty"));
        }
        let packages = Packages::new(client, buckets, std::env::temp_dir());
        let module = match Source::parse(source, client.settings.dialect) {
            Ok(Source::Local(_)) | Err(_) if Path::new(source).is_dir() => PathBuf::from(source),
            Ok(Source::Local(path)) => return Err(invalid!("there is no folder {path}")),
            source => packages
                .get(&source?, &Constraints::default(), "root")
                .await
                .map(|found| found.package.join(found.subdir))?,
        };
        // Copied aside first, since `dir` may lie inside the module.
        let staging = tempfile::tempdir().at(&std::env::temp_dir())?;
        files::copy_tree(&module, staging.path())?;
        [".git", ".hg", ".terraform"].iter().try_for_each(|name| files::remove(&staging.path().join(name)))?;
        files::copy_tree(staging.path(), dir)
    };
    copy.await.map_err(|error| error.explain("Failed to download module", "Cannot copy the module").into())
}

/// The packages of one run. Each is looked up and downloaded once, however many calls name it.
struct Packages<'a> {
    client: &'a Client<'a>,
    buckets: Buckets<'a>,
    dir: PathBuf,
    resolved: Memo<String, Rc<registry::Resolved>>,
    fetched: Memo<Remote, Rc<(PathBuf, tempfile::TempDir)>>,
}

struct Found {
    package: PathBuf,
    subdir: PathBuf,
    version: String,
}

impl<'a> Packages<'a> {
    fn new(client: &'a Client<'a>, buckets: Buckets<'a>, dir: PathBuf) -> Self {
        Self { client, buckets, dir, resolved: Memo::new(), fetched: Memo::new() }
    }

    async fn get(&self, source: &Source, constraints: &Constraints, key: &str) -> Result<Found> {
        let (remote, subdir, version) = match source {
            Source::Registry(module, subdir) => {
                let resolve = async { registry::resolve(self.client, module, constraints).await.map(Rc::new) };
                let resolved = self.resolved.get(format!("{module} {constraints}"), resolve).await?;
                self.client.progress.say(&format!("Downloading {module} {} for {key}...", resolved.version));
                (resolved.package.clone(), source::join(&resolved.subdir, subdir), resolved.version.to_string())
            }
            Source::Remote(remote, subdir) => {
                let package = Source::Remote(remote.clone(), String::new()).shown();
                self.client.progress.say(&format!("Downloading {package} for {key}..."));
                (remote.clone(), subdir.clone(), String::new())
            }
            Source::Local(path) => return Err(invalid!("{path} is not a package")),
        };
        let download = async {
            let staging = files::staging_for(&self.dir.join(key))?;
            Ok(Rc::new((fetch(self.client, self.buckets, &remote, staging.path()).await?, staging)))
        };
        let package = self.fetched.get(remote.clone(), download).await?.0.clone();
        Ok(Found { subdir: find_subdir(&package, &subdir)?, package, version })
    }
}

/// Lets identical requests share one answer, or one failure.
struct Memo<K, V>(RefCell<HashMap<K, Rc<Answer<V>>>>);
type Answer<V> = OnceCell<Result<V, String>>;

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Self(RefCell::default())
    }

    async fn get(&self, key: K, make: impl Future<Output = Result<V>>) -> Result<V> {
        let cell = self.0.borrow_mut().entry(key).or_default().clone();
        let outcome = cell.get_or_init(async || make.await.map_err(|error| error.to_string())).await;
        outcome.clone().map_err(crate::Error::Invalid)
    }
}

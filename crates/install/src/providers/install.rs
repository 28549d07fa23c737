//! `init`'s work on providers: brings each into the working folder, by way of a shared cache.
//!
//! The user's plugin cache is linked to, as the peers do. Without one, terrane's own cache is used through hard links
//! or copies, so that the working folder stays whole when it is archived or the cache is emptied.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use futures::future::join_all;
use terrane_config::address::ProviderSource;
use terrane_config::{Constraints, Version};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::hash::Hasher;
use super::offer::{Fetched, Location, Offer};
use super::select::select;
use super::{LockFile, Locked, Requirements, executable_in, package_dir, twin};
use crate::error::{AtPath, Result, invalid};
use crate::files::{self, blocking};
use crate::net::Client;
use crate::{Platform, os};

pub struct Installer<'a> {
    client: &'a Client<'a>,
    dir: PathBuf,
    upgrade: bool,
    hasher: Hasher,
}

#[derive(Default)]
pub struct Installation {
    /// The required providers, and no others. Write it only if there were no errors.
    pub lock: LockFile,
    /// Newly locked providers whose checksums cover only this platform.
    pub only_this_platform: Vec<ProviderSource>,
    pub diagnostics: Diagnostics,
}

/// One version of one provider, and the places where its package goes.
struct Target<'a> {
    source: &'a ProviderSource,
    version: &'a Version,
    label: String,
    /// The lock file's checksums for this version. When there are any, the package must match one.
    accepted: BTreeSet<String>,
    working: PathBuf,
    cached: Option<PathBuf>,
}

impl<'a> Installer<'a> {
    pub fn new(client: &'a Client<'a>, data_dir: &Path, upgrade: bool) -> Self {
        let hasher = Hasher::new(client.settings.cache_dir.as_deref());
        Self { client, dir: data_dir.join("providers"), upgrade, hasher }
    }

    pub async fn install(&self, requirements: &Requirements, previous: &LockFile) -> Installation {
        let work = requirements.iter().map(async |(source, constraints)| {
            let mut diagnostics = Diagnostics::new();
            let locked = previous.providers.get(source).cloned().or_else(|| {
                let twin = twin(source).filter(|twin| !requirements.contains_key(twin))?;
                let version = previous.providers.get(&twin)?.version.clone();
                let detail = format!(
                    "The entry for {twin} now names {source}. Its version is kept, but not its checksums, because the \
                     two registries build their own packages."
                );
                diagnostics.push(Diagnostic::warning("Dependency lock file entries automatically updated", detail));
                Some(Locked { version, constraints: String::new(), hashes: BTreeSet::new() })
            });
            let outcome = match source.is_builtin() {
                true => self.check_builtin(source, constraints).map(|()| None),
                false => self.install_one(source, constraints, locked.as_ref(), &mut diagnostics).await.map(Some),
            };
            (source, outcome, diagnostics)
        });
        let mut installation = Installation::default();
        for (source, outcome, diagnostics) in join_all(work).await {
            installation.diagnostics.extend(diagnostics);
            match outcome {
                Ok(Some(locked)) => {
                    let is_new = previous.providers.get(source).is_none_or(|old| old.hashes != locked.hashes);
                    if is_new && locked.hashes.len() == 1 {
                        installation.only_this_platform.push(source.clone());
                    }
                    installation.lock.providers.insert(source.clone(), locked);
                }
                Ok(None) => {}
                // A provider that is being developed may have no release yet, and runs without one.
                Err(problem) if self.client.settings.dev_overrides.contains_key(source) => {
                    installation
                        .diagnostics
                        .push(Diagnostic::warning("Only the development override is usable", &*problem.detail));
                    installation
                        .lock
                        .providers
                        .extend(previous.providers.get(source).map(|old| (source.clone(), old.clone())));
                }
                Err(problem) => installation.diagnostics.push(problem),
            }
        }
        installation
    }

    fn say(&self, line: String) {
        self.client.progress.say(&format!("- {line}"));
    }

    fn check_builtin(&self, source: &ProviderSource, constraints: &Constraints) -> Result<(), Diagnostic> {
        let problem = if *source != ProviderSource::builtin() {
            "there is no such built-in provider"
        } else if !constraints.is_empty() {
            "a built-in provider has no version to constrain"
        } else {
            self.say(format!("{source} is built in to terrane"));
            return Ok(());
        };
        Err(Diagnostic::error("Invalid dependency on built-in provider", format!("Cannot use {source}: {problem}.")))
    }

    async fn install_one(
        &self,
        source: &ProviderSource,
        constraints: &Constraints,
        locked: Option<&Locked>,
        warnings: &mut Diagnostics,
    ) -> Result<Locked, Diagnostic> {
        let name = source.short(self.client.settings.dialect);
        let not_found = |error: crate::Error| {
            error.explain("Failed to query available provider packages", format!("Cannot choose a version of {name}"))
        };
        let failed = |target: &Target, error: crate::Error| {
            error.explain("Failed to install provider", format!("Cannot install {}", target.label))
        };
        let entry = |target: Target| Locked {
            version: target.version.clone(),
            constraints: constraints.to_string(),
            hashes: target.accepted,
        };

        let pinned = locked.map(|locked| &locked.version).filter(|_| !self.upgrade);
        self.say(match pinned {
            Some(_) => format!("Reusing previous version of {name} from the dependency lock file"),
            None if constraints.is_empty() => format!("Finding latest version of {name}..."),
            None => format!("Finding {name} versions matching \"{constraints}\"..."),
        });
        if let Some(version) = pinned {
            check_locked(version, constraints).map_err(not_found)?;
            // With the right package at hand, no registry is asked anything.
            let mut target = self.target(source, version, locked);
            if self.reuse(&mut target).await.map_err(|error| failed(&target, error))? {
                return Ok(entry(target));
            }
        }
        let selection = select(self.client, source, constraints, pinned).await.map_err(not_found)?;
        warnings.extend(selection.warnings.iter().cloned());
        let mut target = self.target(source, &selection.version, locked);
        let outcome = async {
            if pinned.is_none() && self.reuse(&mut target).await? {
                return Ok(());
            }
            let offer = selection.offer(self.client, &Platform::current()).await?;
            self.say(format!("Installing {}...", target.label));
            let hash = self.obtain(&target, &offer).await?;
            target.accepted.extend(offer.lock_hashes(&hash));
            self.say(format!("Installed {} ({})", target.label, offer.trust));
            Ok(())
        };
        outcome.await.map_err(|error| failed(&target, error))?;
        Ok(entry(target))
    }

    fn target<'t>(&self, source: &'t ProviderSource, version: &'t Version, locked: Option<&Locked>) -> Target<'t> {
        let settings = self.client.settings;
        let place = |root: &Path| package_dir(root, source, version, &Platform::current());
        let cache = settings.plugin_cache_dir.clone().or(settings.cache_dir.as_ref().map(|dir| dir.join("providers")));
        Target {
            source,
            version,
            label: format!("{} v{version}", source.short(settings.dialect)),
            accepted: locked.filter(|old| old.version == *version).map(|old| old.hashes.clone()).unwrap_or_default(),
            working: place(&self.dir),
            cached: cache.as_deref().map(place),
        }
    }

    fn has_plugin_cache(&self) -> bool {
        self.client.settings.plugin_cache_dir.is_some()
    }

    /// The checksum of the package in `dir`, if it is one of `accepted`.
    async fn vouched(&self, dir: &Path, accepted: &BTreeSet<String>) -> Option<String> {
        if accepted.is_empty() || !dir.is_dir() {
            return None;
        }
        let hash = self.hasher.off_thread(dir, Hasher::package).await.ok()?;
        self.hasher.vouches(accepted, &hash).then_some(hash)
    }

    /// Uses a package that is on the disk already and that the lock file accepts, if there is one.
    async fn reuse(&self, target: &mut Target<'_>) -> Result<bool> {
        if let Some(hash) = self.vouched(&target.working, &target.accepted).await {
            self.say(format!("Using previously-installed {}", target.label));
            target.accepted.insert(hash);
            return Ok(true);
        }
        let Some(cached) = target.cached.as_ref().filter(|cached| cached.is_dir()) else { return Ok(false) };
        // A cache that is mounted read-only cannot be locked, and needs no lock.
        let _lock = lock_package(cached).await.ok();
        let hash =
            match target.accepted.is_empty() && self.has_plugin_cache() && self.client.settings.trust_plugin_cache {
                true => Some(self.hasher.off_thread(cached, Hasher::package).await?),
                false => self.vouched(cached, &target.accepted).await,
            };
        let Some(hash) = hash else { return Ok(false) };
        executable_in(cached, target.source)?;
        self.link_from_cache(cached, &target.working).await?;
        self.say(format!("Using {} from the shared cache directory", target.label));
        target.accepted.insert(hash);
        Ok(true)
    }

    /// Puts the offered package in the working folder, and returns its checksum.
    async fn obtain(&self, target: &Target<'_>, offer: &Offer) -> Result<String> {
        // A link to an unpacked mirror gains nothing from terrane's own cache.
        let worth_caching = self.has_plugin_cache() || !matches!(offer.location, Location::Folder(_));
        let Some(cached) = target.cached.as_ref().filter(|_| worth_caching) else {
            return self.place(target, offer, &target.working).await;
        };
        let _lock = match lock_package(cached).await {
            Ok(lock) => lock,
            Err(error) => {
                tracing::warn!("installing without the shared cache: {error}");
                return self.place(target, offer, &target.working).await;
            }
        };
        let expected = match &offer.location {
            Location::Archive(path) => BTreeSet::from([self.hasher.off_thread(path, Hasher::archive).await?]),
            _ => offer.expected.clone(),
        };
        let usable = |hash: &String| target.accepted.is_empty() || self.hasher.vouches(&target.accepted, hash);
        let hash = match self.vouched(cached, &expected).await.filter(usable) {
            Some(hash) => hash,
            None => self.place(target, offer, cached).await?,
        };
        self.link_from_cache(cached, &target.working).await?;
        Ok(hash)
    }

    /// Fetches the package, checks it, and only then puts it at `destination`.
    async fn place(&self, target: &Target<'_>, offer: &Offer, destination: &Path) -> Result<String> {
        // Beside the hosts' folders, so that a refused package leaves no folder that looks like a provider.
        let host_dir = destination.ancestors().nth(4).unwrap_or(destination);
        files::sweep_staging(files::create_parent(host_dir)?);
        let staging = files::staging_for(host_dir)?;
        let Fetched { dir, archive, hash } =
            offer.fetch(self.client, &self.hasher, &target.label, staging.path()).await?;
        let by_archive = archive.as_ref().is_some_and(|(_, hash)| target.accepted.contains(hash));
        if !target.accepted.is_empty() && !by_archive && !self.hasher.vouches(&target.accepted, &hash) {
            return Err(invalid!(
                "the package does not match any of the checksums in the dependency lock file. If those were made on \
                 another platform, and you trust this package, add its checksum with \"terrane providers lock\""
            ));
        }
        let executable = executable_in(&dir, target.source)?;
        if archive.is_none() {
            files::link_dir(&dir, destination)?;
        } else {
            os::make_executable(&executable).at(&executable)?;
            // Another folder may be running the same package from the cache.
            if self.vouched(destination, &BTreeSet::from([hash.clone()])).await.is_none() {
                files::replace_with(destination, |new| fs::rename(&dir, new).at(new))?;
            }
        }
        Ok(hash)
    }

    async fn link_from_cache(&self, cached: &Path, working: &Path) -> Result<()> {
        if self.has_plugin_cache() {
            return files::link_dir(cached, working);
        }
        let (hasher, cached, working) = (self.hasher.clone(), cached.to_owned(), working.to_owned());
        let share = move |new: &Path| files::clone_tree(&cached, new, |from, to| hasher.share(from, to));
        blocking(move || files::replace_with(&working, share)).await
    }
}

pub(super) fn check_locked(version: &Version, constraints: &Constraints) -> Result<()> {
    if constraints.is_empty() || constraints.allows(version) {
        return Ok(());
    }
    Err(invalid!(
        "the locked version {version} does not match configured version constraint \"{constraints}\"; run \
         \"terrane init -upgrade\" to choose again"
    ))
}

/// Keeps other runs away from one package in a cache, so that each is downloaded once.
async fn lock_package(cached: &Path) -> Result<fs::File> {
    let path = cached.with_extension("lock");
    files::create_parent(&path)?;
    blocking(move || os::lock(&path).at(&path)).await
}

//! What every run after `init` needs: each provider's executable, checked against the lock file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use terrane_config::Version;
use terrane_config::address::ProviderSource;
use terrane_syntax::{Diagnostic, Diagnostics};

use super::hash::Hasher;
use super::{LockFile, Requirements, executable_in, package_dir, twin};
use crate::{Platform, Settings};

#[derive(Clone, Debug)]
pub struct Package {
    pub executable: PathBuf,
    /// The `h1:` checksum. A development override has none, and no version.
    pub hash: Option<String>,
    pub version: Option<Version>,
}

pub struct Installed {
    lock: LockFile,
    dir: PathBuf,
    dev_overrides: BTreeMap<ProviderSource, PathBuf>,
    hasher: Hasher,
}

impl Installed {
    pub fn new(lock: LockFile, data_dir: &Path, settings: &Settings) -> Self {
        let hasher = Hasher::new(settings.cache_dir.as_deref());
        Self { lock, dir: data_dir.join("providers"), dev_overrides: settings.dev_overrides.clone(), hasher }
    }

    pub fn lock(&self) -> &LockFile {
        &self.lock
    }

    /// Whether the lock file still suits the configuration.
    pub fn check(&self, requirements: &Requirements) -> Diagnostics {
        let mut problems = String::new();
        let mut command = "terrane init";
        for (source, constraints) in requirements {
            match self.lock.providers.get(source) {
                _ if source.is_builtin() || self.dev_overrides.contains_key(source) => {}
                None => problems += &format!("  - provider {source}: required, but no version is selected\n"),
                Some(locked) if !constraints.is_empty() && !constraints.allows(&locked.version) => {
                    let version = &locked.version;
                    problems += &format!("  - provider {source}: locked at {version}, outside \"{constraints}\"\n");
                    command = "terrane init -upgrade";
                }
                Some(_) => {}
            }
        }
        let mut diagnostics = Diagnostics::default();
        if !problems.is_empty() {
            let detail = format!("The lock file does not suit this configuration:\n{problems}\nRun \"{command}\".");
            diagnostics.push(Diagnostic::error("Inconsistent dependency lock file", detail));
        }
        diagnostics
    }

    /// A state may still name a provider by the other public registry's host. It then gets the one that is locked.
    pub fn find(&self, source: &ProviderSource) -> Result<Package, Diagnostic> {
        let unavailable = |problem: String| {
            Diagnostic::error("Required plugins are not installed", format!("{problem}.\n\nRun \"terrane init\"."))
        };
        let twin = twin(source);
        for source in [source].into_iter().chain(&twin) {
            if let Some(dir) = self.dev_overrides.get(source) {
                let executable = executable_in(dir, source)
                    .map_err(|error| error.explain("Invalid development override", format!("Cannot run {source}")))?;
                return Ok(Package { executable, hash: None, version: None });
            }
            let Some(locked) = self.lock.providers.get(source) else { continue };
            let name = format!("{source} {}", locked.version);
            let dir = package_dir(&self.dir, source, &locked.version, &Platform::current());
            if !dir.is_dir() {
                return Err(unavailable(format!("There is no package for {name} in {}", self.dir.display())));
            }
            let unusable = |error| unavailable(format!("Cannot use {name}: {error}"));
            let hash = self.hasher.package(&dir).map_err(unusable)?;
            if !locked.hashes.is_empty() && !self.hasher.vouches(&locked.hashes, &hash) {
                return Err(unavailable(format!(
                    "The package for {name} in {} does not match any of the checksums in the dependency lock file",
                    self.dir.display()
                )));
            }
            let executable = executable_in(&dir, source).map_err(unusable)?;
            return Ok(Package { executable, hash: Some(hash), version: Some(locked.version.clone()) });
        }
        Err(unavailable(format!("The provider {source} is needed, but the dependency lock file has no version of it")))
    }

    /// A reminder, for commands that change things, that some providers are not the locked ones.
    pub fn override_warning(&self) -> Option<Diagnostic> {
        let lines = self.dev_overrides.iter().map(|(source, dir)| format!("\n  - {source} in {}", dir.display()));
        let lines: String = lines.collect();
        let detail = format!("These providers run unchecked, and may write state that no release can read:{lines}");
        (!lines.is_empty()).then(|| Diagnostic::warning("Provider development overrides are in effect", detail))
    }
}

//! Providers: choosing versions, fetching and checking packages, and the lock file.

mod export;
mod hash;
mod install;
mod installed;
mod lock;
mod offer;
mod registry;
mod select;
mod signature;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use terrane_config::address::ProviderSource;
use terrane_config::{Constraints, Dialect, Version};

pub use self::export::{lock_for, mirror};
pub use self::install::{Installation, Installer};
pub use self::installed::{Installed, Package};
pub use self::lock::{LockFile, Locked};
use crate::error::{Result, invalid};
use crate::{Platform, files};

pub type Requirements = BTreeMap<ProviderSource, Constraints>;

/// Adds the providers that only a state needs. One that the state names by the other public registry's host is served
/// by the provider that is required or locked already.
pub fn require_for_state(
    requirements: &mut Requirements,
    lock: &LockFile,
    in_state: impl IntoIterator<Item = ProviderSource>,
) {
    for source in in_state {
        let served = |twin: &_| {
            requirements.contains_key(twin)
                || (lock.providers.contains_key(twin) && !lock.providers.contains_key(&source))
        };
        requirements.entry(twin(&source).filter(served).unwrap_or(source)).or_default();
    }
}

/// The same provider on the other of the two public registries.
fn twin(source: &ProviderSource) -> Option<ProviderSource> {
    let [one, other] = Dialect::ALL.map(Dialect::default_host);
    let (_, host) = [(one, other), (other, one)].into_iter().find(|(own, _)| **own == *source.host)?;
    Some(ProviderSource { host: host.into(), ..source.clone() })
}

pub(crate) fn provider_dir(root: &Path, source: &ProviderSource) -> PathBuf {
    root.join(source.to_string())
}

/// The unpacked layout, which working folders, caches and mirrors share.
fn package_dir(root: &Path, source: &ProviderSource, version: &Version, platform: &Platform) -> PathBuf {
    provider_dir(root, source).join(format!("{version}/{platform}"))
}

/// The packed layout of a mirror.
fn archive_path(root: &Path, source: &ProviderSource, version: &Version, platform: &Platform) -> PathBuf {
    provider_dir(root, source).join(format!("terraform-provider-{}_{version}_{platform}.zip", source.name))
}

/// The version and platform in an archive's name.
fn parse_archive_name(name: &str, source: &ProviderSource) -> Option<(Version, Platform)> {
    let rest = name.strip_circumfix(&format!("terraform-provider-{}_", source.name), ".zip")?;
    let (version, platform) = rest.split_once('_')?;
    Some((version.parse().ok()?, platform.parse().ok()?))
}

/// The first file called `terraform-provider-NAME`, alone or followed by `_` or `.`.
fn executable_in(dir: &Path, source: &ProviderSource) -> Result<PathBuf> {
    let prefix = format!("terraform-provider-{}", source.name);
    let fits =
        |name: &String| name.strip_prefix(&prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']));
    let found = files::names_in(dir)?.into_iter().filter(fits).map(|name| dir.join(name)).find(|path| path.is_file());
    found.ok_or_else(|| invalid!("there is no executable named {prefix} in {}", dir.display()))
}

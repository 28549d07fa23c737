//! Fetches providers for other machines: their checksums for the lock file, or their archives for a mirror.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use terrane_config::address::ProviderSource;
use terrane_config::{Constraints, Version};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::hash::Hasher;
use super::install::check_locked;
use super::offer::{Fetched, Offer};
use super::select::{MirrorArchive, MirrorRelease, Selection, select};
use super::{LockFile, Locked, Requirements, archive_path, parse_archive_name, provider_dir};
use crate::archive::{self, Format};
use crate::error::{AtPath, Result, invalid};
use crate::net::Client;
use crate::{Platform, files};

/// Each one is unpacked in full to be hashed, so only a few at a time.
const SIDE_BY_SIDE: usize = 3;

/// Adds the checksums for each platform to the lock file's entries, and makes the entries that are missing.
pub async fn lock_for(
    client: &Client<'_>,
    requirements: &Requirements,
    platforms: &[Platform],
    previous: &LockFile,
) -> Result<LockFile, Diagnostics> {
    let hashes = |_: &Selection, _: &Platform, offer: &Offer, fetched: Fetched| {
        Ok(offer.lock_hashes(&fetched.hash).collect::<Vec<_>>())
    };
    let mut lock = previous.clone();
    for (source, version, hashes) in fetch_all(client, requirements, platforms, previous, hashes).await? {
        let constraints = requirements[&source].to_string();
        let old = lock.providers.remove(&source).map(|old| old.hashes).unwrap_or_default();
        let hashes = old.into_iter().chain(hashes.into_iter().flatten()).collect();
        lock.providers.insert(source, Locked { version, constraints, hashes });
    }
    Ok(lock)
}

/// Saves the archives in `dir`, with the index files that make it a network mirror when a web server serves it.
pub async fn mirror(
    client: &Client<'_>,
    requirements: &Requirements,
    platforms: &[Platform],
    lock: &LockFile,
    dir: &Path,
) -> Result<(), Diagnostics> {
    let keep = |selection: &Selection, platform: &Platform, _: &Offer, fetched: Fetched| {
        let (archive, _) = fetched.archive.ok_or_else(|| invalid!("its source has no archive"))?;
        let path = archive_path(dir, &selection.source, &selection.version, platform);
        files::replace_with(&path, |new| fs::copy(&archive, new).at(new).map(drop))?;
        Ok((path, fetched.hash))
    };
    for (source, _, saved) in fetch_all(client, requirements, platforms, lock, keep).await? {
        let known = |archive: &Path| saved.iter().find(|(path, _)| path == archive).map(|(_, hash)| hash.clone());
        write_indexes(&provider_dir(dir, &source), &source, known)
            .map_err(|error| error.explain("Failed to update indexes", format!("Cannot list {source}")))?;
    }
    Ok(())
}

/// Fetches every provider for every platform into a scratch folder, and hands each to `take` before it is removed.
async fn fetch_all<T>(
    client: &Client<'_>,
    requirements: &Requirements,
    platforms: &[Platform],
    lock: &LockFile,
    take: impl Fn(&Selection, &Platform, &Offer, Fetched) -> Result<T>,
) -> Result<Vec<(ProviderSource, Version, Vec<T>)>, Diagnostics> {
    let hasher = Hasher::new(client.settings.cache_dir.as_deref());
    let one_provider = async |source: &ProviderSource, constraints: &Constraints, name: &str| {
        let pinned = lock.providers.get(source).map(|locked| &locked.version);
        pinned.map(|version| check_locked(version, constraints)).transpose()?;
        let selection = select(client, source, constraints, pinned).await?;
        let one_platform = async |platform| {
            let label = format!("{name} {} for {platform}", selection.version);
            client.progress.say(&format!("- Fetching {label}..."));
            let offer = selection.offer(client, platform).await?;
            let staging = scratch()?;
            let fetched = offer.fetch(client, &hasher, &label, staging.path()).await?;
            client.progress.say(&format!("- Retrieved {label} ({})", offer.trust));
            take(&selection, platform, &offer, fetched)
        };
        let taken = stream::iter(platforms).map(one_platform).buffered(SIDE_BY_SIDE).try_collect().await?;
        Ok((source.clone(), selection.version, taken))
    };
    let work = requirements.iter().filter(|(source, _)| !source.is_builtin()).map(async |(source, constraints)| {
        let name = source.short(client.settings.dialect);
        let outcome: Result<_> = one_provider(source, constraints, &name).await;
        outcome.map_err(|error| error.explain("Could not retrieve providers", format!("Cannot fetch {name}")))
    });
    let outcomes: Vec<Result<_, Diagnostic>> = stream::iter(work).buffered(SIDE_BY_SIDE).collect().await;
    let mut problems = Diagnostics::new();
    let fetched = outcomes.into_iter().filter_map(|outcome| problems.ok(outcome)).collect();
    problems.into_result(fetched)
}

fn scratch() -> Result<tempfile::TempDir> {
    tempfile::tempdir().at(&std::env::temp_dir())
}

/// Lists every archive in the folder, those of earlier runs too.
fn write_indexes(dir: &Path, source: &ProviderSource, known: impl Fn(&Path) -> Option<String>) -> Result<()> {
    let read = |version: &Version| -> Option<MirrorRelease> {
        serde_json::from_slice(&fs::read(dir.join(format!("{version}.json"))).ok()?).ok()
    };
    let mut releases = BTreeMap::<Version, MirrorRelease>::new();
    for name in files::names_in(dir)? {
        let Some((version, platform)) = parse_archive_name(&name, source) else { continue };
        let path = dir.join(&name);
        let listed = || read(&version)?.archives.remove(&platform.to_string())?.hashes;
        let hashes = match known(&path).map(|hash| vec![hash]).or_else(listed) {
            Some(hashes) => hashes,
            None => vec![hash_contents(&path)?],
        };
        let archive = MirrorArchive { hashes: Some(hashes), url: name };
        releases.entry(version).or_default().archives.insert(platform.to_string(), archive);
    }
    let write = |name: String, document: serde_json::Value| {
        files::write_atomically(&dir.join(name), &format!("{document:#}"), 0o644)
    };
    for (version, release) in &releases {
        write(format!("{version}.json"), json!(release))?;
    }
    let versions: BTreeSet<_> = releases.keys().map(Version::to_string).collect();
    let versions: serde_json::Map<_, _> = versions.into_iter().map(|version| (version, json!({}))).collect();
    write("index.json".to_owned(), json!({ "versions": versions }))
}

fn hash_contents(archive: &Path) -> Result<String> {
    let scratch = scratch()?;
    let dir = scratch.path().join("package");
    archive::unpack(archive, Format::Zip, &dir)?;
    Hasher::new(None).package(&dir)
}

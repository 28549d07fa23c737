//! Chooses a provider's version from all the places that may supply it, and finds its package.

use std::collections::BTreeMap;
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use terrane_config::address::ProviderSource;
use terrane_config::{Constraints, Version};
use terrane_syntax::Diagnostic;
use url::Url;

use super::offer::{Location, Offer, Trust};
use super::{archive_path, package_dir, parse_archive_name, provider_dir, registry};
use crate::error::{Result, if_found, invalid};
use crate::net::{Client, Document, Login, endpoint, shown};
use crate::settings::{Method, Origin};
use crate::{Platform, files};

/// A network mirror's `index.json`.
#[derive(Deserialize)]
struct MirrorIndex {
    versions: BTreeMap<String, IgnoredAny>,
}

/// A network mirror's `VERSION.json`.
#[derive(Default, Serialize, Deserialize)]
pub struct MirrorRelease {
    pub archives: BTreeMap<String, MirrorArchive>,
}

#[derive(Serialize, Deserialize)]
pub struct MirrorArchive {
    pub hashes: Option<Vec<String>>,
    pub url: String,
}

pub struct Selection {
    pub source: ProviderSource,
    pub version: Version,
    /// The places that list this version, in the order to try them.
    methods: Vec<Method>,
    pub warnings: Vec<Diagnostic>,
}

/// Picks the locked version if there is one, and otherwise the newest that the constraints allow.
pub async fn select(
    client: &Client<'_>,
    source: &ProviderSource,
    constraints: &Constraints,
    locked: Option<&Version>,
) -> Result<Selection> {
    let methods = client.settings.methods_for(source);
    let mut places = BTreeMap::<Version, Vec<Method>>::new();
    let mut warnings = Vec::new();
    for method in &methods {
        let versions = match &method.origin {
            Origin::Folder(dir) => versions_in_folder(dir, source),
            Origin::Mirror(base) => versions_in_mirror(client, base, source).await,
            Origin::Registry => registry::versions(client, source, &mut warnings).await,
            Origin::OciMirror => Err(invalid!("it is to come from an oci_mirror, which terrane does not support")),
        };
        for version in if_found(versions)?.unwrap_or_default() {
            places.entry(version).or_default().push(method.clone());
        }
    }
    let wanted = |version: &&Version| locked.map_or_else(|| constraints.allows(version), |locked| locked == *version);
    if let Some(version) = places.keys().rfind(wanted) {
        return Ok(Selection {
            source: source.clone(),
            version: version.clone(),
            methods: places[version].clone(),
            warnings,
        });
    }
    let searched = methods.iter().map(|method| match &method.origin {
        Origin::Folder(dir) => dir.display().to_string(),
        Origin::Mirror(base) => shown(base),
        Origin::Registry | Origin::OciMirror => format!("the registry at {}", source.host),
    });
    let searched = searched.collect::<Vec<_>>().join(", ");
    Err(match (places.keys().next_back(), locked) {
        _ if methods.is_empty() => invalid!("no provider_installation method in the CLI configuration includes it"),
        (None, _) => invalid!("it was not found in {searched}. Check its source address in required_providers"),
        (_, Some(locked)) => invalid!("the locked version {locked} is no longer in {searched}; -upgrade chooses again"),
        (Some(newest), _) => {
            invalid!("no available releases match the given constraints \"{constraints}\"; the newest is {newest}")
        }
    })
}

impl Selection {
    pub async fn offer(&self, client: &Client<'_>, platform: &Platform) -> Result<Offer> {
        let Self { source, version, .. } = self;
        for method in &self.methods {
            let offer = match &method.origin {
                Origin::Folder(dir) => offer_in_folder(dir, source, version, platform),
                Origin::Mirror(base) => offer_in_mirror(client, base, source, version, platform).await?,
                Origin::Registry => registry::offer(client, source, version, platform).await?,
                Origin::OciMirror => None,
            };
            if let Some(offer) = offer {
                return Ok(Offer { download_retries: method.download_retries, ..offer });
            }
        }
        Err(invalid!("that version has no package for {platform}"))
    }
}

/// A version counts if it is there for any platform, so that every machine chooses the same one.
fn versions_in_folder(root: &Path, source: &ProviderSource) -> Result<Vec<Version>> {
    let dir = provider_dir(root, source);
    let mut versions = Vec::new();
    for name in files::names_in(&dir)? {
        if let Some((version, _)) = parse_archive_name(&name, source) {
            versions.push(version);
        } else if let Ok(version) = name.parse()
            && files::names_in(&dir.join(&name))
                .is_ok_and(|names| names.iter().any(|name| name.parse::<Platform>().is_ok()))
        {
            versions.push(version);
        }
    }
    Ok(versions)
}

fn offer_in_folder(root: &Path, source: &ProviderSource, version: &Version, platform: &Platform) -> Option<Offer> {
    let (dir, archive) = (package_dir(root, source, version, platform), archive_path(root, source, version, platform));
    let location =
        if dir.is_dir() { Location::Folder(dir) } else { Location::Archive(archive.is_file().then_some(archive)?) };
    Some(Offer::unchecked(location))
}

async fn mirror_document(client: &Client<'_>, base: &Url, source: &ProviderSource, name: &str) -> Result<Document> {
    let url = endpoint(base, &[&source.host, &source.namespace, &source.name, name]);
    client.document(&url, Login::Token(base.authority().rsplit('@').next().unwrap_or_default())).await
}

async fn versions_in_mirror(client: &Client<'_>, base: &Url, source: &ProviderSource) -> Result<Vec<Version>> {
    let index: MirrorIndex = mirror_document(client, base, source, "index.json").await?.json()?;
    Ok(index.versions.keys().filter_map(|version| version.parse().ok()).collect())
}

async fn offer_in_mirror(
    client: &Client<'_>,
    base: &Url,
    source: &ProviderSource,
    version: &Version,
    platform: &Platform,
) -> Result<Option<Offer>> {
    let document = mirror_document(client, base, source, &format!("{version}.json")).await?;
    let Some(archive) = document.json::<MirrorRelease>()?.archives.remove(&platform.to_string()) else {
        return Ok(None);
    };
    let mut offer = Offer::unchecked(Location::Remote(document.resolve(&archive.url)?));
    offer.expected = archive.hashes.into_iter().flatten().collect();
    if !offer.expected.is_empty() {
        offer.trust = Trust::Checksum;
    }
    Ok(Some(offer))
}

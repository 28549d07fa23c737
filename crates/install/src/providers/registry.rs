//! The provider registry protocol.

use std::collections::BTreeSet;

use serde::Deserialize;
use terrane_config::address::ProviderSource;
use terrane_config::{Dialect, Version};
use terrane_syntax::Diagnostic;

use super::offer::{Location, Offer, Trust};
use super::signature;
use crate::Platform;
use crate::error::{Result, if_found, invalid};
use crate::net::{Client, Document, Login, endpoint};

// Registries written in Go send null for an empty list, hence the options.

#[derive(Deserialize)]
struct Listing {
    versions: Option<Vec<Listed>>,
    warnings: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Listed {
    version: String,
}

#[derive(Deserialize)]
struct Release {
    protocols: Option<Vec<String>>,
    os: String,
    arch: String,
    filename: String,
    download_url: String,
    shasum: String,
    shasums_url: String,
    shasums_signature_url: Option<String>,
    signing_keys: Option<SigningKeys>,
}

#[derive(Deserialize)]
struct SigningKeys {
    gpg_public_keys: Option<Vec<SigningKey>>,
}

#[derive(Deserialize)]
struct SigningKey {
    ascii_armor: String,
}

async fn ask(client: &Client<'_>, source: &ProviderSource, path: &[&str]) -> Result<Document> {
    let base = client.service(&source.host, "providers.v1").await?;
    let url = endpoint(&endpoint(&base, &[&source.namespace, &source.name]), path);
    client.document(&url, Login::Token(&source.host)).await
}

pub async fn versions(
    client: &Client<'_>,
    source: &ProviderSource,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Version>> {
    let listing: Listing = ask(client, source, &["versions"]).await?.json()?;
    warnings.extend(listing.warnings.into_iter().flatten().map(|warning| {
        let warning = warning.replace(|c: char| c.is_control() && c != '\n', "");
        Diagnostic::warning("Additional provider information from registry", format!("About {source}: {warning}"))
    }));
    Ok(listing.versions.into_iter().flatten().filter_map(|listed| listed.version.parse().ok()).collect())
}

/// The signature is checked here, before anything large is downloaded.
pub async fn offer(
    client: &Client<'_>,
    source: &ProviderSource,
    version: &Version,
    platform: &Platform,
) -> Result<Option<Offer>> {
    let path = [&version.to_string(), "download", &platform.os, &platform.arch];
    let Some(document) = if_found(ask(client, source, &path).await)? else { return Ok(None) };
    let release: Release = document.json()?;
    if (&release.os, &release.arch) != (&platform.os, &platform.arch) {
        return Err(invalid!("the registry offered a package for another platform than {platform}"));
    }
    let protocols = release.protocols.unwrap_or_default();
    if !protocols.is_empty() && !protocols.iter().any(|protocol| matches!(protocol.split('.').next(), Some("5" | "6")))
    {
        return Err(invalid!("it speaks plugin protocol {protocols:?}, and terrane speaks 5 and 6"));
    }

    let keys = release.signing_keys.and_then(|keys| keys.gpg_public_keys).unwrap_or_default();
    let may_be_unsigned = *source.host == *Dialect::OpenTofu.default_host() && !client.settings.require_signatures;
    let fetch = async |link: &str| Ok(client.document(&document.resolve(link)?, Login::None).await?.body);
    let (sums, trust) = match release.shasums_signature_url.filter(|_| !keys.is_empty()) {
        Some(link) => {
            let (sums, signature) = futures::try_join!(fetch(&release.shasums_url), fetch(&link))?;
            let key = signature::signer(&sums, &signature, keys.iter().map(|key| key.ascii_armor.as_str()))?;
            (sums, Trust::Signed(key))
        }
        None if keys.is_empty() && may_be_unsigned => (fetch(&release.shasums_url).await?, Trust::Unsigned),
        None => return Err(invalid!("the registry gave no signature, or no key to check it with")),
    };

    let sums = String::from_utf8_lossy(&sums);
    let own = release.shasum.to_lowercase();
    if !checksums(&sums).any(|(sum, name)| name == release.filename && sum == own) {
        return Err(invalid!("the registry's checksum for {:?} is not the one in its checksum list", release.filename));
    }
    Ok(Some(Offer {
        location: Location::Remote(document.resolve(&release.download_url)?),
        expected: BTreeSet::from([format!("zh:{own}")]),
        published: checksums(&sums).map(|(sum, _)| format!("zh:{sum}")).collect(),
        trust,
        download_retries: None,
    }))
}

/// The checksums and file names in the output of `sha256sum`.
fn checksums(sums: &str) -> impl Iterator<Item = (String, &str)> {
    let lines = sums.lines().filter_map(|line| line.trim().split_once(char::is_whitespace));
    let valid = lines.filter(|(sum, _)| sum.len() == 64 && hex::decode(sum).is_ok());
    valid.map(|(sum, name)| (sum.to_lowercase(), name.trim_start().trim_start_matches('*')))
}

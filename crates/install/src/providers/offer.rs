//! One package as a registry or mirror describes it, and fetching it to see whether it is that.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use url::Url;

use super::hash::Hasher;
use crate::archive::{self, Format};
use crate::error::{Result, invalid};
use crate::files::blocking;
use crate::net::{Client, Download, Login};

pub enum Location {
    Folder(PathBuf),
    Archive(PathBuf),
    Remote(Url),
}

pub enum Trust {
    None,
    Checksum,
    Unsigned,
    /// By the key with this id.
    Signed(String),
}

impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("unauthenticated"),
            Self::Checksum => f.write_str("verified checksum"),
            Self::Unsigned => f.write_str("verified checksum; the registry has no signing key for it"),
            Self::Signed(key) => write!(f, "signed, key ID {key}"),
        }
    }
}

pub struct Offer {
    pub location: Location,
    /// What the source says that this package's checksums are.
    pub expected: BTreeSet<String>,
    /// The checksums of every platform's package, where the registry vouches for them.
    pub published: BTreeSet<String>,
    pub trust: Trust,
    pub download_retries: Option<u32>,
}

/// A package that matches its offer.
pub struct Fetched {
    pub dir: PathBuf,
    /// The archive that it came in, with its `zh:`.
    pub archive: Option<(PathBuf, String)>,
    /// The `h1:`.
    pub hash: String,
}

impl Offer {
    pub fn unchecked(location: Location) -> Self {
        Self {
            location,
            expected: BTreeSet::new(),
            published: BTreeSet::new(),
            trust: Trust::None,
            download_retries: None,
        }
    }

    /// Downloads and unpacks, where that is needed, inside `staging`.
    pub async fn fetch(&self, client: &Client<'_>, hasher: &Hasher, label: &str, staging: &Path) -> Result<Fetched> {
        let (dir, archive) = match &self.location {
            Location::Folder(dir) => (dir.clone(), None),
            Location::Archive(path) => {
                let hash = hasher.off_thread(path, Hasher::archive).await?;
                (staging.join("package"), Some((path.clone(), hash)))
            }
            Location::Remote(url) => {
                let path = staging.join("package.zip");
                let download = Download { url, login: Login::None, label, retries: self.download_retries };
                let hash = format!("zh:{}", client.download(download, &path).await?);
                (staging.join("package"), Some((path, hash)))
            }
        };
        if let Some((path, hash)) = &archive {
            self.check(hash)?;
            let (path, dir) = (path.clone(), dir.clone());
            blocking(move || archive::unpack(&path, Format::Zip, &dir)).await?;
        }
        let hash = hasher.off_thread(&dir, Hasher::package).await?;
        self.check(&hash)?;
        if let Some((_, archive_hash)) = &archive {
            hasher.note_unpacked(archive_hash, &hash);
        }
        Ok(Fetched { dir, archive, hash })
    }

    /// Holds a checksum to the expected ones of its own kind.
    fn check(&self, hash: &str) -> Result<()> {
        let known = |expected: &String| expected.starts_with("h1:") || expected.starts_with("zh:");
        if !self.expected.is_empty() && !self.expected.iter().any(known) {
            return Err(invalid!("its source lists only kinds of checksum that terrane does not know"));
        }
        match self.expected.iter().find(|expected| expected.get(..3) == hash.get(..3)) {
            Some(expected) if !self.expected.contains(hash) => {
                Err(invalid!("the package has the wrong checksum: {hash}, where its source says {expected}"))
            }
            _ => Ok(()),
        }
    }

    /// What the lock file records for the package with this `h1:`.
    pub fn lock_hashes(&self, hash: &str) -> impl Iterator<Item = String> {
        let mut archives = self.expected.iter().filter(|expected| expected.starts_with("zh:"));
        let own_archive = archives.next().filter(|_| archives.next().is_none());
        self.published.iter().chain(own_archive).cloned().chain([hash.to_owned()])
    }
}

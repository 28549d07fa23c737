//! The lock file's two checksums: `h1:` of a package's files, and `zh:` of its zip archive.
//!
//! Hashing the largest provider takes a second, and every run must do it. So a large file's digest is remembered for
//! as long as its device, inode, size, mtime and ctime stay the same. Only the kernel can set a ctime.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, SystemTime};

use aws_lc_rs::digest::{self, SHA256};
use base64::prelude::{BASE64_STANDARD, Engine};
use walkdir::WalkDir;

use crate::error::{AtPath, Result, invalid};
use crate::files;
use crate::os::{self, Stamp};

/// Anything smaller is hashed faster than it is looked up.
const LARGE_FILE: u64 = 256 << 10;
const CHUNK: usize = 1 << 20;
/// The kernel's own read-ahead keeps a fast disk only a third busy.
const CHUNKS_AHEAD: u64 = 32;

#[derive(Clone)]
pub struct Hasher {
    /// Holds one small file for each remembered digest, so concurrent runs need no lock.
    memory: Option<PathBuf>,
}

impl Hasher {
    pub fn new(cache_dir: Option<&Path>) -> Self {
        Self { memory: cache_dir.map(|dir| dir.join("hashes/v1")) }
    }

    /// The `h1:` checksum: the SHA-256 of a sorted `sha256sum` listing of the folder.
    pub fn package(&self, dir: &Path) -> Result<String> {
        let mut names = Vec::new();
        for entry in WalkDir::new(dir).min_depth(1) {
            let entry = entry.at(dir)?;
            let name = entry.path().strip_prefix(dir).ok().and_then(Path::to_str).filter(|name| !name.contains('\n'));
            let name = name.ok_or_else(|| invalid!("{:?} cannot be part of a provider", entry.path()))?;
            names.extend((!entry.file_type().is_dir()).then(|| name.to_owned()));
        }
        names.sort();
        let mut listing = digest::Context::new(&SHA256);
        for name in names {
            listing.update(format!("{}  {name}\n", self.file(&dir.join(&name))?).as_bytes());
        }
        Ok(format!("h1:{}", BASE64_STANDARD.encode(listing.finish())))
    }

    /// The `zh:` checksum of an archive that will be there next time too.
    pub fn archive(&self, path: &Path) -> Result<String> {
        Ok(format!("zh:{}", self.file(path)?))
    }

    /// Takes either checksum on another thread, so that downloads go on meanwhile.
    pub async fn off_thread(&self, path: &Path, hash: fn(&Self, &Path) -> Result<String>) -> Result<String> {
        let (hasher, path) = (self.clone(), path.to_owned());
        files::blocking(move || hash(&hasher, &path)).await
    }

    /// Notes which package an archive unpacked to, so that its `zh:` can vouch for that package without a download.
    pub fn note_unpacked(&self, archive: &str, package: &str) {
        self.remember(&archive.replace(':', "-"), package);
    }

    /// Whether the package with this `h1:` is one that `accepted` names, directly or by its archive.
    pub fn vouches<'a>(&self, accepted: impl IntoIterator<Item = &'a String>, package: &str) -> bool {
        accepted.into_iter().any(|hash| match hash.strip_prefix("zh:") {
            Some(digest) if hex::decode(digest).is_ok() => {
                self.recall(&format!("zh-{digest}")).is_some_and(|unpacked| unpacked == package)
            }
            _ => hash == package,
        })
    }

    /// Hard-links or copies a file, and carries its digest over: linking changes the ctime.
    pub fn share(&self, from: &Path, to: &Path) -> Result<()> {
        let digest = self.file(from)?;
        fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop)).at(to)?;
        let metadata = fs::metadata(to).at(to)?;
        if metadata.len() >= LARGE_FILE {
            self.remember_file(&Stamp::of(&metadata), &digest);
        }
        Ok(())
    }

    fn file(&self, path: &Path) -> Result<String> {
        let mut file = File::open(path).at(path)?;
        let metadata = file.metadata().at(path)?;
        if metadata.len() < LARGE_FILE {
            let mut bytes = Vec::new();
            file.take(LARGE_FILE).read_to_end(&mut bytes).at(path)?;
            return Ok(hex::encode(digest::digest(&SHA256, &bytes)));
        }
        let stamp = Stamp::of(&metadata);
        let remembered = self.recall(&stamp.identity).unwrap_or_default();
        if let Some((_, digest)) = remembered.split_once('\n').filter(|(revision, _)| *revision == stamp.revision) {
            return Ok(digest.to_owned());
        }
        let settled = wait_until_settled(&stamp);
        let digest = hash_while_reading(&mut file).at(path)?;
        if settled && Stamp::of(&file.metadata().at(path)?) == stamp {
            self.remember_file(&stamp, &digest);
        }
        Ok(digest)
    }

    fn remember_file(&self, stamp: &Stamp, digest: &str) {
        self.remember(&stamp.identity, &format!("{}\n{digest}", stamp.revision));
    }

    fn recall(&self, key: &str) -> Option<String> {
        fs::read_to_string(self.memory.as_ref()?.join(key)).ok()
    }

    fn remember(&self, key: &str, text: &str) {
        if let Some(Err(error)) = self.memory.as_ref().map(|dir| files::write_atomically(&dir.join(key), text, 0o644)) {
            tracing::debug!("cannot remember a checksum: {error}");
        }
    }
}

/// File times move in ticks, so a second write in the tick of the first leaves the same stamp. Waits out a short tick,
/// and says whether the tick is over.
fn wait_until_settled(stamp: &Stamp) -> bool {
    let age = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(stamp.changed);
    if stamp.changed.subsec_nanos() == 0 {
        return age > Duration::from_secs(2);
    }
    thread::sleep(Duration::from_millis(10).saturating_sub(age));
    true
}

/// SHA-256 cannot be split across cores, but the reading can be taken off the core that hashes.
fn hash_while_reading(file: &mut File) -> io::Result<String> {
    let (send_full, full) = mpsc::channel::<(Vec<u8>, usize)>();
    let (send_empty, empty) = mpsc::channel();
    thread::scope(|scope| {
        let reader = scope.spawn(move || {
            for (ahead, mut buffer) in (CHUNKS_AHEAD..).zip((0..4).map(|_| vec![0; CHUNK]).chain(empty)) {
                os::read_ahead(file, ahead * CHUNK as u64, CHUNK as u64);
                let length = file.read(&mut buffer)?;
                if length == 0 || send_full.send((buffer, length)).is_err() {
                    break;
                }
            }
            io::Result::Ok(())
        });
        let mut context = digest::Context::new(&SHA256);
        for (buffer, length) in full {
            context.update(&buffer[..length]);
            send_empty.send(buffer).ok();
        }
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(hex::encode(context.finish()))
    })
}

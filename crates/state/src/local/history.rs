//! Earlier snapshots, in a private folder beside the state. Each is a state file named by a rising number, and ends in
//! `.json` so that tools that look for `*.tfstate` pass over it.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::files::{self, absent_is_fine};
use crate::{Codec, Error, Result, Version};

const MOST_VERSIONS: usize = 20;
/// Beyond this, only the newest two are kept.
const MOST_BYTES: u64 = 256 << 20;

/// The ID of the state file itself.
pub const CURRENT: &str = "current";

pub struct History {
    folder: PathBuf,
}

struct Entry {
    number: u64,
    size: u64,
    written: SystemTime,
}

impl History {
    pub fn of(state: &Path) -> Self {
        Self { folder: files::beside(state, "history") }
    }

    fn path(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{number}.json"))
    }

    /// Newest first.
    fn entries(&self) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for file in absent_is_fine(fs::read_dir(&self.folder))?.into_iter().flatten() {
            let file = file?;
            let number = file.file_name().to_str().and_then(|name| name.strip_suffix(".json")?.parse().ok());
            if let (Some(number), Ok(metadata)) = (number, file.metadata()) {
                entries.push(Entry { number, size: metadata.len(), written: metadata.modified()? });
            }
        }
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.number));
        Ok(entries)
    }

    pub fn versions(&self) -> Result<Vec<Version>> {
        let entries = self.entries().map_err(Error::io("list", &self.folder))?;
        Ok(entries
            .iter()
            .map(|entry| Version { id: format!("v{}", entry.number), written: entry.written.into() })
            .collect())
    }

    pub fn read(&self, id: &str) -> Result<Vec<u8>> {
        let path = id
            .strip_prefix('v')
            .and_then(|number| number.parse().ok())
            .map(|number| self.path(number))
            .filter(|path| path.exists());
        let path = path.ok_or_else(|| Error::Failed(format!("{} has no version {id:?}.", self.folder.display())))?;
        fs::read(&path).map_err(Error::io("read", &path))
    }

    pub fn add(&self, bytes: &[u8], written: SystemTime) -> Result<()> {
        let add = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
            let entries = self.entries()?;
            self.put(entries.first().map_or(1, |newest| newest.number.saturating_add(1)), bytes, written)?;
            let mut total = bytes.len() as u64;
            for (newer, entry) in (1..).zip(&entries) {
                total += entry.size;
                if newer >= MOST_VERSIONS || (newer >= 2 && total > MOST_BYTES) {
                    fs::remove_file(self.path(entry.number))?;
                }
            }
            Ok(())
        };
        add().map_err(Error::io("write to", &self.folder))
    }

    fn put(&self, number: u64, bytes: &[u8], written: SystemTime) -> io::Result<()> {
        files::write_private(&self.path(number), bytes)?;
        File::open(self.path(number))?.set_modified(written)
    }

    /// Encrypts versions from before encryption was turned on. While the key is `changing`, also moves the others to
    /// the new one, for the fallback that reads them will soon be gone.
    pub fn encrypt(&self, codec: &Codec, changing: bool) -> Result<()> {
        for entry in self.entries().map_err(Error::io("list", &self.folder))? {
            let path = self.path(entry.number);
            let plain = !starts_encrypted(&path).map_err(Error::io("read", &path))?;
            if plain || changing {
                let bytes = fs::read(&path).map_err(Error::io("read", &path))?;
                let reader = if plain { &Codec::default() } else { codec };
                // One under a key that is no longer configured stays as it is.
                if let Ok(opened) = reader.decode(bytes, "") {
                    let sealed = codec.encode(&opened.content)?;
                    self.put(entry.number, &sealed, entry.written).map_err(Error::io("write", &path))?;
                }
            }
        }
        Ok(())
    }
}

/// An encrypted state starts with its serial, and a plain one with its version.
fn starts_encrypted(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(16).read_to_end(&mut start)?;
    Ok(start.starts_with(br#"{"serial":"#))
}

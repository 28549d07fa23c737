//! The state file: locked as the peers lock it, and replaced all at once.
//!
//! The peers lock the file itself, and one that waits for the lock keeps its file open. Were we simply to rename a new
//! file into place, that peer would later read the old state from the old file, and save into a file with no name. So a
//! new file stands in only while the old one is rewritten, and then the old one returns.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::files::{self, absent_is_fine, beside};
use crate::{Error, LockInfo, Result};

/// Left in a file that has lost its name, so that a peer that still has it open fails instead of using it.
const RETIRED: &[u8] = b"This state file was replaced while it was open. Run the command again.\n";

pub struct StateFile {
    pub path: PathBuf,
    held: Option<Held>,
}

struct Held {
    file: File,
    created: bool,
}

impl StateFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, held: None }
    }

    pub fn is_locked(&self) -> bool {
        self.held.is_some()
    }

    pub fn try_lock(&mut self, info: &LockInfo) -> Result<()> {
        let held = loop {
            let created = !self.path.exists();
            let file = self.open().map_err(Error::io("open", &self.path))?;
            if !files::try_lock(&file).map_err(Error::io("lock", &self.path))? {
                let holder = fs::read(self.lock_info_path()).ok().and_then(|json| LockInfo::from_json(&json));
                return Err(Error::Locked(holder.map(Box::new)));
            }
            if files::is_at(&file, &self.path) {
                break Held { file, created };
            }
        };
        self.held = Some(held);
        // This file only informs, so a full disk doesn't stop us here.
        let info = LockInfo { path: self.path.display().to_string(), ..info.clone() };
        let _ = fs::write(self.lock_info_path(), info.to_json());
        Ok(())
    }

    pub fn unlock(&mut self) {
        let Some(Held { file, created }) = self.held.take() else { return };
        let _ = fs::remove_file(self.lock_info_path());
        let unused = created && file.metadata().is_ok_and(|metadata| metadata.len() == 0);
        if unused && files::is_at(&file, &self.path) && fs::remove_file(&self.path).is_ok() {
            retire(&file);
        }
    }

    fn lock_info_path(&self) -> PathBuf {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        self.path.with_file_name(format!(".{}.lock.info", name.trim_prefix('.')))
    }

    fn open(&self) -> io::Result<File> {
        fs::create_dir_all(files::folder(&self.path))?;
        files::private().create(true).open(&self.path)
    }

    /// At every moment the path names a whole state, the old or the new, and a lock that we hold stays held.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.swap_in(bytes).map_err(Error::io("write", &self.path))
    }

    fn swap_in(&mut self, bytes: &[u8]) -> io::Result<()> {
        let original = match &self.held {
            Some(held) if files::is_at(&held.file, &self.path) => held.file.try_clone()?,
            _ => self.open()?,
        };
        if !original.metadata()?.is_file() {
            return (&original).write_all(bytes);
        }
        let path = fs::canonicalize(&self.path)?;
        let (next, aside) = (beside(&path, "next"), beside(&path, "aside"));
        let stand_in = self.draft(&next, bytes).inspect_err(|_| drop(fs::remove_file(&next)))?;

        absent_is_fine(fs::remove_file(&aside))?;
        if fs::hard_link(&path, &aside).is_err() {
            // A file that is mounted by itself, or a file system without links. If we die here, `next` has the state.
            rewrite(&original, bytes)?;
            return fs::remove_file(&next);
        }
        fs::rename(&next, &path)?;
        files::sync_folder_of(&path)?;

        let returned = rewrite(&original, bytes).and_then(|()| fs::rename(&aside, &path)).is_ok();
        let (kept, retired) = if returned { (original, stand_in) } else { (stand_in, original) };
        if let Some(held) = &mut self.held {
            held.file = kept;
        }
        absent_is_fine(fs::remove_file(&aside))?;
        files::sync_folder_of(&path)?;
        retire(&retired);
        Ok(())
    }

    fn draft(&self, path: &Path, bytes: &[u8]) -> io::Result<File> {
        let mut file = files::create_afresh(path)?;
        if self.is_locked() {
            files::try_lock(&file)?;
        }
        file.write_all(bytes)?;
        file.sync_data()?;
        Ok(file)
    }
}

fn rewrite(file: &File, bytes: &[u8]) -> io::Result<()> {
    files::make_private(file);
    file.write_all_at(bytes, 0)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_data()
}

fn retire(file: &File) {
    let _ = file.write_all_at(RETIRED, 0).and_then(|()| file.set_len(RETIRED.len() as u64));
}

/// Needs no lock: a read that overlaps a write is repeated. A missing file is empty.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let attempt = || -> io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        let Some(mut file) = absent_is_fine(File::open(path))? else { return Ok(Some(bytes)) };
        let before = file.metadata()?;
        file.read_to_end(&mut bytes)?;
        let undisturbed = files::is_at(&file, path) && file.metadata()?.modified()? == before.modified()?;
        Ok((undisturbed || !before.is_file()).then_some(bytes))
    };
    loop {
        if let Some(bytes) = attempt().map_err(Error::io("read", path))? {
            return Ok(bytes);
        }
    }
}

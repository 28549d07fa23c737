//! File operations that several installers share.

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use walkdir::WalkDir;

use crate::error::{AtPath, Result, if_found};
use crate::os;

const STAGING_PREFIX: &str = ".partial-";
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// The names in a folder, sorted. A missing folder is empty.
pub fn names_in(dir: &Path) -> Result<Vec<String>> {
    let entries = if_found(fs::read_dir(dir).at(dir))?.into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    Ok(names)
}

pub fn read_if_found(path: &Path) -> Result<Option<String>> {
    let text = if_found(fs::read_to_string(path).at(path))?;
    Ok(text.map(|text| text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text)))
}

/// Creates the folder that holds `path`, and returns it.
pub fn create_parent(path: &Path) -> Result<&Path> {
    let parent = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    fs::create_dir_all(parent).at(parent)?;
    Ok(parent)
}

/// Readers see the old text or the new, never a part. A link at `path` stays a link.
pub fn write_atomically(path: &Path, text: &str, mode: u32) -> Result<()> {
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let parent = create_parent(path)?;
    let mut file = tempfile::Builder::new().permissions(os::permissions(mode)).tempfile_in(parent).at(parent)?;
    file.write_all(text.as_bytes()).at(path)?;
    file.persist(path).at(path).map(drop)
}

/// Removes a folder, file or link, if there is one. It never follows a link.
pub fn remove(path: &Path) -> Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).at(path),
        Ok(_) => fs::remove_file(path).at(path),
        Err(_) => Ok(()),
    }
}

/// A scratch folder on the same file system as `target`, so that what is made there can be renamed into place.
pub fn staging_for(target: &Path) -> Result<tempfile::TempDir> {
    let parent = create_parent(target)?;
    tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(parent).at(parent)
}

/// Removes the scratch folders that killed runs left in `dir`.
pub fn sweep_staging(dir: &Path) {
    let age = |path: &PathBuf| fs::metadata(path).ok()?.modified().ok()?.elapsed().ok();
    let names = names_in(dir).unwrap_or_default().into_iter().filter(|name| name.starts_with(STAGING_PREFIX));
    for path in names.map(|name| dir.join(name)).filter(|path| age(path) > Some(ABANDONED_AFTER)) {
        // Another run may be sweeping too.
        remove(&path).ok();
    }
}

/// Has `make` build a folder or link aside, and only then puts it in the place of `target`.
pub fn replace_with(target: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let staging = staging_for(target)?;
    let new = staging.path().join("new");
    make(&new)?;
    if fs::rename(&new, target).is_ok() {
        return Ok(());
    }
    // A rename replaces a link in one step, but not a folder.
    remove(target)?;
    fs::rename(&new, target).at(target)
}

pub fn link_dir(original: &Path, link: &Path) -> Result<()> {
    let original = fs::canonicalize(original).at(original)?;
    if fs::canonicalize(link).is_ok_and(|current| current == original) {
        return Ok(());
    }
    replace_with(link, |new| os::symlink(&original, new).at(new))
}

/// Rebuilds the folders and links of `from` at `to`, and has `place` bring each file over.
pub fn clone_tree(from: &Path, to: &Path, mut place: impl FnMut(&Path, &Path) -> Result<()>) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry.at(from)?;
        let target = to.join(entry.path().strip_prefix(from).unwrap_or(entry.path()));
        if entry.depth() == 0 || entry.file_type().is_dir() {
            fs::create_dir_all(&target).at(&target)?;
        } else if entry.file_type().is_symlink() {
            os::symlink(fs::read_link(entry.path()).at(entry.path())?, &target).at(&target)?;
        } else {
            place(entry.path(), &target)?;
        }
    }
    Ok(())
}

pub fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    clone_tree(from, to, |from, to| fs::copy(from, to).at(to).map(drop))
}

/// Drops `.` and folds `..` without looking at the disk.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if cleaned.file_name().is_some() => drop(cleaned.pop()),
            part => cleaned.push(part),
        }
    }
    if cleaned.is_empty() { ".".into() } else { cleaned }
}

/// Follows every link in a path that exists. Unlike `canonicalize`, it keeps a relative path relative.
pub fn follow_links(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |dir, step| match fs::read_link(dir.join(step)) {
        Ok(target) => follow_links(&dir.join(target)),
        Err(_) => clean(&dir.join(step)),
    })
}

/// Runs slow file work off the thread that drives the downloads.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

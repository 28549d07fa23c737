//! Everything in this crate that depends on the operating system.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io;
pub use std::os::unix::fs::symlink;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

/// A file's identity, and a stamp that any write to it changes.
#[derive(PartialEq)]
pub struct Stamp {
    pub identity: String,
    pub revision: String,
    /// When the file last changed, since the epoch.
    pub changed: Duration,
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        let changed = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        let revision = format!("{} {}.{} {}", file.size(), file.mtime(), file.mtime_nsec(), changed.as_nanos());
        Self { identity: format!("{}-{}", file.dev(), file.ino()), revision, changed }
    }
}

/// Makes a file that does not exist yet. The user's umask narrows the mode.
pub fn create_new(path: &Path, mode: u32) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)
}

pub fn permissions(mode: u32) -> Permissions {
    Permissions::from_mode(mode)
}

/// Has the disk begin on a part of a file. It is only a hint, which not every system takes.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn read_ahead(file: &File, offset: u64, length: u64) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(file, offset, std::num::NonZeroU64::new(length), rustix::fs::Advice::WillNeed);
}

/// Waits for the kind of lock that OpenTofu takes in a plugin cache. It lasts until the file is closed.
pub fn lock(path: &Path) -> io::Result<File> {
    let file = OpenOptions::new().write(true).create(true).truncate(false).open(path)?;
    loop {
        match rustix::fs::fcntl_lock(&file, rustix::fs::FlockOperation::LockExclusive) {
            // The kernel counts a process as one owner, so it sees a deadlock where two runs each fetch a package that
            // the other waits for. Each download ends by itself.
            Err(rustix::io::Errno::DEADLK) => std::thread::sleep(std::time::Duration::from_millis(20)),
            outcome => return Ok(outcome.map(|()| file)?),
        }
    }
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    let mode = fs::metadata(path)?.mode();
    if mode & 0o100 == 0 { fs::set_permissions(path, permissions(mode | 0o111)) } else { Ok(()) }
}

/// Where providers may be put for every user, or by a desktop's own convention.
pub fn system_plugin_dirs(home: Option<&Path>) -> Vec<PathBuf> {
    let dirs = if cfg!(target_os = "macos") {
        let name = "Library/Application Support/io.terraform/plugins";
        vec![home.map(|home| home.join(name)), Some(Path::new("/").join(name))]
    } else {
        let shared = ["/usr/local/share/terraform/plugins", "/usr/share/terraform/plugins"];
        let own = home.map(|home| home.join(".local/share/terraform/plugins"));
        [own].into_iter().chain(shared.map(|dir| Some(dir.into()))).collect()
    };
    dirs.into_iter().flatten().collect()
}

pub fn open_browser(url: &str) -> io::Result<()> {
    let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    Command::new(opener).arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
}

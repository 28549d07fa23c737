//! Private files, and the lock that the peers take on one.

use std::ffi::OsString;
use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

const PRIVATE: u32 = 0o600;

/// `terraform.tfstate.journal` and the like, which the usual `*.tfstate.*` in `.gitignore` covers.
pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(path);
    name.extend([".", suffix].map(OsString::from));
    name.into()
}

pub fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.is_empty()).unwrap_or(Path::new("."))
}

pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).mode(PRIVATE);
    options
}

/// Only a file's owner may change its mode, and a file that a team shares is still worth saving.
pub fn make_private(file: &File) {
    let _ = file.set_permissions(Permissions::from_mode(PRIVATE));
}

/// A new private file, in the place of any that an interrupted run left.
pub fn create_afresh(path: &Path) -> io::Result<File> {
    absent_is_fine(fs::remove_file(path))?;
    private().create_new(true).open(path)
}

/// Replaces a file all at once with a private one.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|target| !target.is_file()) {
        // Such as /dev/null, which must not be replaced.
        return fs::write(path, bytes);
    }
    let draft = beside(path, "new");
    let written = create_afresh(&draft).and_then(|mut file| file.write_all(bytes));
    written.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| drop(fs::remove_file(&draft)))
}

pub fn absent_is_fine<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Makes the names in a file's folder survive a power cut. Some file systems can't, and have nothing more to offer.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    match File::open(folder(path))?.sync_all() {
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        other => other,
    }
}

pub fn is_at(file: &File, path: &Path) -> bool {
    let identity = |metadata: Metadata| (metadata.dev(), metadata.ino());
    file.metadata().map(identity).is_ok_and(|open| fs::metadata(path).map(identity).is_ok_and(|named| named == open))
}

/// Takes a write lock on the whole file, or says that someone else has it.
pub fn try_lock(file: &File) -> io::Result<bool> {
    match lock_call(file, libc::F_OFD_SETLK) {
        Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => Ok(false),
        other => other.map(|_| true),
    }
}

pub fn is_locked(file: &File) -> io::Result<bool> {
    lock_call(file, libc::F_OFD_GETLK).map(|found| found.l_type != libc::F_UNLCK as libc::c_short)
}

/// These locks exclude the peers' `F_SETLK` ones, but belong to the open file. Theirs belong to the process, which
/// loses them when it closes any copy of the file, as `file("terraform.tfstate")` would. No safe crate of ours has
/// them.
#[allow(unsafe_code)]
fn lock_call(file: &File, command: libc::c_int) -> io::Result<libc::flock> {
    let (l_type, l_whence) = (libc::F_WRLCK as libc::c_short, libc::SEEK_SET as libc::c_short);
    let mut range = libc::flock { l_type, l_whence, l_start: 0, l_len: 0, l_pid: 0 };
    // SAFETY: the descriptor is open, and both commands take a pointer to one `flock`, which outlives the call.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut range) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(range),
    }
}

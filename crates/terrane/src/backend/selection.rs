//! Which workspace is selected.

use std::path::PathBuf;
use std::{fs, io};

use terrane_state::{Backend, DEFAULT_WORKSPACE};

use crate::context::{Context, setting};
use crate::outcome::{OrFail, Outcome, fail};

const VARIABLE: &str = "TF_WORKSPACE";

fn path(cx: &Context) -> PathBuf {
    cx.data_dir.join("environment")
}

pub fn is_overridden() -> bool {
    setting(VARIABLE).is_some()
}

pub fn workspace(cx: &Context) -> Outcome<String> {
    let name = match setting(VARIABLE).map_or_else(|| fs::read_to_string(path(cx)), Ok) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        other => other.or_fail(format!("Cannot read {}", path(cx).display()))?,
    };
    let name = Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or(DEFAULT_WORKSPACE);
    check_name(name).map(|()| name.to_owned())
}

pub fn select(cx: &Context, name: &str) -> Outcome<()> {
    let written = fs::create_dir_all(&cx.data_dir).and_then(|()| fs::write(path(cx), name));
    written.or_fail(format!("Cannot write {}", path(cx).display()))
}

/// A name becomes part of a path or a URL, so it must be one segment that needs no escapes.
pub fn check_name(name: &str) -> Outcome<()> {
    const MARKS: &str = "-_.~$&+=:@";
    if name.chars().all(|c| c.is_ascii_alphanumeric() || MARKS.contains(c)) && !matches!(name, "" | "." | "..") {
        return Ok(());
    }
    fail("Invalid workspace name", format!("{name:?} can't name a workspace. Use letters, digits and any of {MARKS}"))
}

/// The default workspace, then the others in order.
pub async fn names(backend: &dyn Backend) -> Outcome<Vec<String>> {
    let mut names = backend.workspaces().await.or_fail("Cannot list the workspaces")?.unwrap_or_default();
    names.retain(|name| name != DEFAULT_WORKSPACE);
    names.sort();
    names.insert(0, DEFAULT_WORKSPACE.into());
    Ok(names)
}

//! How the loader learns where a called module's files are.

use std::path::{Component, Path, PathBuf};

use terrane_syntax::{Diagnostic, Span};

use crate::Constraints;
use crate::address::ModulePath;

/// A module call, for which a [`Locator`] finds the folder.
#[derive(Clone, Copy, Debug)]
pub struct ModuleRequest<'a> {
    pub path: &'a ModulePath,
    pub source: &'a str,
    pub version: Option<&'a Constraints>,
    /// The calling module's folder.
    pub parent_dir: &'a Path,
    /// The `source` argument.
    pub span: Span,
}

impl ModuleRequest<'_> {
    /// The folder, cleaned of `.` and `..`, if the source is a local path.
    pub fn local_dir(&self) -> Option<PathBuf> {
        let source = self.source.replace('\\', "/");
        (source.starts_with("./") || source.starts_with("../")).then(|| clean_path(&self.parent_dir.join(source)))
    }
}

/// Finds the folder of each module call, local ones too. After a failure the loader goes on with the other calls.
pub trait Locator {
    fn locate(&self, request: &ModuleRequest) -> Result<PathBuf, Diagnostic>;
}

/// Finds modules by local path, and no others.
pub struct LocalModules;

impl Locator for LocalModules {
    fn locate(&self, request: &ModuleRequest) -> Result<PathBuf, Diagnostic> {
        request.local_dir().ok_or_else(|| {
            let detail = format!(
                "{} comes from {:?}, which is not a local path starting with ./ or ../.",
                request.path, request.source
            );
            Diagnostic::error("Module not installed", detail).at(request.span)
        })
    }
}

/// Resolves `.` and `..` without looking at the disk, as `path.module` does.
pub fn clean_path(path: &Path) -> PathBuf {
    let mut parts = vec![];
    for part in path.components() {
        match (part, parts.last()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    if parts.is_empty() { ".".into() } else { parts.into_iter().collect() }
}

//! A configuration's files in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use terrane_syntax::{Diagnostic, FileId, Sources};

use super::{LocalModules, Locator, ModuleRequest};
use crate::Config;

/// A configuration's files, as a saved plan keeps them. It is also the [`Locator`] for them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Text by path, relative to the working folder.
    pub files: BTreeMap<String, String>,
    /// Folders by module path. Calls that aren't listed must be local.
    pub modules: BTreeMap<String, PathBuf>,
}

impl Snapshot {
    pub fn of(config: &Config, sources: &Sources) -> Snapshot {
        let ids: BTreeSet<FileId> = config.walk().flat_map(|node| &node.module.files).copied().collect();
        let files = ids.into_iter().filter_map(|id| sources.get(id));
        Snapshot {
            files: files.map(|file| (file.name.to_string(), file.text.clone())).collect(),
            modules: config.walk().skip(1).map(|node| (node.path.to_string(), node.dir.clone())).collect(),
        }
    }

    /// The names of the files directly in `dir`.
    pub(super) fn list(&self, dir: &Path) -> Vec<String> {
        let prefix = if dir == Path::new(".") { String::new() } else { dir.join("").to_string_lossy().into_owned() };
        let inside = self.files.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix));
        inside.filter(|name| !name.contains('/')).map(str::to_owned).collect()
    }

    /// From pairs of path and text, such as `("child/main.tf", "…")`.
    pub fn from_files<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Snapshot {
        Snapshot {
            files: files.into_iter().map(|(path, text)| (path.into(), text.into())).collect(),
            ..Snapshot::default()
        }
    }
}

impl Locator for Snapshot {
    fn locate(&self, request: &ModuleRequest) -> Result<PathBuf, Diagnostic> {
        self.modules.get(&request.path.to_string()).cloned().map_or_else(|| LocalModules.locate(request), Ok)
    }
}

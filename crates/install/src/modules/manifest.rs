//! `.terraform/modules/modules.json`: what was installed for each module call, and where.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use terrane_config::{Dialect, Locator, ModuleRequest, Version};
use terrane_syntax::Diagnostic;

use super::Source;
use crate::error::{Result, invalid};
use crate::files;

const FILE: &str = "modules/modules.json";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Manifest {
    /// By the names of the calls that lead to the module, joined by dots.
    pub(super) records: BTreeMap<String, Record>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Record {
    pub key: String,
    #[serde(default)]
    pub source: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub version: String,
    pub dir: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Document {
    #[serde(rename = "Modules")]
    modules: Option<Vec<Record>>,
}

impl Manifest {
    /// A missing file is empty.
    pub fn read(data_dir: &Path) -> Result<Self, Diagnostic> {
        let path = data_dir.join(FILE);
        let read = || -> Result<_> {
            let Some(text) = files::read_if_found(&path)?.filter(|text| !text.is_empty()) else { return Ok(None) };
            let document = serde_json::from_str::<Document>(&text);
            Ok(document
                .map_err(|error| invalid!("{} is damaged ({error}); run \"terrane init\"", path.display()))?
                .modules)
        };
        let records =
            read().map_err(|error| error.explain("Failed to read module manifest", "Cannot find the modules"))?;
        Ok(Self { records: records.into_iter().flatten().map(|record| (record.key.clone(), record)).collect() })
    }

    pub(super) fn write(&self, data_dir: &Path) -> Result<()> {
        let document = Document { modules: Some(self.records.values().cloned().collect()) };
        let text = serde_json::to_string(&document).map_err(|error| invalid!("{error}"))?;
        files::write_atomically(&data_dir.join(FILE), &text, 0o644)
    }

    /// The record for a call, if what it describes is still what the call asks for.
    pub(super) fn current(&self, request: &ModuleRequest, source: &Source) -> Result<&Record, Diagnostic> {
        let stale = |summary: &str, problem: String| {
            Diagnostic::error(summary, format!("{problem}. Run \"terrane init\" to install it.")).at(request.span)
        };
        let missing = || stale("Module not installed", "This module is not installed yet".to_owned());
        let record = self.records.get(&key(request)).ok_or_else(missing)?;
        if !Source::parse(&record.source, Dialect::default()).is_ok_and(|installed| installed.serves(source)) {
            return Err(stale("Module source has changed", "The installed module came from another source".to_owned()));
        }
        if let Some(constraints) = request.version.filter(|constraints| !constraints.is_empty())
            && !record.version.parse().is_ok_and(|version: Version| constraints.allows(&version))
        {
            let problem = format!("The installed version, {}, is outside \"{constraints}\"", record.version);
            return Err(stale("Module version requirements have changed", problem));
        }
        if record.dir.is_dir() { Ok(record) } else { Err(missing()) }
    }
}

impl Locator for Manifest {
    fn locate(&self, request: &ModuleRequest) -> Result<PathBuf, Diagnostic> {
        // `Source::serves` does not mind which public registry is the default.
        Ok(self.current(request, &source_of(request, Dialect::default())?)?.dir.clone())
    }
}

pub(super) fn key(request: &ModuleRequest) -> String {
    request.path.0.join(".")
}

pub(super) fn source_of(request: &ModuleRequest, dialect: Dialect) -> Result<Source, Diagnostic> {
    let source = Source::parse(request.source, dialect)
        .map_err(|error| error.explain("Invalid module source address", "Cannot use this source").at(request.span))?;
    if request.version.is_some() && !matches!(source, Source::Registry(..)) {
        let detail = "Only a module from a registry can have a version. For git, put ?ref=TAG in the source.";
        return Err(Diagnostic::error("Invalid registry module source address", detail).at(request.span));
    }
    Ok(source)
}

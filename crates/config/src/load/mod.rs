//! Reads folders into modules, and follows their calls.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use terrane_syntax::{Attribute, Diagnostic, Diagnostics, SourceFile, Sources, Span};
use terrane_value::Value;

use crate::address::ModulePath;
use crate::{Config, Constraints, Dialect, Module, Variable};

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
        todo!()
    }
}

/// Finds the folder of each module call, local ones too. After a failure the loader goes on with the other calls.
pub trait Locator {
    fn locate(&self, request: &ModuleRequest) -> Result<PathBuf, Diagnostic>;
}

/// Finds modules by local path, and no others.
pub struct LocalModules;

impl Locator for LocalModules {
    fn locate(&self, _request: &ModuleRequest) -> Result<PathBuf, Diagnostic> {
        todo!()
    }
}

/// Gives the value that the user set for a root variable, not yet converted to its type. It is asked only for
/// variables that a module source, backend or other early expression needs.
pub trait VariableSource {
    fn value(&self, variable: &Variable) -> Result<Option<Value>, Diagnostics>;
}

impl<F: Fn(&Variable) -> Result<Option<Value>, Diagnostics>> VariableSource for F {
    fn value(&self, variable: &Variable) -> Result<Option<Value>, Diagnostics> {
        self(variable)
    }
}

/// A configuration's files, as a saved plan keeps them. It is also the [`Locator`] for them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Text by path, relative to the working folder.
    pub files: BTreeMap<String, String>,
    /// Folders by module path. Calls that aren't listed must be local.
    pub modules: BTreeMap<String, PathBuf>,
}

impl Snapshot {
    pub fn of(_config: &Config, _sources: &Sources) -> Snapshot {
        todo!()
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
    fn locate(&self, _request: &ModuleRequest) -> Result<PathBuf, Diagnostic> {
        todo!()
    }
}

/// How to read a configuration. Start from [`Loader::new`] and set what differs.
#[derive(Clone)]
pub struct Loader<'a> {
    pub sources: Sources,
    pub dialect: Dialect,
    pub dialect_is_default: bool,
    /// Read this in place of the disk.
    pub snapshot: Option<&'a Snapshot>,
    pub locator: &'a dyn Locator,
    pub variables: Option<&'a dyn VariableSource>,
    pub workspace: &'a str,
}

impl<'a> Loader<'a> {
    pub fn new(sources: &Sources) -> Loader<'a> {
        Loader {
            sources: sources.clone(),
            dialect: Dialect::default(),
            dialect_is_default: false,
            snapshot: None,
            locator: &LocalModules,
            variables: None,
            workspace: "default",
        }
    }

    pub fn from_snapshot(sources: &Sources, snapshot: &'a Snapshot) -> Loader<'a> {
        Loader { snapshot: Some(snapshot), locator: snapshot, ..Loader::new(sources) }
    }

    /// Reads one folder. `files` is empty if it has no configuration files, which is not an error here.
    pub fn module(&self, _dir: &Path, _diagnostics: &mut Diagnostics) -> Arc<Module> {
        todo!()
    }

    /// Reads the root module in `dir` and all that it calls.
    pub fn config(&self, dir: &Path, diagnostics: &mut Diagnostics) -> Config {
        let root = self.module(dir, diagnostics);
        self.tree(dir, root, diagnostics)
    }

    /// Like [`Loader::config`], for a root module that has been read already.
    pub fn tree(&self, _dir: &Path, _root: Arc<Module>, _diagnostics: &mut Diagnostics) -> Config {
        todo!()
    }

    /// The scope for the root module's backend and encryption blocks.
    pub fn early_scope<'s>(&'s self, _dir: &'s Path, _root: &'s Module) -> EarlyScope<'s> {
        todo!()
    }
}

/// The scope of expressions that are evaluated before any provider starts: variables, locals, `path` and `terraform`.
pub struct EarlyScope<'a>(std::marker::PhantomData<&'a ()>);

/// The assignments in a `.tfvars` or `.tfvars.json` file. Their expressions may refer to nothing.
pub fn parse_variable_file(_file: &SourceFile, _diagnostics: &mut Diagnostics) -> Vec<Attribute> {
    todo!()
}

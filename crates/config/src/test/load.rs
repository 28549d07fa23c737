//! Finds test files, and the modules that their runs name.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use terrane_syntax::{Body, Diagnostic, Diagnostics, Name, Span, parse_file};

use super::{DEFAULT_DIRECTORY, Run, TestFile};
use crate::address::ModulePath;
use crate::decode::Decoder;
use crate::load::{Extensions, unreadable};
use crate::{Config, Loader, Locator, ModuleRequest, clean_path};

const TESTS: Extensions = [(".tftest.hcl", ".tofutest.hcl"), (".tftest.json", ".tofutest.json")];
const MOCKS: Extensions = [(".tfmock.hcl", ".tofumock.hcl"), (".tfmock.json", ".tofumock.json")];

impl Loader<'_> {
    /// The test files in the module's folder and in `test_dir` below it, in order of path.
    pub fn test_files(&self, dir: &Path, test_dir: &Path, diagnostics: &mut Diagnostics) -> Vec<TestFile> {
        let mut paths = vec![];
        for folder in [Path::new("."), test_dir] {
            match self.list(&dir.join(folder)) {
                Ok(names) => paths.extend(self.select(&names, TESTS).map(|(name, _)| clean_path(&folder.join(name)))),
                Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                    diagnostics.push(unreadable(folder, &error))
                }
                Err(_) if folder == Path::new(DEFAULT_DIRECTORY) => {}
                Err(_) => diagnostics.push(Diagnostic::warning(
                    "Test directory does not exist",
                    format!("There is no folder {}.", folder.display()),
                )),
            }
        }
        let mut paths: Vec<String> = paths.iter().map(|path| path.to_string_lossy().into_owned()).collect();
        paths.sort();
        paths.dedup();
        let read = |path: String| {
            let body = self.parse(&dir.join(&path), diagnostics)?;
            let mut decoder = Decoder::new(self.dialect, &self.sources);
            let file = decoder.test_file(path, &body, self, dir);
            diagnostics.extend(decoder.diagnostics);
            Some(file)
        };
        paths.into_iter().filter_map(read).collect()
    }

    /// The mock data in a folder, or in one file.
    pub(super) fn mock_files(&self, path: &Path, span: Span, diagnostics: &mut Diagnostics) -> Vec<Body> {
        let paths: Vec<PathBuf> = match self.list(path) {
            Ok(names) => self.select(&names, MOCKS).map(|(name, _)| path.join(name)).collect(),
            Err(error) if error.kind() == ErrorKind::NotADirectory => vec![path.to_owned()],
            Err(error) => {
                diagnostics.push(unreadable(path, &error).at(span));
                vec![]
            }
        };
        paths.iter().filter_map(|path| self.parse(path, diagnostics)).collect()
    }

    fn parse(&self, path: &Path, diagnostics: &mut Diagnostics) -> Option<Body> {
        let file = diagnostics.ok(self.read_file(path))?;
        Some(parse_file(&file, diagnostics))
    }

    /// The tree that a run's `module` block names, if it has one. `dir` is the folder of the module under test.
    pub fn run_module(&self, dir: &Path, file: &TestFile, run: &Run, diagnostics: &mut Diagnostics) -> Option<Config> {
        let module = run.module.as_ref()?;
        let stem = TESTS.iter().flat_map(|(a, b)| [a, b]).find_map(|extension| file.path.strip_suffix(extension))?;
        let prefix = ["test"].into_iter().chain(stem.split('/')).chain([&*run.name]).map(Name::from).collect();
        let locator = Under { prefix: ModulePath(prefix), locator: self.locator };
        let request = ModuleRequest {
            path: &ModulePath::default(),
            source: &module.source,
            version: module.version.as_ref(),
            parent_dir: dir,
            span: module.span,
        };
        let dir = diagnostics.ok(locator.locate(&request).map_err(|error| error.or_at(module.span)))?;
        Some(Loader { locator: &locator, ..self.clone() }.config(&dir, diagnostics))
    }
}

/// A run's module is the root of its own tree, but is installed as if called from `test.FILE.RUN`.
struct Under<'a> {
    prefix: ModulePath,
    locator: &'a dyn Locator,
}

impl Locator for Under<'_> {
    fn locate(&self, request: &ModuleRequest) -> Result<PathBuf, Diagnostic> {
        let path = ModulePath(self.prefix.0.iter().chain(&*request.path.0).cloned().collect());
        self.locator.locate(&ModuleRequest { path: &path, ..*request })
    }
}

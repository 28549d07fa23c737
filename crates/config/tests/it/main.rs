mod addresses;
mod cases;
mod model;
mod providers;
mod versions;

use std::path::Path;

use terrane_config::{Config, Dialect, Loader, Snapshot};
use terrane_syntax::{Diagnostics, Sources};

/// Loads files that are given as one text: `main.tf`, then each other one after a line `-- PATH --`.
fn load(text: &str, dialect: Dialect) -> (Config, Sources, Diagnostics) {
    let mut parts = text.split("\n-- ");
    let main = parts.next().map(|text| ("main.tf", text));
    let snapshot = Snapshot::from_files(main.into_iter().chain(parts.map(|part| part.split_once(" --\n").unwrap())));
    let (sources, mut problems) = (Sources::new(), Diagnostics::new());
    let loader = Loader { dialect, ..Loader::from_snapshot(&sources, &snapshot) };
    let config = loader.config(Path::new("."), &mut problems);
    loader.test_files(Path::new("."), Path::new("tests"), &mut problems);
    (config, sources, problems)
}

#[track_caller]
fn valid(text: &str) -> (Config, Sources) {
    let (config, sources, problems) = load(text, Dialect::OpenTofu);
    assert!(!problems.has_errors(), "{problems}");
    (config, sources)
}

//! Settings, and the choice between OpenTofu's and Terraform's readings.

use std::path::Path;
use std::sync::Arc;
use std::{env, fs};

use terrane_config::Dialect;
use terrane_engine::rules::Settings;
use terrane_install::LockFile;

use super::{Context, once};
use crate::outcome::Outcome;

impl Context {
    /// `.terrane.hcl`.
    pub fn settings(&self) -> Outcome<Arc<Settings>> {
        self.settings.get_or_init(|| Settings::load(Path::new("."), &self.sources).map(Arc::new)).clone()
    }

    /// The user's CLI configuration: mirrors, credentials and overrides.
    pub fn install_settings(&self) -> Outcome<&terrane_install::Settings> {
        once(&self.install_settings, || {
            let (settings, problems) = terrane_install::Settings::load(self.dialect(), &self.original_dir);
            self.warn_later(problems)?;
            Ok(settings)
        })
    }

    pub fn dialect(&self) -> Dialect {
        self.chosen_dialect().unwrap_or_default()
    }

    pub(super) fn chosen_dialect(&self) -> Option<Dialect> {
        // A mistake in the settings is reported when the configuration is loaded.
        let stated = || self.settings().ok()?.dialect;
        let chosen = self.dialect.get().unwrap_or_else(|| stated().or_else(called_as).or_else(shown_by_files));
        self.dialect.set(Some(chosen));
        chosen
    }
}

/// The peer whose name the binary was called by, through a link such as `terraform` or `tofu1.11.5`.
pub fn called_as() -> Option<Dialect> {
    let path = env::args_os().next()?;
    let name = Path::new(&path).file_name()?.to_str()?;
    let names = [("tofu", Dialect::OpenTofu), ("opentofu", Dialect::OpenTofu), ("terraform", Dialect::Terraform)];
    names.into_iter().find_map(|(prefix, dialect)| name.starts_with(prefix).then_some(dialect))
}

fn shown_by_files() -> Option<Dialect> {
    let by_hosts = |file: &str, before: &str| {
        let text = fs::read(file).ok()?;
        let names =
            |dialect: &Dialect| memchr::memmem::find(&text, format!("{before}{}/", dialect.default_host()).as_bytes());
        // OpenTofu comes first, because its users can name the other registry, and Terraform's hardly ever do.
        Dialect::ALL.into_iter().find(|dialect| names(dialect).is_some())
    };
    by_hosts(LockFile::NAME, "provider \"").or_else(|| by_hosts("terraform.tfstate", "provider[\\\""))
}

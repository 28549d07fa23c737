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

/// What each peer leaves in the files that it writes. OpenTofu's signs come first in each file, because its users can
/// name the other registry.
const SIGNS: [(&str, &[(&str, Dialect)]); 2] = [
    (
        LockFile::NAME,
        &[
            ("\"tofu init\"", Dialect::OpenTofu),
            ("provider \"registry.opentofu.org/", Dialect::OpenTofu),
            ("\"terraform init\"", Dialect::Terraform),
            ("provider \"registry.terraform.io/", Dialect::Terraform),
        ],
    ),
    (
        "terraform.tfstate",
        &[
            (r#"provider[\"registry.opentofu.org/"#, Dialect::OpenTofu),
            (r#"provider[\"registry.terraform.io/"#, Dialect::Terraform),
        ],
    ),
];

fn shown_by_files() -> Option<Dialect> {
    SIGNS.iter().find_map(|(file, signs)| {
        let text = fs::read(file).ok()?;
        signs
            .iter()
            .find(|(sign, _)| memchr::memmem::find(&text, sign.as_bytes()).is_some())
            .map(|(_, dialect)| *dialect)
    })
}

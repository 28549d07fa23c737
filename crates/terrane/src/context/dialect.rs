//! Settings, and the choice between OpenTofu's and Terraform's readings.

use std::env;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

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

const PIECE: usize = 32 << 10;

fn shown_by_files() -> Option<Dialect> {
    SIGNS.iter().find_map(|(file, signs)| first_shown(BufReader::new(File::open(file).ok()?), signs).ok()?)
}

/// The dialect of the first of `signs` that is anywhere in the text, which may be too large to hold for this.
fn first_shown(mut text: impl BufRead, signs: &[(&str, Dialect)]) -> io::Result<Option<Dialect>> {
    let (mut piece, mut first) = (Vec::with_capacity(2 * PIECE), signs.len());
    // No sign has a closing bracket, so none is cut in two.
    while first > 0 && (&mut text).take(PIECE as u64).read_to_end(&mut piece)? + text.read_until(b']', &mut piece)? > 0
    {
        let is_shown = |(sign, _): &(&str, _)| memchr::memmem::find(&piece, sign.as_bytes()).is_some();
        first = signs[..first].iter().position(is_shown).unwrap_or(first);
        piece.clear();
    }
    Ok(signs.get(first).map(|(_, dialect)| *dialect))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_is_found_wherever_a_piece_ends_and_opentofus_wins() {
        let (_, signs) = SIGNS[1];
        let [tofu, terraform] = [0, 1].map(|index| signs[index].0);
        for gap in (PIECE - 80..PIECE + 5).map(|length| "]".repeat(length)) {
            let shown = |text: String| first_shown(text.as_bytes(), signs).unwrap();
            assert_eq!(shown(format!("{terraform}{gap}{tofu}")), Some(Dialect::OpenTofu));
            assert_eq!(shown(format!("{gap}{terraform}{gap}")), Some(Dialect::Terraform));
            assert_eq!(shown(gap), None);
        }
    }
}

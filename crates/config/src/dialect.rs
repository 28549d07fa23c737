//! Whose reading applies where OpenTofu and Terraform differ.

use serde::{Deserialize, Serialize};

use crate::Version;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    #[default]
    OpenTofu,
    Terraform,
}

impl Dialect {
    pub const ALL: [Dialect; 2] = [Dialect::OpenTofu, Dialect::Terraform];

    pub fn name(self) -> &'static str {
        match self {
            Dialect::OpenTofu => "OpenTofu",
            Dialect::Terraform => "Terraform",
        }
    }

    /// The registry of providers and modules whose source names no host.
    pub fn default_host(self) -> &'static str {
        match self {
            Dialect::OpenTofu => "registry.opentofu.org",
            Dialect::Terraform => "registry.terraform.io",
        }
    }

    /// The release whose language this is, which `required_version` is checked against.
    pub fn language_version(self) -> Version {
        match self {
            Dialect::OpenTofu => Version::new(1, 11, 5),
            Dialect::Terraform => Version::new(1, 15, 5),
        }
    }
}

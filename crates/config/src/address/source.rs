//! Where a provider comes from.

use std::str::FromStr;

use terrane_syntax::{Diagnostic, Name};

use crate::Dialect;

/// `host/namespace/name`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProviderSource {
    pub host: Name,
    pub namespace: Name,
    pub name: Name,
}

impl ProviderSource {
    pub fn new(host: impl Into<Name>, namespace: impl Into<Name>, name: impl Into<Name>) -> Self {
        Self { host: host.into(), namespace: namespace.into(), name: name.into() }
    }

    /// The provider of `terraform_data` and `terraform_remote_state`.
    pub fn builtin() -> Self {
        Self::new("terraform.io", "builtin", "terraform")
    }

    pub fn is_builtin(&self) -> bool {
        (&*self.host, &*self.namespace) == ("terraform.io", "builtin")
    }

    /// The provider that a local name stands for when no `required_providers` entry gives a source.
    pub fn implied(name: &str, dialect: Dialect) -> ProviderSource {
        match name {
            "terraform" => ProviderSource::builtin(),
            _ => ProviderSource::new(dialect.default_host(), "hashicorp", name),
        }
    }

    /// Reads `[[HOST/]NAMESPACE/]NAME`.
    pub fn parse(text: &str, dialect: Dialect) -> Result<ProviderSource, Diagnostic> {
        let lower = text.to_lowercase();
        let error = |summary: &str, detail: String| Err(Diagnostic::error(summary, detail));
        let source = match lower.split('/').collect::<Vec<_>>()[..] {
            [name] => ProviderSource::implied(name, dialect),
            [namespace, name] => ProviderSource::new(dialect.default_host(), namespace, name),
            [host, namespace, name] => ProviderSource::new(host.trim_suffix(":443"), namespace, name),
            _ => {
                return error(
                    "Invalid provider source string",
                    format!("{text:?} is not of the form [HOST/]NAMESPACE/NAME."),
                );
            }
        };
        const RULE: &str = "may hold only letters, digits and single dashes between them";
        if !is_host(&source.host) {
            return error(
                "Invalid provider source hostname",
                format!("In {text:?}, {:?} is not a host name.", source.host),
            );
        }
        // States from before providers had namespaces were upgraded to the namespace "-".
        if !is_provider_part(&source.namespace) && &*source.namespace != "-" {
            return error("Invalid provider namespace", format!("In {text:?}, the namespace {RULE}."));
        }
        if !is_provider_part(&source.name) {
            return error("Invalid provider type", format!("In {text:?}, the provider's name {RULE}."));
        }
        if let Some(rest) = source.name.strip_prefix("terraform-") {
            let name = rest.trim_prefix("provider-");
            let detail = format!(
                "A source gives the provider's name, not its repository's. Did you mean \"{}/{name}\"?",
                source.namespace
            );
            return error("Invalid provider source", detail);
        }
        Ok(source)
    }

    /// Without the host, where it is the dialect's own.
    pub fn short(&self, dialect: Dialect) -> String {
        if *self.host == *dialect.default_host() {
            format!("{}/{}", self.namespace, self.name)
        } else {
            self.to_string()
        }
    }
}

/// For addresses that a tool wrote, which have all three parts.
impl FromStr for ProviderSource {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<ProviderSource, Diagnostic> {
        ProviderSource::parse(text, Dialect::default())
    }
}

/// Whether `text` can be a provider's name or namespace.
pub(crate) fn is_provider_part(text: &str) -> bool {
    text.split('-').all(|word| !word.is_empty() && word.chars().all(char::is_alphanumeric))
}

fn is_host(text: &str) -> bool {
    let (name, port) = text.split_once(':').unwrap_or((text, "443"));
    let is_label = |label: &str| !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '-');
    port.parse::<u16>().is_ok() && name.split('.').all(is_label)
}

//! What an expression can see.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use terrane_syntax::{Diagnostic, Name, Span, Traversal};
use terrane_value::Value;

use crate::{FunctionError, Signature};

/// The names and provider functions that an expression can use.
///
/// An error from a scope is a fault in the configuration whatever the values are, so neither `try` nor a branch that is
/// not taken hides it. One without a span is placed at the reference.
pub trait Scope {
    /// The value that `reference` starts with, and how many of its steps lead there: 1 for `var.a.b`, which leaves
    /// `.b` to the evaluator. The names that `for` and `dynamic` bind never arrive here.
    fn resolve(&self, reference: &Traversal) -> Result<(Value, usize), Diagnostic>;

    fn provider_signature(&self, function: &ProviderFunction) -> Result<Arc<Signature>, Diagnostic> {
        let detail = format!("No provider is running at this point, so {function} cannot be called.");
        Err(Diagnostic::error("Provider functions not allowed", detail))
    }

    /// The arguments are unmarked, and fit the signature.
    fn call_provider(&self, _function: &ProviderFunction, _args: &[Value]) -> Result<Value, FunctionError> {
        Err(FunctionError::new("no provider is running"))
    }
}

/// The name in a call of `provider::aws::arn_parse` or `provider::aws::west::arn_parse`.
#[derive(Clone, Debug)]
pub struct ProviderFunction {
    /// The provider's local name.
    pub provider: Name,
    pub alias: Option<Name>,
    pub name: Name,
    pub span: Span,
}

impl ProviderFunction {
    pub(crate) fn parse(name: &str, span: Span) -> Option<ProviderFunction> {
        let parts: Vec<&str> = name.strip_prefix("provider::")?.split("::").collect();
        let (provider, alias, name) = match parts[..] {
            [provider, name] => (provider, None, name),
            [provider, alias, name] => (provider, Some(alias.into()), name),
            _ => return None,
        };
        Some(ProviderFunction { provider: provider.into(), alias, name: name.into(), span })
    }
}

impl fmt::Display for ProviderFunction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.alias {
            Some(alias) => write!(f, "provider::{}::{alias}::{}", self.provider, self.name),
            None => write!(f, "provider::{}::{}", self.provider, self.name),
        }
    }
}

/// What built-in functions need from outside. Both dialects have all the functions of both.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// The folder that relative paths start from. Empty means the working folder.
    pub base_dir: PathBuf,
    /// Makes `timestamp`, `uuid` and `bcrypt` unknown, as they are until apply.
    pub pure_only: bool,
    /// What `plantimestamp` gives, in RFC 3339. Unknown when absent.
    pub plan_timestamp: Option<String>,
}

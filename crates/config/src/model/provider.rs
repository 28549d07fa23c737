//! Provider blocks, requirements, and references to them.

use std::fmt;

use terrane_syntax::{Body, Expr, Name, Span};

use crate::Constraints;
use crate::address::ProviderSource;

#[derive(Clone, Debug)]
pub struct ProviderBlock {
    /// The local name.
    pub name: Name,
    pub source: ProviderSource,
    pub alias: Option<Name>,
    pub for_each: Option<Expr>,
    /// From the deprecated `version` argument.
    pub version: Constraints,
    pub body: Body,
    pub span: Span,
}

/// `aws` or `aws.west`
fn label(name: &str, alias: Option<&Name>) -> String {
    alias.map_or_else(|| name.to_owned(), |alias| format!("{name}.{alias}"))
}

impl ProviderBlock {
    /// As a reference to it is written.
    pub fn label(&self) -> String {
        label(&self.name, self.alias.as_ref())
    }

    /// In a child module, an empty block only stands in for a configuration that the caller may pass.
    pub fn is_empty(&self) -> bool {
        let content = self.body.content(&|_| None);
        content.attributes.is_empty() && content.blocks.is_empty()
    }
}

#[derive(Clone, Debug)]
pub struct RequiredProvider {
    pub name: Name,
    pub source: ProviderSource,
    pub version: Constraints,
    /// From `configuration_aliases`.
    pub aliases: Vec<Name>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct ProviderMeta {
    pub name: Name,
    pub source: ProviderSource,
    pub body: Body,
    pub span: Span,
}

/// `aws`, `aws.west` or `aws.region[each.key]`, written or implied by a resource's type.
#[derive(Clone, Debug)]
pub struct ProviderRef {
    pub name: Name,
    /// What `name` means in the module that holds the reference.
    pub source: ProviderSource,
    pub alias: Option<Name>,
    pub key: Option<Expr>,
    /// Whether a `provider` argument wrote it.
    pub explicit: bool,
    pub span: Span,
}

/// Without the instance key.
impl fmt::Display for ProviderRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&label(&self.name, self.alias.as_ref()))
    }
}

/// One item of a module call's `providers`.
#[derive(Clone, Debug)]
pub struct PassedProvider {
    /// The child's local name.
    pub name: Name,
    pub alias: Option<Name>,
    pub span: Span,
    pub in_parent: ProviderRef,
}

impl PassedProvider {
    /// As the child refers to it.
    pub fn label(&self) -> String {
        label(&self.name, self.alias.as_ref())
    }
}

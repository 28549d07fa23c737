//! `resource`, `data` and `ephemeral` blocks.

use terrane_syntax::{Body, Expr, Name, Span, StepKind, Traversal};

use crate::address::Resource;
use crate::{Condition, ProviderRef, Repetition};

#[derive(Clone, Debug)]
pub struct ResourceBlock {
    pub addr: Resource,
    pub provider: ProviderRef,
    pub repetition: Repetition,
    pub depends_on: Vec<Traversal>,
    pub lifecycle: Lifecycle,
    /// For all its provisioners. A provisioner's own arguments win over these.
    pub connection: Option<Body>,
    pub provisioners: Vec<Provisioner>,
    /// What the provider's schema describes: everything but the meta-arguments.
    pub body: Body,
    /// The `check` block that a data source is scoped to.
    pub check: Option<Name>,
    pub type_span: Span,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Lifecycle {
    pub create_before_destroy: bool,
    pub prevent_destroy: bool,
    pub ignore_changes: IgnoreChanges,
    pub replace_triggered_by: Vec<Trigger>,
    pub preconditions: Vec<Condition>,
    pub postconditions: Vec<Condition>,
}

#[derive(Clone, Debug)]
pub enum IgnoreChanges {
    All,
    Paths(Vec<AttributePath>),
}

impl Default for IgnoreChanges {
    fn default() -> IgnoreChanges {
        IgnoreChanges::Paths(vec![])
    }
}

/// A place inside a resource's object. The first step is always `Attr`.
#[derive(Clone, Debug)]
pub struct AttributePath {
    pub steps: Vec<StepKind>,
    pub span: Span,
}

/// An item of `replace_triggered_by`: a managed resource of the same module.
#[derive(Clone, Debug)]
pub struct Trigger {
    pub resource: Resource,
    /// A literal, or an expression over `count.index` or `each.key`.
    pub key: Option<Expr>,
    /// The attribute names and keys that lead to a part of the instance, computed like `key`. Without any, every
    /// change to the instance counts.
    pub steps: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Provisioner {
    pub type_name: Name,
    pub when: When,
    /// `on_failure = continue`
    pub continue_on_failure: bool,
    pub connection: Option<Body>,
    pub body: Body,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Create,
    Destroy,
}

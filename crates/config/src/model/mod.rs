//! A module's blocks as plain data. Each `span` is a block's header, for reporting a problem with the whole block.

mod provider;
mod refactor;
mod resource;

use std::collections::BTreeMap;

pub use provider::*;
pub use refactor::*;
pub use resource::*;
use terrane_lang::TypeConstraint;
use terrane_syntax::{Attribute, Block, Body, Expr, FileId, Name, Span, Traversal};
use terrane_value::Value;

use crate::address::{ProviderSource, Resource};
use crate::{Constraints, Dialect};

/// The files of one folder, with overrides applied.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub files: Vec<FileId>,
    pub dialect: Dialect,
    pub variables: BTreeMap<Name, Variable>,
    pub locals: BTreeMap<Name, Local>,
    pub outputs: BTreeMap<Name, Output>,
    /// Of all three modes, including the data sources inside `check` blocks.
    pub resources: BTreeMap<Resource, ResourceBlock>,
    pub calls: BTreeMap<Name, ModuleCall>,
    pub providers: Vec<ProviderBlock>,
    /// By local name.
    pub required_providers: BTreeMap<Name, RequiredProvider>,
    pub provider_meta: Vec<ProviderMeta>,
    pub required_versions: Vec<(Constraints, Span)>,
    pub backend: Option<Backend>,
    /// A `cloud` block, which only the root module is refused for.
    pub cloud: Option<Span>,
    pub encryption: Option<Block>,
    /// From override files, to be merged over `encryption` in order.
    pub encryption_overrides: Vec<Block>,
    pub checks: BTreeMap<Name, Check>,
    pub moved: Vec<Moved>,
    pub imports: Vec<Import>,
    pub removed: Vec<Removed>,
}

impl Module {
    /// The provider that a local name such as `aws` stands for.
    pub fn provider_source(&self, name: &str) -> ProviderSource {
        match self.required_providers.get(name) {
            Some(required) => required.source.clone(),
            None => ProviderSource::implied(name, self.dialect),
        }
    }

    /// This module's name for a provider.
    pub fn provider_name(&self, source: &ProviderSource) -> Name {
        let required = self.required_providers.values().find(|required| required.source == *source);
        required.map_or(&source.name, |required| &required.name).clone()
    }

    pub fn provider(&self, source: &ProviderSource, alias: Option<&str>) -> Option<&ProviderBlock> {
        self.providers.iter().find(|block| block.source == *source && block.alias.as_deref() == alias)
    }

    /// Every provider that this module declares or uses, with its constraints.
    pub fn provider_requirements(&self) -> BTreeMap<ProviderSource, Constraints> {
        let mut all = BTreeMap::<ProviderSource, Constraints>::new();
        let required = self.required_providers.values().map(|it| (&it.source, &it.version));
        for (source, version) in required.chain(self.providers.iter().map(|it| (&it.source, &it.version))) {
            all.entry(source.clone()).or_default().merge(version);
        }
        let imports =
            self.imports.iter().filter(|it| it.to.module.is_empty() && !self.resources.contains_key(&it.to.resource));
        for source in self.resources.values().map(|it| &it.provider.source).chain(imports.map(|it| &it.provider.source))
        {
            all.entry(source.clone()).or_default();
        }
        all
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub description: Option<String>,
    /// `any` where the block has no `type`.
    pub constraint: TypeConstraint,
    /// Whether the block has a `type`. Without one, or with a primitive one, `-var` text is a string and not HCL.
    pub has_type: bool,
    /// Converted to the type, with the defaults of optional attributes filled in.
    pub default: Option<Value>,
    pub nullable: bool,
    pub sensitive: bool,
    pub ephemeral: bool,
    /// `const = true`: the value must be known while the configuration loads.
    pub constant: bool,
    pub deprecated: Option<String>,
    pub validations: Vec<Condition>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: Name,
    pub expr: Expr,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub name: Name,
    pub description: Option<String>,
    pub value: Expr,
    pub constraint: Option<TypeConstraint>,
    pub sensitive: bool,
    pub ephemeral: bool,
    pub deprecated: Option<String>,
    pub depends_on: Vec<Traversal>,
    pub preconditions: Vec<Condition>,
    pub span: Span,
}

/// A `validation`, `precondition`, `postcondition` or `assert` block.
#[derive(Clone, Debug)]
pub struct Condition {
    pub condition: Expr,
    pub error_message: Expr,
    pub span: Span,
}

/// How many instances a resource or module call has.
#[derive(Clone, Debug, Default)]
pub enum Repetition {
    #[default]
    Single,
    Count(Expr),
    ForEach(Expr),
    /// `lifecycle { enabled = … }`: one instance with no key, or none.
    Enabled(Expr),
}

impl Repetition {
    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Repetition::Single => None,
            Repetition::Count(expr) | Repetition::ForEach(expr) | Repetition::Enabled(expr) => Some(expr),
        }
    }
}

#[derive(Clone, Debug)]
pub struct ModuleCall {
    pub name: Name,
    /// As written. The child's [`Config`](crate::Config) has the values.
    pub source: Expr,
    pub version: Option<Expr>,
    /// The loader has checked that each names a variable of the child, and that no required one is missing.
    pub arguments: BTreeMap<Name, Attribute>,
    pub providers: Vec<PassedProvider>,
    pub repetition: Repetition,
    pub depends_on: Vec<Traversal>,
    /// No warnings about deprecated values from inside the module.
    pub ignore_nested_deprecations: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Backend {
    pub type_name: Name,
    pub type_span: Span,
    pub body: Body,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Check {
    pub name: Name,
    /// The scoped data source, which is in [`Module::resources`].
    pub data: Option<Resource>,
    pub asserts: Vec<Condition>,
    pub span: Span,
}

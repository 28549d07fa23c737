//! Test files: `.tftest.hcl`, `.tofutest.hcl`, their JSON forms, and the `.tfmock.hcl` files that they name.

mod decode;
mod load;

use std::collections::BTreeMap;

use terrane_syntax::{Expr, Name, Span, Traversal};

use crate::address::{InstanceAddr, Mode, Target};
use crate::{Condition, Constraints, PassedProvider, ProviderBlock, Variable};

pub const DEFAULT_DIRECTORY: &str = "tests";

#[derive(Clone, Debug, Default)]
pub struct TestFile {
    /// Relative to the module's folder.
    pub path: String,
    pub variables: BTreeMap<Name, Expr>,
    /// `variable` blocks, which give types and defaults to the values that come from outside.
    pub declared: BTreeMap<Name, Variable>,
    pub providers: Vec<TestProvider>,
    pub overrides: Vec<Override>,
    pub runs: Vec<Run>,
}

/// A `provider` or `mock_provider` block. Its `source` means nothing until a module says what its name stands for.
#[derive(Clone, Debug)]
pub struct TestProvider {
    pub block: ProviderBlock,
    pub mock: Option<Mock>,
}

#[derive(Clone, Debug, Default)]
pub struct Mock {
    /// From `mock_resource` and `mock_data`, by mode and type.
    pub defaults: BTreeMap<(Mode, Name), StandIn>,
    pub overrides: Vec<Override>,
    pub known_at: Option<Command>,
}

/// Values to use in place of those that a provider or a module would compute.
#[derive(Clone, Debug, Default)]
pub struct StandIn {
    /// An object.
    pub values: Option<Expr>,
    /// `override_during`
    pub known_at: Option<Command>,
}

/// An `override_resource`, `override_data` or `override_module` block.
#[derive(Clone, Debug)]
pub struct Override {
    pub target: Target,
    pub stand_in: StandIn,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Plan,
    Apply,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub name: Name,
    pub command: Command,
    pub options: RunOptions,
    pub variables: BTreeMap<Name, Expr>,
    /// What to run in place of the module under test.
    pub module: Option<RunModule>,
    pub state_key: Option<String>,
    pub providers: Vec<PassedProvider>,
    pub overrides: Vec<Override>,
    pub asserts: Vec<Condition>,
    pub expect_failures: Vec<Traversal>,
    pub span: Span,
}

/// `plan_options`
#[derive(Clone, Debug)]
pub struct RunOptions {
    pub refresh_only: bool,
    pub refresh: bool,
    pub replace: Vec<InstanceAddr>,
    pub targets: Vec<Target>,
}

#[derive(Clone, Debug)]
pub struct RunModule {
    pub source: String,
    pub version: Option<Constraints>,
    pub span: Span,
}

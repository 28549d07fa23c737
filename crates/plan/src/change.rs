//! The planned change of one object or root output.

use serde::{Deserialize, Serialize};
use terrane_config::address::{InstanceAddr, ProviderAddr};
use terrane_state::DeposedKey;
use terrane_value::{Path, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    NoOp,
    Create,
    /// A data source that is read during apply.
    Read,
    Update,
    DeleteThenCreate,
    CreateThenDelete,
    Delete,
    /// Removes the object from state and leaves it in place.
    Forget,
    /// An ephemeral resource which each phase opens if it needs it. It has no `before` or `after`.
    Open,
}

impl Action {
    pub fn is_replace(self) -> bool {
        matches!(self, Self::DeleteThenCreate | Self::CreateThenDelete)
    }

    pub fn creates(self) -> bool {
        self == Self::Create || self.is_replace()
    }

    pub fn deletes(self) -> bool {
        matches!(self, Self::Delete | Self::DeleteThenCreate | Self::CreateThenDelete)
    }

    pub fn forgets(self) -> bool {
        self == Self::Forget
    }
}

/// Why an action was chosen. The serialised names are the peers' `action_reason`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    ReplaceBecauseTainted,
    ReplaceBecauseCannotUpdate,
    ReplaceByRequest,
    ReplaceByTriggers,
    DeleteBecauseNoResourceConfig,
    DeleteBecauseWrongRepetition,
    DeleteBecauseCountIndex,
    DeleteBecauseEachKey,
    DeleteBecauseEnabledFalse,
    DeleteBecauseNoModule,
    DeleteBecauseNoMoveTarget,
    ReadBecauseConfigUnknown,
    ReadBecauseDependencyPending,
    ReadBecauseCheckNested,
}

/// How an existing object was found.
#[derive(Clone, Debug, PartialEq)]
pub enum Import {
    Id(String),
    Identity(Value),
}

/// `before` and `after` carry their sensitive marks, the schema's included, and never hold a write-only value.
#[derive(Clone, Debug)]
pub struct Change {
    pub addr: InstanceAddr,
    /// Where the last run left the object, if it has moved.
    pub previous_addr: Option<InstanceAddr>,
    pub deposed: Option<DeposedKey>,
    pub provider: ProviderAddr,
    pub action: Action,
    pub reason: Option<Reason>,
    pub before: Value,
    pub after: Value,
    pub replace_paths: Vec<Path>,
    /// What the provider wants back when the change is applied.
    pub private: Vec<u8>,
    pub import: Option<Import>,
    pub generated_config: Option<String>,
    /// If the delete is refused as in use, the replacement may create first instead.
    pub may_turn_around: bool,
    /// The provider called the object missing, and is still sent the delete.
    pub vanished: bool,
}

impl Change {
    pub fn new(addr: InstanceAddr, provider: ProviderAddr, action: Action, before: Value, after: Value) -> Self {
        Self {
            addr,
            previous_addr: None,
            deposed: None,
            provider,
            action,
            reason: None,
            before,
            after,
            replace_paths: Vec::new(),
            private: Vec::new(),
            import: None,
            generated_config: None,
            may_turn_around: false,
            vanished: false,
        }
    }

    /// Whether applying it changes an object or its place in the state.
    pub fn has_effect(&self) -> bool {
        !matches!(self.action, Action::NoOp | Action::Open) || self.previous_addr.is_some() || self.import.is_some()
    }
}

/// An absent output is null. `before` and `after` are marked as a whole where the output is sensitive.
#[derive(Clone, Debug)]
pub struct OutputChange {
    pub action: Action,
    pub before: Value,
    pub after: Value,
    pub sensitive: bool,
}

//! A whole plan.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use terrane_config::address::{ConfigResource, InstanceAddr, Target};
use terrane_state::{CheckResult, State};
use terrane_syntax::Name;
use terrane_value::Value;

use crate::{Action, Change, OutputChange};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanMode {
    #[default]
    Normal,
    Destroy,
    RefreshOnly,
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub mode: PlanMode,
    pub timestamp: DateTime<Utc>,
    /// The values given for root variables, unmarked. Ephemeral ones are only named.
    pub variables: BTreeMap<Name, Value>,
    pub ephemeral_variables: BTreeSet<Name>,
    pub targets: Vec<Target>,
    pub excludes: Vec<Target>,
    /// Whether apply uses our order and recovers from errors, or does as the peers do.
    pub recover: bool,
    /// Sorted by address, the current object before deposed ones. Unchanged managed objects are listed too.
    pub changes: Vec<Change>,
    /// What differs from the last run's state: `Update`, `Delete`, or `NoOp` for a move alone.
    pub drift: Vec<Change>,
    pub outputs: BTreeMap<Name, OutputChange>,
    /// The state after moves, imports and refreshing. It also holds the pending creates of earlier runs.
    pub prior_state: State,
    pub checks: Vec<CheckResult>,
    pub vanished: Vec<Vanished>,
    pub deferred: Deferred,
    /// Planning failed, so the plan is partial and cannot be applied.
    pub errored: bool,
}

/// An object that counts as deleted although its provider reported an error.
#[derive(Clone, Debug)]
pub struct Vanished {
    pub addr: InstanceAddr,
    /// The provider's words without secrets. Absent when the user said so with `-gone`.
    pub message: Option<String>,
}

/// The work that is left to a later round.
#[derive(Clone, Debug, Default)]
pub struct Deferred {
    pub causes: Vec<Deferral>,
    /// Every resource that waits, sorted.
    pub resources: Vec<ConfigResource>,
    /// The resources that earlier rounds have finished, sorted. They are not planned again.
    pub settled: Vec<ConfigResource>,
}

/// A block that cannot be planned until more is known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deferral {
    /// The address of the resource, module call or provider configuration.
    pub block: String,
    /// `count`, `for_each`, `enabled` or `configuration`.
    pub unknown: String,
}

impl Deferred {
    pub fn is_empty(&self) -> bool {
        self.causes.is_empty()
    }
}

impl Plan {
    /// Whether there is anything to approve: the peers' exit status 2.
    pub fn has_changes(&self) -> bool {
        let outputs = self.outputs.values().any(|output| output.action != Action::NoOp);
        let drift = self.mode == PlanMode::RefreshOnly && !self.drift.is_empty();
        outputs || drift || !self.deferred.is_empty() || self.changes.iter().any(Change::has_effect)
    }
}

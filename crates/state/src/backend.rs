//! What every place that keeps states can do.

use std::sync::Arc;

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use terrane_syntax::Diagnostics;

use crate::{Codec, Error, LockInfo, Recorder, Result, State};

pub const DEFAULT_WORKSPACE: &str = "default";

/// Keeps one state for each workspace.
#[async_trait]
pub trait Backend: Send + Sync {
    /// The names other than the default's, in any order. `None` if this backend can only have the default.
    async fn workspaces(&self) -> Result<Option<Vec<String>>>;

    /// Reads nothing yet, and the workspace need not exist.
    fn open(&self, workspace: &str, codec: Codec) -> Result<Arc<dyn Store>>;
}

/// One workspace's state and its lock. Lock first if at all, and read before anything that writes.
#[async_trait]
pub trait Store: Recorder {
    /// Where the state is, for messages. Never holds a secret.
    fn location(&self) -> String;

    /// Fails at once with [`Error::Locked`] if a live run has the lock.
    async fn try_lock(&self, info: &LockInfo) -> Result<()>;

    /// Does nothing unless this store took the lock.
    async fn unlock(&self) -> Result<()>;

    /// Releases another run's lock, if it has that ID.
    async fn force_unlock(&self, id: &str) -> Result<()>;

    async fn read(&self) -> Result<State>;

    /// Stores the content of `state` under the next serial, unless it is what the store holds.
    async fn save(&self, state: &State) -> Result<()>;

    /// Stores `state` with its own lineage and serial.
    async fn overwrite(&self, state: &State) -> Result<()>;

    /// The newest state that this run has read, recorded or tried to save, labelled as it is or would be stored.
    async fn latest(&self) -> State;

    /// Makes an empty workspace exist.
    async fn create(&self) -> Result<()>;

    /// Removes the workspace, and releases the lock.
    async fn delete(&self) -> Result<()>;

    /// The versions that the store keeps, newest first, starting with the current one.
    async fn history(&self) -> Result<Vec<Version>>;

    async fn read_version(&self, id: &str) -> Result<State>;

    /// What the user should be told since the last call, such as that a dead run's journal was folded in.
    fn take_warnings(&self) -> Diagnostics;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub id: String,
    pub written: DateTime<Utc>,
}

/// What a store holds, as far as this run knows, and so what it must write next.
#[derive(Clone, Default)]
pub struct Stored {
    pub state: State,
    /// The bytes must be written again even if the content stays the same.
    pub outdated: bool,
    /// Made once, so that every attempt at a first write has the same lineage.
    first_lineage: std::sync::OnceLock<Arc<str>>,
}

impl Stored {
    pub fn new(state: State, outdated: bool) -> Self {
        Self { state, outdated, ..Self::default() }
    }

    /// `state` with the lineage and serial to write it under. `None` if there is nothing to write.
    pub fn successor(&self, state: &State) -> Option<State> {
        if self.state.is_stored() && !self.outdated && self.state.same_content(state) {
            return None;
        }
        let lineage = match self.state.lineage.is_empty() {
            true => self.first_lineage.get_or_init(|| uuid::Uuid::new_v4().to_string().into()),
            false => &self.state.lineage,
        };
        Some(State { lineage: lineage.clone(), serial: self.state.serial.saturating_add(1), ..state.clone() })
    }

    /// `state` labelled as it is or would be stored.
    pub fn label(&self, state: &State) -> State {
        self.successor(state).unwrap_or_else(|| self.state.clone())
    }

    /// Refuses a state that was made from another history than the store's.
    pub fn check_lineage(&self, state: &State) -> Result<()> {
        let (ours, theirs) = (&state.lineage, &self.state.lineage);
        if ours.is_empty() || theirs.is_empty() || ours == theirs {
            return Ok(());
        }
        Err(Error::Failed(format!("The stored state has the lineage {theirs}, and this run's has {ours}.")))
    }
}

//! What the engine reports while it works, and its account at the end.

use std::time::Duration;

use terrane_config::address::InstanceAddr;
use terrane_state::DeposedKey;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Refresh,
    Import,
    /// Of a data source.
    Read,
    Create,
    Update,
    Delete,
    Forget,
    /// Of an ephemeral resource, as are `Renew` and `Close`.
    Open,
    Renew,
    Close,
}

/// A response to a provider's error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    /// Attempt number `attempt` follows after `delay`.
    Retry { attempt: u32, delay: Duration },
    /// The step is tried again after the other steps, which may release the object.
    Wait,
    /// A delete was refused, so it now follows the steps that release the object.
    TurnAround,
    /// A step that was moved ahead of a delete met a conflict, so it now follows that delete.
    FallBack,
    /// The object is gone, which is what the delete was for.
    AlreadyGone,
    /// What this run created is unusable or went with an older object, so it is created again.
    CreateAgain,
    /// The provider crashed and was started again.
    Restart,
}

/// No text in an event holds a sensitive value.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// An apply begins, of this many operations. A replacement is two.
    Applying {
        operations: usize,
    },
    /// `id` is the attribute that best identifies the object, with its value.
    Started {
        addr: &'a InstanceAddr,
        deposed: Option<&'a DeposedKey>,
        operation: Operation,
        id: Option<(&'a str, &'a str)>,
    },
    Finished {
        addr: &'a InstanceAddr,
        deposed: Option<&'a DeposedKey>,
        operation: Operation,
        id: Option<(&'a str, &'a str)>,
        elapsed: Duration,
    },
    Failed {
        addr: &'a InstanceAddr,
        deposed: Option<&'a DeposedKey>,
        operation: Operation,
        elapsed: Duration,
    },
    /// After `Wait`, `TurnAround` and `FallBack` the operation is no longer running, and is `Started` again later.
    Recovering {
        addr: &'a InstanceAddr,
        deposed: Option<&'a DeposedKey>,
        operation: Operation,
        recovery: Recovery,
        /// The error's class, such as `busy`.
        class: &'a str,
        /// The provider's words, on one line.
        cause: &'a str,
    },
    Provisioning {
        addr: &'a InstanceAddr,
        provisioner: &'a str,
    },
    ProvisionerOutput {
        addr: &'a InstanceAddr,
        provisioner: &'a str,
        line: &'a str,
    },
    Provisioned {
        addr: &'a InstanceAddr,
        provisioner: &'a str,
        failed: bool,
    },
}

pub trait Observer: Send + Sync {
    fn event(&self, event: &Event<'_>);
}

/// Ignores every event.
pub struct Silent;

impl Observer for Silent {
    fn event(&self, _: &Event<'_>) {}
}

/// What an apply has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub imported: usize,
    pub added: usize,
    pub changed: usize,
    pub destroyed: usize,
    pub forgotten: usize,
    pub retries: usize,
    pub turned_around: usize,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.imported += other.imported;
        self.added += other.added;
        self.changed += other.changed;
        self.destroyed += other.destroyed;
        self.forgotten += other.forgotten;
        self.retries += other.retries;
        self.turned_around += other.turned_around;
    }
}

/// An operation of the plan that an apply did not complete.
#[derive(Clone, Debug)]
pub struct Unfinished {
    pub addr: InstanceAddr,
    pub deposed: Option<DeposedKey>,
    pub operation: Operation,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Something that it waits for failed, or the run was interrupted.
    NotStarted,
    Failed {
        attempts: u32,
    },
    /// A create that may have taken effect. The state names it as pending.
    Unknown,
}

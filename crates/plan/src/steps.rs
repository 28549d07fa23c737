//! The order of an apply, as users see it.

use std::fmt::{self, Display, Formatter};

use terrane_config::address::InstanceAddr;
use terrane_state::DeposedKey;

use crate::Operation;

/// Steps in an order in which they could run, and what each waits for.
#[derive(Clone, Debug, Default)]
pub struct Steps {
    pub steps: Vec<Step>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// A call to a provider about one object.
    Object { addr: InstanceAddr, deposed: Option<DeposedKey>, operation: Operation },
    /// Evaluating a named part of the configuration, such as a local value or a provider configuration.
    Evaluate(String),
    /// Joins a group of steps to another without an edge for each pair. Look through it.
    Barrier,
}

/// The step at index `first` ends before the one at `then` starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub first: usize,
    pub then: usize,
    pub why: Why,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Why {
    /// Only joins a step to a barrier. Another edge on the way has the reason.
    Member,
    Reference,
    Provider,
    Replacement,
    /// Rule 1: an object is deleted before what it depended on.
    DependentDeletedFirst,
    /// Rule 1: a delete goes before the writes of what the object depended on, or what depended on it.
    DeleteBeforeWrite,
    /// Rule 2.
    CreateBeforeDestroy,
    /// Rule 3.
    Release,
    /// Rule 4.
    MaybeSameObject,
}

impl Display for Why {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Member => "it is part of the same group",
            Self::Reference => "the configuration refers to it",
            Self::Provider => "its provider needs it",
            Self::Replacement => "it is the other half of the replacement",
            Self::DependentDeletedFirst => "a dependent is deleted first",
            Self::DeleteBeforeWrite => "a delete goes before the writes around it",
            Self::CreateBeforeDestroy => "the old object stays until nothing needs it",
            Self::Release => "the update releases the object",
            Self::MaybeSameObject => "the two may be the same object",
        })
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Object { addr, deposed, operation } => {
                let verb = format!("{operation:?}").to_lowercase();
                write!(f, "{verb} {addr}{}", if deposed.is_some() { " (deposed)" } else { "" })
            }
            Self::Evaluate(name) => write!(f, "evaluate {name}"),
            Self::Barrier => f.write_str("barrier"),
        }
    }
}

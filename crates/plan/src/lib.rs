//! What a run will do and what it is doing: changes, steps, events and the saved plan.
//!
//! This crate is plain data. The engine computes it and the views render it.

mod change;
mod event;
mod plan;
pub mod saved;
mod steps;

pub use change::{Action, Change, Import, OutputChange, Reason};
pub use event::{Event, Observer, Operation, Outcome, Recovery, Silent, Tally, Unfinished};
pub use plan::{Deferral, Deferred, Plan, PlanMode, Vanished};
pub use steps::{Edge, Step, Steps, Why};

//! The state model, format 4, the journal and the local backend.

mod error;
mod object;
mod record;
mod recorder;
mod state;

pub use error::Error;
pub use object::{Attributes, Object, UnknownFields};
pub use record::Record;
pub use recorder::{MemoryRecorder, Recorder, lock};
pub use state::{
    CheckResult, CheckStatus, CheckedObject, DeposedKey, Instance, Output, Pending, State, new_deposed_key,
};

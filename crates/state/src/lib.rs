//! The state model, format 4, the journal and the local backend.

mod backend;
mod codec;
mod error;
pub mod format;
pub mod local;
mod lock_info;
mod object;
mod record;
mod recorder;
mod state;

pub use backend::{Backend, DEFAULT_WORKSPACE, Store, Stored, Version};
pub use codec::{Cipher, Codec, Opened};
pub use error::{Error, Result};
pub use lock_info::LockInfo;
pub use object::{Attributes, Object, UnknownFields};
pub use record::Record;
pub use recorder::{Backlog, MemoryRecorder, Recorder, lock};
pub use state::{
    CheckResult, CheckStatus, CheckedObject, DeposedKey, Instance, Output, Pending, State, new_deposed_key,
};

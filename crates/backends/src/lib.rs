//! Remote state and its encryption.

mod arguments;
mod encryption;
mod kind;

pub use arguments::{Argument, Mistake, Settings, Shape};
pub use encryption::{Encryption, Evaluate, is_sealed};
pub use kind::{Kind, LOCAL, local};

//! The command line as data: commands and flags are described once, and parsing, help and completion follow from that.

mod args;
mod command;
pub mod completion;
pub mod flags;
pub mod help;
mod invocation;

pub use args::{Args, parse_bool};
pub use command::{Command, Flag};
pub use invocation::{Invocation, Request};

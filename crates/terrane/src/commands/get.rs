//! `get`.

use crate::cli::Command;

pub const COMMANDS: &[Command] = &[];

//! How objects and operations are named in every rendering.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use terrane_config::address::{InstanceAddr, Mode};
use terrane_plan::{Change, Operation};
use terrane_state::DeposedKey;

/// An instance's current object, or one of its deposed ones.
#[derive(Clone, Copy)]
pub(crate) struct ObjectName<'a>(pub &'a InstanceAddr, pub Option<&'a DeposedKey>);

impl ObjectName<'_> {
    pub fn of(change: &Change) -> ObjectName<'_> {
        ObjectName(&change.addr, change.deposed.as_ref())
    }
}

impl Display for ObjectName<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)?;
        self.1.map_or(Ok(()), |key| write!(f, " (deposed object {key})"))
    }
}

/// `resource "aws_vpc" "main"`
pub(crate) struct BlockHeader<'a>(pub &'a InstanceAddr);

impl Display for BlockHeader<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let resource = &self.0.resource;
        let keyword = if resource.mode == Mode::Managed { "resource" } else { mode_name(resource.mode) };
        write!(f, "{keyword} \"{}\" \"{}\"", resource.type_name, resource.name)
    }
}

pub(crate) fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Managed => "managed",
        Mode::Data => "data",
        Mode::Ephemeral => "ephemeral",
    }
}

/// The peers' words for an operation.
pub(crate) struct Words {
    pub verb: &'static str,
    pub doing: &'static str,
    pub noun: &'static str,
}

pub(crate) fn words(operation: Operation) -> Words {
    let (verb, doing, noun) = match operation {
        Operation::Refresh => ("refresh", "Refreshing state", "Refresh"),
        Operation::Import => ("import", "Importing", "Import"),
        Operation::Read => ("read", "Reading", "Read"),
        Operation::Create => ("create", "Creating", "Creation"),
        Operation::Update => ("update", "Modifying", "Modifications"),
        Operation::Delete => ("delete", "Destroying", "Destruction"),
        Operation::Forget => ("forget", "Removing", "Removal"),
        Operation::Open => ("open", "Opening", "Open"),
        Operation::Renew => ("renew", "Renewing", "Renew"),
        Operation::Close => ("close", "Closing", "Close"),
    };
    Words { verb, doing, noun }
}

/// To the nearest second: `5s`, `1m5s`, `1h0m5s`.
#[derive(Clone, Copy)]
pub(crate) struct Elapsed(pub Duration);

impl Elapsed {
    pub fn seconds(self) -> u64 {
        (self.0 + Duration::from_millis(500)).as_secs()
    }
}

impl Display for Elapsed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.seconds() {
            seconds @ ..60 => write!(f, "{seconds}s"),
            seconds @ ..3600 => write!(f, "{}m{}s", seconds / 60, seconds % 60),
            seconds => write!(f, "{}h{}m{}s", seconds / 3600, seconds / 60 % 60, seconds % 60),
        }
    }
}

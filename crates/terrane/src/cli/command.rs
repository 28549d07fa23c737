//! The description of a command and its flags.

use std::ops::RangeInclusive;

use super::flags;
use crate::context::Context;
use crate::outcome::Outcome;

pub struct Command {
    /// One word, or two for a subcommand, such as `state list`.
    pub name: &'static str,
    /// One line for the list of commands, without a full stop.
    pub summary: &'static str,
    /// The paragraphs of `-help`. They are wrapped when shown.
    pub about: &'static str,
    /// Such as `ADDRESS [PLAN]` or `[ADDRESS...]`. It also decides how many operands are accepted.
    pub operands: &'static str,
    /// Its own flags and the shared groups that it takes. [`flags::EVERYWHERE`] is implied.
    pub flags: &'static [&'static [Flag]],
    /// Whole command lines, one a line.
    pub example: &'static str,
    pub run: fn(&Context) -> Outcome,
}

impl Command {
    pub fn all_flags(&self) -> impl Iterator<Item = &'static Flag> + use<> {
        self.flags.iter().copied().flatten().chain(flags::EVERYWHERE)
    }

    pub fn listed_flags(&self) -> impl Iterator<Item = &'static Flag> + use<> {
        self.all_flags().filter(|flag| !flag.help.is_empty())
    }

    pub fn flag(&self, name: &str) -> Option<&'static Flag> {
        self.all_flags().find(|flag| flag.name == name)
    }

    pub fn operand_count(&self) -> RangeInclusive<usize> {
        let words = || self.operands.split_whitespace();
        let least = words().filter(|word| !word.starts_with('[')).count();
        least..=if self.operands.contains("...") { usize::MAX } else { words().count() }
    }
}

pub struct Flag {
    pub name: &'static str,
    pub kind: Kind,
    /// Empty for a flag that help and completion leave out.
    pub help: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// True or false, with the value that it has when absent.
    Switch(bool),
    /// Any text, with the placeholder that help shows.
    Text(&'static str),
    /// A whole number. As in OpenTofu, 0 asks for the default.
    Count,
    /// A length of time, such as `1m30s`.
    Duration,
}

impl Flag {
    /// Off unless given.
    pub const fn switch(name: &'static str, help: &'static str) -> Flag {
        Flag { name, kind: Kind::Switch(false), help }
    }

    /// On unless given as `-name=false`, which is the form that `help` describes.
    pub const fn unless_false(name: &'static str, help: &'static str) -> Flag {
        Flag { name, kind: Kind::Switch(true), help }
    }

    /// Takes any text, and may be repeated.
    pub const fn text(name: &'static str, placeholder: &'static str, help: &'static str) -> Flag {
        Flag { name, kind: Kind::Text(placeholder), help }
    }

    pub const fn count(name: &'static str, help: &'static str) -> Flag {
        Flag { name, kind: Kind::Count, help }
    }

    pub const fn duration(name: &'static str, help: &'static str) -> Flag {
        Flag { name, kind: Kind::Duration, help }
    }

    /// How help writes it.
    pub fn usage(&self) -> String {
        let value = match self.kind {
            Kind::Switch(false) => return format!("-{}", self.name),
            Kind::Switch(true) => "false",
            Kind::Text(placeholder) => placeholder,
            Kind::Count => "N",
            Kind::Duration => "DURATION",
        };
        format!("-{}={value}", self.name)
    }
}

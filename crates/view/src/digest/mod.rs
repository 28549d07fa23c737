//! A plan in a few lines, with what is dangerous first.

mod cause;
mod renames;

use terrane_plan::{Action, Change};
use terrane_syntax::Sources;

use crate::PlanView;
use crate::grouping::group_by;
use crate::names::ObjectName;
use crate::plan::{shown_changes, write_symbol};
use crate::text::{Style, Text, counted, some_of};
pub(crate) use cause::Causes;
use cause::changed_attributes;
use renames::{Rename, renames};

/// Below a full diff, only this many lines of harmless changes and of suggestions are shown.
const MOST_HARMLESS: usize = 12;

pub(crate) struct Digest<'a> {
    pub lines: Vec<Line<'a>>,
    renames: Vec<Rename>,
}

/// The instances of one block that change in the same way.
pub(crate) struct Line<'a> {
    pub changes: Vec<&'a Change>,
    /// What happens and why.
    pub story: String,
}

/// Lower is more dangerous.
fn rank(action: Action) -> u8 {
    match action {
        Action::Delete => 0,
        Action::DeleteThenCreate | Action::CreateThenDelete => 1,
        Action::Forget => 2,
        Action::Update => 3,
        Action::Create => 4,
        Action::Read | Action::NoOp | Action::Open => 5,
    }
}

impl Line<'_> {
    pub fn action(&self) -> Action {
        self.changes[0].action
    }

    pub fn is_dangerous(&self) -> bool {
        rank(self.action()) < rank(Action::Update)
    }

    pub fn subject(&self) -> String {
        let first = &self.changes[0].addr;
        match self.changes.len() {
            1 => ObjectName::of(self.changes[0]).to_string(),
            count if self.changes.iter().any(|change| change.addr.module != first.module) => {
                format!("{} ({count} instances)", first.config())
            }
            count if self.is_dangerous() && self.changes[0].deposed.is_none() => {
                let keys: Vec<_> = self.changes.iter().map(|change| &change.addr.key).collect();
                format!("{} ({count} instances: {})", first.resource_addr(), some_of(&keys, 3))
            }
            count => format!("{} ({count} instances)", first.resource_addr()),
        }
    }
}

impl<'a> Digest<'a> {
    pub fn new(view: &PlanView<'a>, sources: &'a Sources) -> Digest<'a> {
        let mut groups = group_by(shown_changes(view.plan), |&change| {
            let attributes = if change.action == Action::Update { changed_attributes(change) } else { Vec::new() };
            let flags = (change.deposed.is_some(), change.previous_addr.is_some(), change.import.is_some());
            (change.addr.config(), change.action, change.reason, &change.replace_paths, attributes, flags)
        });
        groups.sort_by_key(|(_, changes)| rank(changes[0].action));
        let mut causes = Causes::new(view, sources);
        let lines =
            groups.into_iter().map(|(_, changes)| Line { story: causes.summary(changes[0], changes.len()), changes });
        Digest { lines: lines.collect(), renames: renames(view) }
    }

    /// With `whole`, no line is left out.
    pub fn write(&self, out: &mut Text, whole: bool) {
        if self.lines.is_empty() {
            return;
        }
        let most = if whole { usize::MAX } else { MOST_HARMLESS };
        let dangerous = self.lines.partition_point(Line::is_dangerous);
        let (shown, rest) = self.lines.split_at(dangerous.saturating_add(most).min(self.lines.len()));
        out.push("\n").paint(Style::Bold, "Digest:").push("\n");
        for line in shown {
            write_symbol(out, line.action()).paint(Style::Bold, line.subject()).push(": ").push(&line.story).push("\n");
        }
        if !rest.is_empty() {
            let changes = rest.iter().map(|line| line.changes.len()).sum();
            out.put(format_args!(
                "    and {} in which nothing is lost (-summary lists all)\n",
                counted(changes, "more change")
            ));
        }
        self.write_renames(out, most);
    }

    pub fn write_renames(&self, out: &mut Text, most: usize) {
        if self.renames.is_empty() {
            return;
        }
        out.push("\n")
            .paint(Style::BoldYellow, "Renamed?")
            .push(" To keep what would be deleted and created anew, add:\n");
        for Rename { from, to } in self.renames.iter().take(most) {
            out.put(format_args!("\n    moved {{\n      from = {from}\n      to   = {to}\n    }}\n"));
        }
        if self.renames.len() > most {
            out.put(format_args!("\n    and {} more (-summary lists all)\n", self.renames.len() - most));
        }
    }
}

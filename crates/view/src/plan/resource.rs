//! The diff of one object, with the comments above it.

use terrane_config::address::Key;
use terrane_plan::{Action, Change, Import, Reason};
use terrane_value::{Type, Value};

use crate::diff::{Look, Node, Printer};
use crate::echoes::conceal_echoes;
use crate::names::{BlockHeader, ObjectName};
use crate::text::{Style, Text, printable};
use crate::{PlanView, Ui};

const LEGEND: [(Action, &str); 7] = [
    (Action::Create, "create"),
    (Action::Update, "update in-place (current -> planned)"),
    (Action::Delete, "destroy"),
    (Action::DeleteThenCreate, "destroy and then create replacement"),
    (Action::CreateThenDelete, "create replacement and then destroy"),
    (Action::Read, "read (data resources)"),
    (Action::Forget, "forget"),
];

fn symbol(action: Action) -> &'static str {
    match action {
        Action::NoOp | Action::Open => "   ",
        Action::Create => "  +",
        Action::Read => " <=",
        Action::Update => "  ~",
        Action::DeleteThenCreate => "-/+",
        Action::CreateThenDelete => "+/-",
        Action::Delete => "  -",
        Action::Forget => "  .",
    }
}

pub(crate) fn write_symbol(out: &mut Text, action: Action) -> &mut Text {
    for c in symbol(action).chars() {
        match c {
            '+' => out.paint(Style::Green, c),
            '-' | '.' => out.paint(Style::Red, c),
            '~' => out.paint(Style::Yellow, c),
            '<' | '=' => out.paint(Style::Cyan, c),
            _ => out.put(c),
        };
    }
    out.push(" ")
}

pub(super) fn write_legend(out: &mut Text, changes: &[&Change]) {
    for (action, meaning) in
        LEGEND.into_iter().filter(|(action, _)| changes.iter().any(|change| change.action == *action))
    {
        write_symbol(out, action).push(meaning).push("\n");
    }
}

/// What completes "because …" or stands alone in brackets, for a delete or a read.
pub(crate) fn explain_reason(change: &Change) -> Option<String> {
    let addr = &change.addr;
    Some(match change.reason? {
        Reason::DeleteBecauseNoResourceConfig => format!("because {} is not in configuration", addr.resource),
        Reason::DeleteBecauseNoMoveTarget => {
            format!("because {} was moved to {addr}, which is not in configuration", change.previous_addr.as_ref()?)
        }
        Reason::DeleteBecauseNoModule => format!("because {} is not in configuration", addr.module),
        Reason::DeleteBecauseWrongRepetition => match addr.key {
            Key::None => "because resource uses count or for_each".into(),
            Key::Index(_) => "because resource does not use count".into(),
            Key::Name(_) => "because resource does not use for_each".into(),
        },
        Reason::DeleteBecauseCountIndex => format!("because index {} is out of range for count", addr.key),
        Reason::DeleteBecauseEachKey => format!("because key {} is not in for_each map", addr.key),
        Reason::DeleteBecauseEnabledFalse => "because enabled is false".into(),
        Reason::ReadBecauseConfigUnknown => "config refers to values not yet known".into(),
        Reason::ReadBecauseDependencyPending => "depends on a resource or a module with changes pending".into(),
        Reason::ReadBecauseCheckNested => "config will be reloaded to verify a check block".into(),
        Reason::ReplaceBecauseTainted
        | Reason::ReplaceBecauseCannotUpdate
        | Reason::ReplaceByRequest
        | Reason::ReplaceByTriggers => return None,
    })
}

impl Ui {
    pub(crate) fn write_change(&self, out: &mut Text, view: &PlanView<'_>, change: &Change) {
        self.write_fate(out, change);
        let remark = |out: &mut Text, text: &str| _ = out.push("  # (").push(text).push(")\n");
        if let Some(reason) = explain_reason(change).filter(|_| change.action != Action::Forget) {
            remark(out, &reason);
        }
        if change.deposed.is_some() && change.action != Action::NoOp {
            remark(out, "left over from a partially-failed replacement of this instance");
        }
        let only_moves = change.action == Action::NoOp && change.previous_addr.is_some();
        if let Some(previous) = change.previous_addr.as_ref().filter(|_| !only_moves) {
            remark(out, &format!("moved from {previous}"));
        }
        let only_imports = change.action == Action::NoOp && !only_moves;
        match &change.import {
            Some(_) if only_imports && change.generated_config.is_some() => remark(out, "config will be generated"),
            Some(_) if only_imports => {}
            Some(Import::Id(id)) => remark(out, &format!("imported from \"{}\"", printable(id))),
            Some(Import::Identity(_)) => remark(out, "will be imported first"),
            None => {}
        }
        if change.import.is_some() && change.action.deletes() {
            out.push("  # ").paint(Style::Yellow, "Warning: this will destroy the imported resource").push("\n");
        }
        let sides = [&change.before, &change.after].map(conceal_echoes);
        self.write_body(out, change, &object_node(view, change, &sides));
    }

    fn write_fate(&self, out: &mut Text, change: &Change) {
        let name = ObjectName::of(change);
        if let (Action::NoOp, Some(previous)) = (change.action, &change.previous_addr) {
            out.paint(Style::Bold, format_args!("  # {previous}"))
                .push(" has moved to ")
                .paint(Style::Bold, name)
                .push("\n");
            return;
        }
        out.paint(Style::Bold, format_args!("  # {name}"));
        match (change.action, change.reason) {
            (Action::NoOp | Action::Open, _) => out.push(" will be imported"),
            (Action::Create, _) => out.push(" will be created"),
            (Action::Read, _) => out.push(" will be read during apply"),
            (Action::Update, _) => out.push(" will be updated in-place"),
            (Action::Delete, _) => out.push(" will be ").paint(Style::BoldRed, "destroyed"),
            (Action::Forget, _) => {
                out.put(format_args!(" will be removed from the {} state ", self.options().product));
                out.paint(Style::BoldRed, "but will not be destroyed")
            }
            (_, Some(Reason::ReplaceBecauseTainted)) => {
                out.push(" is tainted, so it must be ").paint(Style::BoldRed, "replaced")
            }
            (_, Some(Reason::ReplaceByRequest)) => {
                out.push(" will be ").paint(Style::BoldRed, "replaced").push(", as requested")
            }
            (_, Some(Reason::ReplaceByTriggers)) => {
                out.push(" will be ").paint(Style::BoldRed, "replaced").push(" due to changes in replace_triggered_by")
            }
            _ => out.push(" must be ").paint(Style::BoldRed, "replaced"),
        }
        .push("\n");
    }

    pub(super) fn write_body(&self, out: &mut Text, change: &Change, node: &Node<'_>) {
        write_symbol(out, change.action).put(BlockHeader(&change.addr)).push(" ");
        let forgets = change.action == Action::Forget;
        let look = Look { everything: change.import.is_some(), no_null: forgets, ..Look::default() };
        Printer { out, symbols: !forgets, show_sensitive: self.options().show_sensitive }.node(node, look);
        out.push("\n");
    }
}

pub(super) fn object_node<'a>(view: &PlanView<'a>, change: &'a Change, [before, after]: &'a [Value; 2]) -> Node<'a> {
    match view.schema(change) {
        Some(schema) => Node::of_object(before, after, &schema.block, &change.replace_paths),
        None => Node::of_value(before, after, &Type::Dynamic),
    }
}

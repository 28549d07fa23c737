//! What a plan says beyond its changes: objects that may exist or have vanished, work left for later, and order.

use terrane_config::address::InstanceAddr;
use terrane_plan::Plan;

use crate::text::{Style, Text, printable, some_of};

const MOST_NAMED: usize = 10;

pub(crate) fn write_notes(out: &mut Text, plan: &Plan) {
    write_turn_arounds(out, plan);
    write_vanished(out, plan);
    write_deferred(out, plan);
    write_pending(out, plan);
}

fn heading<'a>(out: &'a mut Text, title: &str) -> &'a mut Text {
    out.push("\n").paint(Style::BoldYellow, title).push("\n")
}

fn write_turn_arounds(out: &mut Text, plan: &Plan) {
    let addrs: Vec<_> =
        plan.changes.iter().filter(|change| change.may_turn_around).map(|change| &change.addr).collect();
    if !addrs.is_empty() {
        heading(out, "May turn around:").put(format_args!("  {}\n", some_of(&addrs, MOST_NAMED)));
        out.push("  If the old object's delete is refused as in use, the new one is created first.\n");
    }
}

fn write_vanished(out: &mut Text, plan: &Plan) {
    if !plan.vanished.is_empty() {
        heading(out, "Vanished, and so planned as deleted outside:");
    }
    for vanished in &plan.vanished {
        match &vanished.message {
            Some(message) => out.put(format_args!("  {}: its provider said: {}\n", vanished.addr, printable(message))),
            None => out.put(format_args!("  {}: as -gone says\n", vanished.addr)),
        };
    }
}

fn write_deferred(out: &mut Text, plan: &Plan) {
    if plan.deferred.is_empty() {
        return;
    }
    heading(out, "Deferred to a later round, so this plan is incomplete:");
    for cause in &plan.deferred.causes {
        out.put(format_args!("  {}: its {} is not known until apply\n", cause.block, cause.unknown));
    }
    if !plan.deferred.resources.is_empty() {
        out.put(format_args!("  Not planned yet: {}\n", some_of(&plan.deferred.resources, MOST_NAMED)));
    }
}

fn write_pending(out: &mut Text, plan: &Plan) {
    let importing = |addr: &InstanceAddr| {
        let found = plan.changes.partition_point(|change| change.addr < *addr);
        plan.changes.get(found).is_some_and(|change| change.addr == *addr && change.import.is_some())
    };
    for pending in plan.prior_state.pending.values().filter(|pending| !importing(&pending.addr)) {
        let addr = &pending.addr;
        heading(out, &format!("Pending create: {addr} may already exist."));
        let reason = pending.reason.as_deref().unwrap_or("the run ended before the answer came");
        out.put(format_args!("  An earlier run sent its create, and the outcome is unknown: {}\n", printable(reason)));
        let hints: Vec<_> = pending.hints.iter().map(|(name, value)| format!("{name} = {value:?}")).collect();
        if !hints.is_empty() {
            out.put(format_args!("  Look for one with {}.\n", hints.join(", ")));
        }
        out.push("  If it exists, import it, or an apply may make a second one:\n\n");
        out.put(format_args!("    import {{\n      to = {addr}\n      id = \"ITS-ID\"\n    }}\n"));
    }
}

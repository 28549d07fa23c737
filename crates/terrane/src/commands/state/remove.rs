//! `state rm`.

use std::collections::BTreeSet;

use super::{editing, existing, targets, within};
use crate::context::Context;
use crate::outcome::{Exit, Outcome, fail};

pub fn run(cx: &Context) -> Outcome {
    let targets = targets(cx)?;
    editing(cx, "state-rm", async |workspace, mut state| {
        let before = existing(&state)?.clone();
        let pending = before.pending.keys().filter(|addr| targets.iter().any(|target| target.contains(addr)));
        let addrs: BTreeSet<_> = targets.iter().flat_map(|target| within(&before, target)).chain(pending).collect();
        if cx.args.switch("dry-run") {
            addrs.iter().for_each(|addr| cx.println(format!("Would remove {addr}")));
            if addrs.is_empty() {
                cx.println("Would have removed nothing.");
            }
            return Ok(Exit::Success);
        }
        if addrs.is_empty() {
            return fail("Invalid target address", "No object matches. \"terrane state list\" shows the addresses.");
        }
        for addr in &addrs {
            state.remove(addr);
            state.pending.remove(addr);
        }
        workspace.save_edit(&state).await?;
        addrs.iter().for_each(|addr| cx.println(format!("Removed {addr}")));
        cx.println(format!("Successfully removed {} resource instance(s).", addrs.len()));
        Ok(Exit::Success)
    })
}

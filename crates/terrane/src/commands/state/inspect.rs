//! `state list`, `state show` and `state pull`.

use std::fmt::Write;

use terrane_config::address::{InstanceAddr, Target};
use terrane_state::{State, format};

use super::{existing, targets, within};
use crate::backend;
use crate::commands::show::print_state;
use crate::context::Context;
use crate::outcome::{Exit, Outcome, fail};
use crate::run::keep;

fn read(cx: &Context) -> Outcome<&'static State> {
    cx.ui.reserve_stdout();
    cx.block_on(backend::read(cx)).map(keep)
}

pub fn list(cx: &Context) -> Outcome {
    let targets = targets(cx)?;
    let state = existing(read(cx)?)?;
    let mut addrs: Vec<_> = state.instances().keys().filter(|_| targets.is_empty()).collect();
    for target in &targets {
        let found = within(state, target);
        if found.is_empty() {
            let summary = match target {
                Target::Module(_) => "Unknown module",
                Target::Resource(_) => "Unknown resource",
                Target::Instance(_) => "Unknown resource instance",
            };
            return fail(summary, format!("The state has nothing at {target}. If it is new, apply first."));
        }
        addrs.extend(found);
    }
    if let Some(id) = cx.args.text("id").filter(|id| !id.is_empty()) {
        addrs.retain(|addr| state.current(addr).and_then(|object| object.id()).as_deref() == Some(id));
    }
    let mut lines = String::new();
    addrs.iter().for_each(|addr| _ = writeln!(lines, "{addr}"));
    cx.print(lines);
    Ok(Exit::Success)
}

pub fn show(cx: &Context) -> Outcome {
    let addr: InstanceAddr = cx.args.operands[0].parse()?;
    let state = existing(read(cx)?)?;
    let Some(mut instance) = state.instance(&addr).filter(|instance| instance.current.is_some()).cloned() else {
        let detail = format!("The state has no object at {addr}. \"terrane state list\" shows the addresses.");
        return fail("No instance found for the given address!", detail);
    };
    instance.deposed.clear();
    let mut alone = State::default();
    alone.insert(addr, instance);
    cx.block_on(print_state(cx, &alone)).map(|()| Exit::Success)
}

pub fn pull(cx: &Context) -> Outcome {
    let state = read(cx)?;
    if existing(state).is_ok() {
        cx.print(String::from_utf8_lossy(&format::encode(state, cx.dialect())));
    }
    Ok(Exit::Success)
}

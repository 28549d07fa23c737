//! `taint` and `untaint`.

use std::sync::Arc;

use terrane_state::{Instance, Object};
use terrane_syntax::{Diagnostic, Severity, did_you_mean};

use crate::backend;
use crate::cli::{Command, Flag, flags};
use crate::context::Context;
use crate::outcome::{Exit, Outcome, fail};
use crate::run::{self, options};

const FLAGS: &[&[Flag]] = &[
    &[Flag::switch("allow-missing", "Succeed even if the state has no such instance.")],
    flags::VARIABLES,
    flags::LOCK,
    flags::STATE_IN,
    flags::STATE_OUT,
    flags::REMOTE_VERSION,
];

pub const COMMANDS: &[Command] = &[
    Command {
        name: "taint",
        summary: "Mark an instance as damaged, so that the next apply replaces it",
        about: "Marks the instance in the state, where everyone's next plan sees it. To replace it in one run only, \
                use apply -replace=ADDRESS.",
        operands: "ADDRESS",
        flags: FLAGS,
        example: "terrane taint 'aws_instance.web[0]'",
        run: |cx| cx.block_on(mark(cx, true)),
    },
    Command {
        name: "untaint",
        summary: "Take back the mark that taint or a failed create left",
        about: "Says that the object is in working order, so that the next apply doesn't replace it.",
        operands: "ADDRESS",
        flags: FLAGS,
        example: "terrane untaint 'aws_instance.web[0]'",
        run: |cx| cx.block_on(mark(cx, false)),
    },
];

async fn mark(cx: &Context, tainted: bool) -> Outcome {
    let command = cx.args.command.name;
    let addr = options::managed_instance(&cx.args.operands[0], command)?;
    let workspace = backend::open(cx).await?;
    run::locked(cx, &workspace, command, async |state| {
        let Some((instance, object)) = state.instance(&addr).zip(state.current(&addr)) else {
            let severity = if cx.args.switch("allow-missing") { Severity::Warning } else { Severity::Error };
            let hint = did_you_mean(&addr.to_string(), state.instances().keys().map(ToString::to_string));
            let detail = format!("The state has no current object at {addr}.{hint}");
            return cx.check(Diagnostic::new(severity, "No such resource instance", detail).into());
        };
        if !tainted && !object.tainted {
            return fail("Resource instance is not tainted", format!("{addr} has no mark to take back."));
        }
        let mut state = state.clone();
        let current = Some(Arc::new(Object { tainted, ..Object::clone(object) }));
        state.insert(addr.clone(), Instance { current, ..instance.clone() });
        workspace.save_edit(&state).await?;
        let result = if tainted { "marked as tainted" } else { "successfully untainted" };
        cx.println(format!("Resource instance {addr} has been {result}."));
        Ok(())
    })
    .await?;
    Ok(Exit::Success)
}

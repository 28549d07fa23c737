//! `refresh`.

use terrane_engine::PlanOptions;
use terrane_syntax::Diagnostic;

use crate::cli::{Command, flags};
use crate::context::Context;
use crate::outcome::{Exit, Outcome};
use crate::run::{self, Run, options};

pub const COMMANDS: &[Command] = &[Command {
    name: "refresh",
    summary: "Bring the state up to date with the real objects",
    about: "Reads every object and saves what it finds, without asking. To review that first, use apply -refresh-only.",
    operands: "",
    flags: &[
        options::SCOPE,
        flags::VARIABLES,
        options::RUNNING,
        flags::INPUT,
        flags::JSON_STREAM,
        flags::LOCK,
        flags::STATE_IN,
        flags::STATE_OUT,
    ],
    example: "terrane refresh",
    run: |cx| cx.block_on(refresh(cx)),
}];

/// As in the peers, this makes a normal plan and saves the state that it starts from. So outputs take their planned
/// values, which they don't under `-refresh-only`.
async fn refresh(cx: &Context) -> Outcome {
    cx.start_json_stream();
    let run = Run::open(cx).await?;
    let options = PlanOptions { allow_deferral: true, ..run.options()? };
    run::locked(cx, &run.workspace, "OperationTypeRefresh", async |state| {
        let (plan, mut problems) = run.plan(state, &options).await?;
        if state.instances().is_empty() {
            problems.push(Diagnostic::warning("Empty or non-existent state", "There are no objects to refresh."));
        }
        cx.check(problems)?;
        run.workspace.save_edit(&plan.prior_state).await?;
        cx.ui.outputs(&plan.prior_state);
        Ok(Exit::Success)
    })
    .await
}

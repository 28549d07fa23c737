//! `apply` and `destroy`: the commands that carry out a plan.

use std::panic::{AssertUnwindSafe, resume_unwind};

use futures::FutureExt;
use terrane_engine::{Inputs, PlanOptions};
use terrane_plan::{Plan, PlanMode, Tally};
use terrane_state::State;
use terrane_syntax::{Diagnostic, Diagnostics};

use crate::cli::{Command, Flag, flags};
use crate::context::Context;
use crate::outcome::{Exit, Outcome, fail};
use crate::run::{self, Run, keep, options};
use crate::signals::interrupted;

const APPROVAL: &[Flag] = &[
    Flag::switch("auto-approve", "Don't ask before making changes, in any round."),
    Flag::unless_false("allow-deferral", "Fail where count, for_each or a provider is unknown, and use no rounds."),
];

pub const COMMANDS: &[Command] = &[
    Command {
        name: "apply",
        summary: "Create, change and delete objects to match the configuration",
        about: "Makes a plan, asks for approval, and carries it out. Given a plan that was saved with plan -out, it \
                carries that out without asking.\n\n\
                Where a count, for_each or provider depends on something that doesn't exist yet, it applies what it \
                can, plans the rest, and asks again.",
        operands: "[PLAN]",
        flags: &[
            APPROVAL,
            options::MODES,
            options::SCOPE,
            flags::VARIABLES,
            options::RUNNING,
            flags::INPUT,
            flags::JSON_STREAM,
            flags::LOCK,
            flags::STATE_IN,
            flags::STATE_OUT,
        ],
        example: "terrane apply\nterrane apply next.plan",
        run: apply,
    },
    Command {
        name: "destroy",
        summary: "Delete everything that the state holds",
        about: "Plans to delete every managed object, asks for approval, and does so. The same as apply -destroy.",
        operands: "",
        flags: &[
            APPROVAL,
            options::SCOPE,
            flags::VARIABLES,
            options::RUNNING,
            flags::INPUT,
            flags::JSON_STREAM,
            flags::LOCK,
            flags::STATE_IN,
            flags::STATE_OUT,
        ],
        example: "terrane destroy -target=module.preview",
        run: apply,
    },
];

fn apply(cx: &Context) -> Outcome {
    cx.start_json_stream();
    cx.block_on(async {
        match cx.args.operand(0) {
            Some(path) => apply_saved(cx, path).await,
            None => plan_and_apply(cx).await,
        }
    })?;
    Ok(Exit::Success)
}

async fn plan_and_apply(cx: &Context) -> Outcome<()> {
    if cx.ui.is_json() && !cx.args.switch("auto-approve") {
        let detail = "Under -json nobody can be asked. Apply a saved plan, or add -auto-approve.";
        return fail("Plan file or auto-approve required", detail);
    }
    let run = Run::open(cx).await?;
    let mut options = run.options()?;
    run::locked(cx, &run.workspace, "OperationTypeApply", async |mut state| {
        let mut tally = Tally::default();
        for round in 1.. {
            let plan = approved_plan(&run, state, &options).await.inspect_err(|_| {
                if round > 1 {
                    cx.ui.say("What earlier rounds did is saved, and the next apply goes on from there.");
                }
            })?;
            state = carry_out(&run, plan, &options.inputs, &mut tally).await?;
            if plan.deferred.is_empty() {
                break;
            }
            cx.ui.say(&format!("\nRound {round} is done. Planning what was waiting for it.\n"));
            options = PlanOptions { earlier: plan.deferred.clone(), ..options };
        }
        conclude(cx, options.mode, &tally, state);
        Ok(())
    })
    .await
}

async fn apply_saved(cx: &Context, path: &str) -> Outcome<()> {
    let saved = run::open_saved(cx, path).await?;
    let (run, inputs) = saved.resume(cx).await?;
    // Doing less than the plan allows needs no new approval.
    let plan = if cx.args.switch("recover") { saved.plan } else { keep(Plan { recover: false, ..saved.plan.clone() }) };
    run::locked(cx, &run.workspace, "OperationTypeApply", async |state| {
        saved.check_current(state)?;
        cx.ui.planned_changes(plan);
        let mut tally = Tally::default();
        let state = carry_out(&run, plan, &inputs, &mut tally).await?;
        if !plan.deferred.is_empty() {
            let waiting: String = plan.deferred.resources.iter().map(|addr| format!("\n  {addr}")).collect();
            let detail = format!("The saved plan left these out. Plan and apply again to finish them:{waiting}");
            cx.report(&Diagnostic::warning("Some work was deferred", detail).into());
        }
        conclude(cx, plan.mode, &tally, state);
        Ok(())
    })
    .await
}

async fn approved_plan(run: &Run<'_>, state: &State, options: &PlanOptions) -> Outcome<&'static Plan> {
    let (plan, problems) = run.plan(state, options).await?;
    run.show(plan, problems).await?;
    approve(run, plan)?;
    Ok(plan)
}

fn approve(run: &Run, plan: &Plan) -> Outcome<()> {
    let (cx, product) = (run.cx, run.cx.ui.options().product);
    if cx.args.switch("auto-approve") || !plan.has_changes() {
        return Ok(());
    }
    let (question, effect) = match plan.mode {
        PlanMode::Normal => ("Do you want to perform these actions", "perform the actions described above"),
        PlanMode::Destroy => ("Do you really want to destroy all resources", "destroy all of the above, for good"),
        PlanMode::RefreshOnly => ("Would you like to update the state", "save these findings, and change no object"),
    };
    let place = match run.workspace.name.as_str() {
        "default" => String::new(),
        name => format!(" in workspace {name:?}"),
    };
    let explanation = format!("{product} will {effect}.\nOnly 'yes' will be accepted to approve.");
    if cx.confirm(&format!("\n{question}{place}?"), &explanation)? {
        return Ok(());
    }
    cx.println(if plan.mode == PlanMode::Destroy { "Destroy cancelled." } else { "Apply cancelled." });
    Err(Diagnostics::new())
}

/// Applies one plan and saves the state, whatever else happens.
async fn carry_out(run: &Run<'_>, plan: &Plan, inputs: &Inputs, tally: &mut Tally) -> Outcome<&'static State> {
    let (cx, recorder) = (run.cx, run.workspace.recorder());
    cx.report(&cx.installed()?.override_warning().into_iter().collect());
    cx.ui.flush();
    let applying = AssertUnwindSafe(run.engine.apply(plan, inputs, &*recorder)).catch_unwind();
    let applied = match cx.signals().until_abandoned(applying).await {
        Some(Ok(applied)) => keep(applied),
        cut_short => {
            run.workspace.save_recorded().await?;
            return if let Some(Err(panic)) = cut_short { resume_unwind(panic) } else { interrupted() };
        }
    };
    tracing::debug!("saving the state after {:?}", applied.tally);
    *tally += applied.tally;
    let mut problems = run.wanted(&applied.diagnostics);
    problems.ok(run.workspace.save(&applied.state).await);
    if !problems.has_errors() && !applied.unfinished.is_empty() {
        problems.ok(interrupted::<()>());
    }
    cx.report(&problems);
    if problems.has_errors() {
        cx.ui.gave_up(tally, &applied.unfinished, plan.mode == PlanMode::Destroy);
        return Err(Diagnostics::new());
    }
    Ok(&applied.state)
}

fn conclude(cx: &Context, mode: PlanMode, tally: &Tally, state: &State) {
    // As in the peers, a saved plan to destroy still ends with "Apply complete!", which wrappers look for.
    cx.ui.applied(tally, mode == PlanMode::Destroy && cx.args.operands.is_empty());
    cx.ui.outputs(state);
}

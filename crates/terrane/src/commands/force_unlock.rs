//! `force-unlock`: releasing a lock that its holder left behind.

use crate::backend;
use crate::cli::flags::VARIABLES;
use crate::cli::{Command, Flag};
use crate::context::Context;
use crate::outcome::{Exit, OrFail, Outcome};

pub const COMMANDS: &[Command] = &[Command {
    name: "force-unlock",
    summary: "Release a stuck lock on the state",
    about: "Releases the lock with this ID, which the error about the lock shows. A dead terrane's lock frees itself \
            within a minute, so this is mostly for locks that OpenTofu or Terraform left.",
    operands: "LOCK_ID",
    flags: &[&[Flag::switch("force", "Don't ask first.")], VARIABLES],
    example: "terrane force-unlock 6f1c2b9e-52a4-4c1d-9d53-0c6f4f1f7a10",
    run: |cx| cx.block_on(run(cx)),
}];

async fn run(cx: &Context) -> Outcome {
    let workspace = backend::open(cx).await?;
    let warning =
        "If its holder is still running, two runs could then change the state at once.\nOnly 'yes' will be accepted.";
    if !cx.args.switch("force") && !cx.confirm("Do you really want to force-unlock?", warning)? {
        cx.println("force-unlock cancelled.");
        return Ok(Exit::Failure);
    }
    workspace.store.force_unlock(&cx.args.operands[0]).await.or_fail("Failed to unlock state")?;
    cx.ui.success("The state has been successfully unlocked!");
    Ok(Exit::Success)
}

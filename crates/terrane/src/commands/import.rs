//! `import`.

use terrane_config::Config;
use terrane_config::address::InstanceAddr;
use terrane_syntax::did_you_mean;

use crate::cli::{Command, Flag, flags};
use crate::context::Context;
use crate::outcome::{Exit, Outcome, fail};
use crate::run::{self, Run, options};
use crate::signals::interrupted;

pub const COMMANDS: &[Command] = &[Command {
    name: "import",
    summary: "Put an existing object under a resource's management",
    about: "Finds an object by the ID that its provider documents, and records it in the state at ADDRESS, which the \
            configuration must already declare. It changes no object. An import block does the same as part of a plan \
            that can be reviewed.",
    operands: "ADDRESS ID",
    flags: &[
        &[
            Flag::text("config", "DIR", "Read the configuration from this folder."),
            Flag::count("parallelism", "Allow at most this many calls at once."),
        ],
        flags::VARIABLES,
        flags::INPUT,
        flags::LOCK,
        flags::STATE_IN,
        flags::STATE_OUT,
        flags::REMOTE_VERSION,
    ],
    example: "terrane import aws_s3_bucket.logs my-log-bucket",
    run: |cx| cx.block_on(import(cx)),
}];

async fn import(cx: &Context) -> Outcome {
    let (addr, id) = (options::managed_instance(&cx.args.operands[0], "import")?, &cx.args.operands[1]);
    let run = Run::open(cx).await?;
    check_declared(run.config, &addr)?;
    let inputs = cx.inputs(&run.config.module)?;
    run::locked(cx, &run.workspace, "import", async |state| {
        cx.println(format!("{addr}: Importing from ID {id:?}..."));
        cx.ui.flush();
        let importing = cx.signals().until_abandoned(run.engine.import(state, &inputs, &addr, id));
        let Some((state, problems)) = importing.await else { return interrupted() };
        cx.check(problems)?;
        let Some(state) = state else { return interrupted() };
        run.workspace.save_edit(&state).await?;
        cx.ui.success("\nImport successful!");
        cx.println(format!("\nThe state now has {addr}. Run a plan to see how it differs from the configuration."));
        Ok(Exit::Success)
    })
    .await
}

/// Otherwise the next apply would destroy what was imported.
fn check_declared(config: &Config, addr: &InstanceAddr) -> Outcome<()> {
    let Some(at) = config.descendant(&addr.module.path()) else {
        return fail("Import to non-existent module", format!("The configuration doesn't call {}.", addr.module));
    };
    if at.module.resources.contains_key(&addr.resource) {
        return Ok(());
    }
    let hint = did_you_mean(&addr.resource.to_string(), at.module.resources.keys().map(ToString::to_string));
    let block = format!("resource {:?} {:?} {{}}", addr.resource.type_name, addr.resource.name);
    let summary = format!("Resource address {:?} does not exist in the configuration", addr.config().to_string());
    fail(summary, format!("Declare it first, then fill in its arguments.{hint}\n\n  {block}"))
}

//! `workspace`: several states for one configuration.

use std::sync::Arc;

use terrane_config::address::Mode;
use terrane_state::{Backend, DEFAULT_WORKSPACE};

use super::state::read_file;
use crate::backend::{self, Choice, Workspace};
use crate::cli::flags::{LOCK, VARIABLES};
use crate::cli::{Command, Flag};
use crate::context::Context;
use crate::outcome::{Exit, OrFail, Outcome, fail};
use crate::run::locked;

pub const COMMANDS: &[Command] = &[
    Command {
        name: "workspace list",
        summary: "List the workspaces",
        about: "Lists the backend's workspaces, with a star at the selected one.",
        operands: "",
        flags: &[VARIABLES],
        example: "terrane workspace list",
        run: |cx| cx.block_on(list(cx)),
    },
    Command {
        name: "workspace show",
        summary: "Print the selected workspace's name",
        about: "Prints TF_WORKSPACE if it is set, and otherwise the workspace last selected in this folder.",
        operands: "",
        flags: &[VARIABLES],
        example: "terrane workspace show",
        run: |cx| backend::workspace(cx).map(|name| cx.println(name)).map(|()| Exit::Success),
    },
    Command {
        name: "workspace select",
        summary: "Switch to a workspace",
        about: "Later commands in this folder use that workspace's state.",
        operands: "NAME",
        flags: &[&[Flag::switch("or-create", "Make the workspace if it is missing.")], VARIABLES],
        example: "terrane workspace select -or-create staging",
        run: |cx| cx.block_on(select(cx)),
    },
    Command {
        name: "workspace new",
        summary: "Make a workspace and switch to it",
        about: "The new workspace starts with an empty state.",
        operands: "NAME",
        flags: &[&[Flag::text("state", "FILE", "Start it with a copy of this state.")], LOCK, VARIABLES],
        example: "terrane workspace new staging",
        run: |cx| cx.block_on(new(cx)),
    },
    Command {
        name: "workspace delete",
        summary: "Delete a workspace",
        about: "Deletes a workspace's state. It must not be selected, and must have no objects.",
        operands: "NAME",
        flags: &[&[Flag::switch("force", "Delete it even if it has objects, which go on existing.")], LOCK, VARIABLES],
        example: "terrane workspace delete staging",
        run: |cx| cx.block_on(delete(cx)),
    },
];

/// The backend, and the workspace that the command names.
struct Named<'a> {
    name: &'a str,
    exists: bool,
    choice: Choice,
    backend: Arc<dyn Backend>,
}

impl Named<'_> {
    async fn find(cx: &Context) -> Outcome<Named<'_>> {
        let name = &*cx.args.operands[0];
        backend::check_name(name)?;
        let choice = Choice::current(cx)?;
        let backend = choice.backend(cx)?;
        let exists = backend::names(&*backend).await?.iter().any(|known| known == name);
        Ok(Named { name, exists, choice, backend })
    }

    fn open(&self, cx: &Context) -> Outcome<Workspace> {
        Workspace::within(cx, &self.choice, &*self.backend, self.name)
    }

    fn absent(&self, advice: &str) -> Outcome {
        fail(format!("Workspace {:?} doesn't exist", self.name), advice)
    }
}

async fn list(cx: &Context) -> Outcome {
    cx.ui.reserve_stdout();
    let selected = backend::workspace(cx)?;
    for name in backend::names(&*Choice::current(cx)?.backend(cx)?).await? {
        cx.println(format!("{} {name}", if name == selected { '*' } else { ' ' }));
    }
    cx.println("");
    Ok(Exit::Success)
}

/// Selecting another than the one in `TF_WORKSPACE` would look as if it worked, and later commands would ignore it.
fn check_not_overridden(cx: &Context) -> Outcome<()> {
    let selected = backend::workspace(cx)?;
    if backend::is_overridden() && selected != cx.args.operands[0] {
        return fail(
            "The workspace is set by TF_WORKSPACE",
            format!("It selects {selected:?}. Change it or unset it."),
        );
    }
    Ok(())
}

async fn select(cx: &Context) -> Outcome {
    check_not_overridden(cx)?;
    let named = Named::find(cx).await?;
    if !named.exists {
        return match cx.args.switch("or-create") {
            true => create(cx, &named).await,
            false => named.absent("Make it with \"terrane workspace new\", or give -or-create."),
        };
    }
    if backend::workspace(cx).ok().as_deref() != Some(named.name) {
        backend::select(cx, named.name)?;
        cx.ui.success(&format!("Switched to workspace {:?}.", named.name));
    }
    Ok(Exit::Success)
}

async fn new(cx: &Context) -> Outcome {
    check_not_overridden(cx)?;
    let named = Named::find(cx).await?;
    if named.exists {
        return fail(format!("Workspace {:?} already exists", named.name), "Use it with \"terrane workspace select\".");
    }
    create(cx, &named).await
}

async fn create(cx: &Context, named: &Named<'_>) -> Outcome {
    let start = cx.args.text("state").map(|path| read_file(cx, path)).transpose()?;
    let workspace = named.open(cx)?;
    locked(cx, &workspace, "workspace-new", async |found| {
        workspace.store.create().await.or_fail("Cannot create the workspace")?;
        let Some(mut start) = start.filter(|_| found.is_empty()) else { return Ok(()) };
        // The copy begins a history of its own.
        start.lineage = found.lineage.clone();
        workspace.save_edit(&start).await
    })
    .await?;
    backend::select(cx, named.name)?;
    cx.ui.success(&format!("Created and switched to workspace {:?}!", named.name));
    Ok(Exit::Success)
}

async fn delete(cx: &Context) -> Outcome {
    const CANNOT: &str = "Cannot delete the workspace";
    let named = Named::find(cx).await?;
    if !named.exists {
        return named.absent("\"terrane workspace list\" shows those that do.");
    }
    if named.name == backend::workspace(cx)? {
        return fail(format!("Workspace {:?} is your active workspace", named.name), "Select another one first.");
    }
    if named.name == DEFAULT_WORKSPACE {
        return fail(CANNOT, "The default workspace always exists.");
    }
    let workspace = named.open(cx)?;
    locked(cx, &workspace, "workspace-delete", async |state| {
        let addrs = state.instances().keys().chain(state.pending.keys());
        let objects: String =
            addrs.filter(|addr| addr.resource.mode == Mode::Managed).map(|addr| format!("\n  - {addr}")).collect();
        if !objects.is_empty() && !cx.args.switch("force") {
            let detail =
                format!("It has these objects:{objects}\n\nDestroy them first, or give -force to forget them.");
            return fail("Workspace is not empty", detail);
        }
        workspace.store.delete().await.or_fail(CANNOT)
    })
    .await?;
    cx.ui.success(&format!("Deleted workspace {:?}!", named.name));
    Ok(Exit::Success)
}

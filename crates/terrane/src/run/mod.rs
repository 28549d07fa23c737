//! What the commands that drive the engine have in common.

mod deprecation;
pub mod options;
mod saved;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::sync::Arc;

use futures::FutureExt;
use terrane_config::Config;
use terrane_engine::{Engine, PlanOptions, Setup};
use terrane_plan::{Plan, PlanMode};
use terrane_state::State;
use terrane_syntax::Diagnostics;
use terrane_view::{PlanView, Schemas};

pub use self::deprecation::Deprecations;
pub use self::saved::{adopt_saved, open_saved, save};
use crate::backend::{self, Workspace};
use crate::context::Context;
use crate::outcome::{Outcome, fail};
use crate::signals::interrupted;

/// The working folder's configuration, workspace and engine.
pub struct Run<'a> {
    pub cx: &'a Context,
    pub config: &'static Config,
    pub workspace: Workspace,
    pub engine: &'static Engine<'static>,
    deprecations: Deprecations,
}

impl<'a> Run<'a> {
    pub async fn open(cx: &'a Context) -> Outcome<Run<'a>> {
        let config = keep(cx.config_with_providers()?);
        Run::new(cx, config, backend::open(cx).await?)
    }

    pub fn new(cx: &'a Context, config: &'static Config, workspace: Workspace) -> Outcome<Run<'a>> {
        let mut setup = Setup { workspace: workspace.name.clone(), ..setup(cx)? };
        // The commands that show progress are those that can be told not to.
        if cx.args.command.flag("concise").is_some() {
            setup.observer = Arc::new(cx.ui.clone());
        }
        let deprecations = Deprecations::from_flags(&cx.args)?;
        Ok(Run { cx, config, workspace, engine: keep(Engine::new(config, setup)), deprecations })
    }

    /// The engine's problems, without the warnings that the user has turned off.
    pub fn wanted(&self, problems: &Diagnostics) -> Diagnostics {
        self.deprecations.filter(problems, self.config, &self.cx.sources)
    }

    /// The options that the flags and variables give.
    pub fn options(&self) -> Outcome<PlanOptions> {
        let options = options::from_flags(&self.cx.args)?;
        if self.config.module.files.is_empty()
            && options.mode != PlanMode::Destroy
            && self.cx.args.command.name != "refresh"
        {
            let detail = "This folder has no .tf files, so a plan would destroy everything in the state. If that is \
                          what you want, use destroy or plan -destroy. To work in another folder, use -chdir.";
            return fail("No configuration files", detail);
        }
        Ok(PlanOptions { inputs: self.cx.inputs(&self.config.module)?, ..options })
    }

    /// The plan is partial, and marked as errored, if the problems hold an error.
    pub async fn plan(&self, state: &State, options: &PlanOptions) -> Outcome<(&'static Plan, Diagnostics)> {
        tracing::debug!("planning from serial {} with {} instances", state.serial, state.instances().len());
        self.cx.ui.flush();
        let Some(planned) = self.cx.signals().until_abandoned(self.engine.plan(state, options)).await else {
            return interrupted();
        };
        let planned = keep(planned);
        if self.cx.is_interrupted() {
            return interrupted();
        }
        let mut problems = self.wanted(&planned.diagnostics);
        if options.earlier.is_empty() {
            problems.extend(options::unmatched(options, self.config, state));
        }
        Ok((&planned.plan, problems))
    }

    /// Prints a plan, then its problems. It fails if they hold an error.
    pub async fn show(&self, plan: &Plan, mut problems: Diagnostics) -> Outcome<()> {
        match schemas(self.cx, &plan.prior_state).await {
            Ok(schemas) => self.cx.ui.plan(&PlanView { plan, config: self.config, schemas: &schemas }),
            // Planning has already said what is wrong with the provider.
            Err(_) if plan.errored => {}
            Err(more) => problems.extend(more),
        }
        self.cx.check(problems)
    }
}

/// The schemas of the providers that the configuration or the state uses.
pub async fn schemas(cx: &Context, state: &State) -> Outcome<Schemas> {
    let mut sources: BTreeSet<_> = cx.config()?.provider_requirements().into_keys().collect();
    sources.extend(state.providers());
    Ok(Schemas::load(&*cx.launcher()?, sources).await?)
}

/// The engine's surroundings, with no progress shown. From now on Ctrl-C stops the engine, not the process.
pub fn setup(cx: &Context) -> Outcome<Setup> {
    Ok(Setup { interrupt: cx.signals().interrupt.clone(), ..passive_setup(cx)? })
}

/// For a command that changes nothing and holds no lock, so that Ctrl-C may simply end it.
pub fn passive_setup(cx: &Context) -> Outcome<Setup> {
    let threads = cx.threads().clone();
    Ok(Setup {
        provisioners: terrane_builtin::provisioners().into_iter().map(|(name, it)| (name.into(), it)).collect(),
        settings: cx.settings()?,
        parallelism: cx.args.count("parallelism"),
        workspace: backend::workspace(cx)?,
        original_dir: cx.original_dir.clone(),
        ..Setup::new(cx.sources.clone(), cx.launcher()?, Box::new(move |work| threads.block_on(work)))
    })
}

/// Runs `work` on the workspace's state while holding its lock, which is released however `work` ends.
pub async fn locked<T>(
    cx: &Context,
    workspace: &Workspace,
    operation: &str,
    work: impl AsyncFnOnce(&'static State) -> Outcome<T>,
) -> Outcome<T> {
    tracing::debug!("locking the workspace {:?} for {operation}", workspace.name);
    cx.signals().until_interrupted(workspace.lock(cx, operation)).await?;
    let outcome = AssertUnwindSafe(async { work(keep(workspace.read().await?)).await }).catch_unwind().await;
    let unlocked = workspace.unlock().await;
    let mut problems = Diagnostics::new();
    let value = problems.ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)));
    problems.ok(unlocked);
    value.filter(|_| problems.is_empty()).ok_or(problems)
}

/// Keeps something large until the process ends, which is quicker than freeing it.
pub fn keep<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

//! Saving a plan, and taking one up again.

use std::fs;
use std::path::Path;

use terrane_config::{Snapshot, Variable};
use terrane_engine::Inputs;
use terrane_install::LockFile;
use terrane_plan::Plan;
use terrane_plan::saved::{self, Origin, SavedPlan};
use terrane_state::State;
use terrane_state::local::write_private;
use terrane_syntax::{Diagnostic, Diagnostics};

use super::{Run, keep, options};
use crate::backend;
use crate::context::Context;
use crate::outcome::{OrFail, Outcome, fail};

pub struct Saved {
    pub plan: &'static Plan,
    backend: &'static serde_json::Value,
}

pub async fn save(run: &Run<'_>, plan: &Plan, path: &str) -> Outcome<()> {
    let cx = run.cx;
    let origin = Origin {
        config: Snapshot::of(run.config, &cx.sources),
        dialect: cx.dialect(),
        lock_file: cx.lock_file()?.to_text(),
        backend: run.workspace.saved(),
    };
    let bytes = backend::seal_plan(cx, saved::encode(plan, &origin).or_fail("Failed to encode the plan")?).await?;
    write_private(Path::new(path), &bytes).or_fail(format!("Failed to write plan file {path}"))
}

/// From then on the context's configuration, variables and provider versions are the plan's.
pub async fn open_saved(cx: &Context, path: &str) -> Outcome<Saved> {
    if Path::new(path).is_dir() {
        return fail(unreadable(path), "It is a folder. To work in another folder, put -chdir=DIR before the command.");
    }
    adopt_saved(cx, &backend::unseal_plan(cx, fs::read(path).or_fail(unreadable(path))?).await?, path)
}

/// Like [`open_saved`], for a file that has been read and decrypted.
pub fn adopt_saved(cx: &Context, bytes: &[u8], path: &str) -> Outcome<Saved> {
    let SavedPlan { plan, origin } = keep(saved::decode(bytes).or_fail(unreadable(path))?);
    cx.adopt(origin.config.clone(), origin.dialect, LockFile::parse(&origin.lock_file)?);
    let variables = cx.variables()?;
    plan.variables.iter().for_each(|(name, value)| variables.settle(name.clone(), value.clone()));
    Ok(Saved { plan, backend: &origin.backend })
}

fn unreadable(path: &str) -> String {
    format!("Failed to load {path:?} as a plan file")
}

impl Saved {
    /// What applying the plan takes: its workspace and engine, and the values that it doesn't keep.
    pub async fn resume<'a>(&self, cx: &'a Context) -> Outcome<(Run<'a>, Inputs)> {
        if self.plan.errored {
            return fail(
                "Cannot apply incomplete plan",
                "Planning ended with an error, so the plan can only be shown.",
            );
        }
        let config = keep(cx.config_with_providers()?);
        let (mut inputs, mut problems) = (Inputs::new(), cx.variables()?.undeclared(&config.module, &cx.sources));
        for variable in config.module.variables.values() {
            if !variable.ephemeral {
                problems.ok(self.check_unchanged(cx, variable));
            } else if let Some(input) = cx.variable(variable)? {
                inputs.insert(variable.name.clone(), input);
            } else if self.plan.ephemeral_variables.contains(&variable.name) {
                let detail =
                    format!("var.{} is ephemeral, so the plan doesn't keep its value. Give it again.", variable.name);
                problems.error(variable.span, "No value for required variable", detail);
            }
        }
        problems.extend(too_late(cx, self.plan));
        cx.check(problems)?;
        Ok((Run::new(cx, config, backend::open_saved(cx, self.backend).await?)?, inputs))
    }

    /// Pipelines often repeat the plan's flags, which is harmless as long as the values are the same.
    fn check_unchanged(&self, cx: &Context, variable: &Variable) -> Outcome<()> {
        let variables = cx.variables()?;
        if !variables.is_from_flag(&variable.name) {
            return Ok(());
        }
        let given = variables.given(&variable.name, Some(variable), &cx.sources)?.map(|input| input.value);
        let planned = self.plan.variables.get(&variable.name).or(variable.default.as_ref());
        let [given, planned] = [given.as_ref(), planned].map(|value| variable.constraint.apply(value?).ok());
        if given == planned {
            return Ok(());
        }
        let detail =
            format!("The plan was made with another value for var.{}. Plan again to change it.", variable.name);
        fail("Mismatch between input and plan variable value", detail)
    }

    /// Refuses a state other than the one that the plan was made from.
    pub fn check_current(&self, state: &State) -> Outcome<()> {
        let planned = &self.plan.prior_state;
        if planned.is_stored() && planned.lineage != state.lineage {
            let detail = "The plan was made from a state with another history. Check the backend and the workspace.";
            return fail("Saved plan does not match the given state", detail);
        }
        if planned.serial != state.serial || (!planned.is_stored() && !state.is_empty()) {
            return fail("Saved plan is stale", "The state has changed since this plan was made. Make a new plan.");
        }
        Ok(())
    }
}

/// The peers ignore these flags here without a word, and wrappers pass them, so they are no error.
fn too_late(cx: &Context, plan: &Plan) -> Diagnostics {
    let turns_on_recovery = (cx.args.switch("recover") && !plan.recover).then_some("recover");
    let shaping = options::MODES.iter().chain(options::SCOPE).map(|flag| flag.name);
    let warning = |name| {
        let detail = format!("A saved plan is applied as it was made. Give -{name} to the plan command.");
        Diagnostic::warning(format!("-{name} has no effect on a saved plan"), detail)
    };
    shaping.chain(["allow-deferral"]).chain(turns_on_recovery).filter(|name| cx.args.given(name)).map(warning).collect()
}

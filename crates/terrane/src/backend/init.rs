//! The backend's part of `init`.

use std::path::Path;

use terrane_state::{DEFAULT_WORKSPACE, State};
use terrane_syntax::{Diagnostic, Diagnostics, SourceFile, parse_expression, parse_file};
use terrane_value::Value;

use super::choice::{Given, arguments};
use super::migrate::migrate;
use super::remembered::Remembered;
use super::{Choice, Workspace, is_overridden, names, select, workspace};
use crate::cli::Flag;
use crate::context::Context;
use crate::outcome::{OrFail, Outcome, fail};

pub const INIT_FLAGS: &[Flag] = &[
    Flag::unless_false("backend", "Leave the backend as it is, as when only validating."),
    Flag::text(
        "backend-config",
        "NAME=VALUE",
        "Add to the backend block: one argument, or a file of them. May be repeated.",
    ),
    Flag::switch("reconfigure", "Use the configured backend, and leave any state where it is."),
    Flag::switch("migrate-state", "Use the configured backend, and copy the state to it."),
    Flag::switch("force-copy", "Like -migrate-state, without asking."),
];

/// Sets up the configured backend, and gives its state if it has one.
pub async fn init(cx: &Context) -> Outcome<Option<State>> {
    let choice = if cx.args.switch("backend") {
        cx.ui.say("\nInitializing the backend...");
        set_up(cx).await?
    } else if Remembered::read(cx)?.is_some() || cx.root_module()?.encryption.is_some() {
        // This flag is for folders with no way to sign in and no keys.
        return Ok(None);
    } else {
        Choice::implied()
    };
    let backend = choice.backend(cx)?;
    if cx.args.switch("backend") && cx.root_module()?.backend.is_some() {
        ensure_selected(cx, &names(&*backend).await?)?;
    }
    let state = Workspace::within(cx, &choice, &*backend, &workspace(cx)?)?.read().await?;
    Ok(Some(state).filter(State::is_stored))
}

async fn set_up(cx: &Context) -> Outcome<Choice> {
    let (reconfigure, migrating) = (cx.args.switch("reconfigure"), cx.args.switch("migrate-state"));
    if reconfigure && migrating {
        return fail(
            "Conflicting flags",
            "-migrate-state copies the state and -reconfigure doesn't. Give one of them.",
        );
    }
    let remembered = if reconfigure { None } else { Remembered::read(cx)? };
    let (block, extra) = (Choice::configured(cx)?, extra_arguments(cx)?);
    let wanted = match (&block, &remembered) {
        (Some(block), Some(remembered)) if extra.is_empty() && remembered.is_for(block) => remembered.choice()?,
        (Some(block), _) => ask_for_missing(cx, block.with(typed(block, extra)?)?)?,
        (None, _) => {
            if !extra.is_empty() {
                let detail = "-backend-config has no effect, because the configuration has no backend block.";
                cx.report(&Diagnostic::warning("Missing backend configuration", detail).into());
            }
            Choice::implied()
        }
    };
    let unchanged = remembered.as_ref().is_some_and(|old| old.choice().is_ok_and(|old| old == wanted));
    match &remembered {
        _ if unchanged => {}
        None if block.is_none() => {}
        None => migrate(cx, &Choice::implied(), &wanted, true).await?,
        Some(old) if migrating || cx.args.switch("force-copy") => migrate(cx, &old.choice()?, &wanted, false).await?,
        Some(old) => {
            let detail = format!(
                "This folder was set up for a {} backend with other settings. Run \"terrane init -migrate-state\" to \
                 copy the state to the new place, or \"terrane init -reconfigure\" to leave it behind.",
                old.type_name
            );
            return fail("Backend configuration changed", detail);
        }
    }
    match &block {
        Some(block) => Remembered::write(cx, block, &wanted)?,
        None if reconfigure || remembered.is_some() => Remembered::forget(cx)?,
        None => {}
    }
    if block.is_some() && !unchanged {
        cx.ui.success(&format!("\nSuccessfully configured the backend {:?}!", wanted.kind.name));
    }
    Ok(wanted)
}

/// What `-backend-config` gives, in order. An empty one drops those before it.
fn extra_arguments(cx: &Context) -> Outcome<Vec<Given>> {
    let mut given = Vec::new();
    for item in cx.args.all("backend-config") {
        match item.split_once('=') {
            Some((name, value)) => given.push((name.trim().into(), value.into(), None)),
            None if item.is_empty() => given.clear(),
            None => {
                let mut problems = Diagnostics::new();
                let body = parse_file(&*cx.sources.read(Path::new(item))?, &mut problems);
                cx.check(problems)?;
                given.extend(arguments(cx, &body)?);
            }
        }
    }
    Ok(given)
}

/// On the command line, the value of an argument that takes a list or an object is HCL.
fn typed(block: &Choice, mut given: Vec<Given>) -> Outcome<Vec<Given>> {
    for (name, value, _) in given.iter_mut().filter(|(.., span)| span.is_none()) {
        let argument = block.settings.arguments().iter().find(|argument| argument.name == &**name);
        if argument.is_some_and(|argument| !argument.shape.is_primitive()) {
            let parsed = parse_expression(&SourceFile::detached(value.as_str().unwrap_or_default()));
            let parsed = parsed.and_then(|expr| terrane_lang::evaluate_constant(&expr));
            *value = parsed.or_fail(format!("Invalid value for -backend-config={name}"))?;
        }
    }
    Ok(given)
}

fn ask_for_missing(cx: &Context, choice: Choice) -> Outcome<Choice> {
    let missing = choice.settings.missing().filter(|_| cx.may_ask());
    let explanation = format!("The {} backend needs this argument.", choice.kind.name);
    let answers = missing.map(|name| Ok((name.into(), Value::string(cx.ask(name, &explanation)?), None)));
    choice.with(answers.collect::<Outcome<_>>()?)
}

fn ensure_selected(cx: &Context, names: &[String]) -> Outcome<()> {
    let selected = workspace(cx)?;
    if names.contains(&selected) {
        return Ok(());
    }
    let problem = format!("Currently selected workspace {selected:?} does not exist");
    let choices = format!("The backend has these: {}.", names.join(", "));
    if cx.may_ask() && !is_overridden() {
        let answer = cx.ask(&format!("{problem}. Which should be selected?"), &choices)?;
        let answer = Some(answer.trim()).filter(|answer| !answer.is_empty()).unwrap_or(DEFAULT_WORKSPACE);
        if names.iter().any(|name| name == answer) {
            return select(cx, answer);
        }
    }
    fail(problem, format!("{choices} Select one, or make it with \"terrane workspace new {selected}\"."))
}

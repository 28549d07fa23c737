//! A backend with its settings.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use terrane_backends::{Kind, LOCAL, Mistake, Settings};
use terrane_state::Backend;
use terrane_state::local::{Backup, Local};
use terrane_syntax::{Body, Diagnostic, Diagnostics, Name, Span, just_attributes};
use terrane_value::{Value, json};

use super::encryption::with_evaluator;
use super::remembered::Remembered;
use crate::context::Context;
use crate::outcome::{OrFail, Outcome, fail};

pub const INVALID: &str = "Invalid backend configuration";

#[derive(Clone)]
pub struct Choice {
    pub kind: &'static Kind,
    pub settings: Settings,
}

/// An argument, with where it was written if it was in a file.
pub type Given = (Name, Value, Option<Span>);

impl Choice {
    /// What a configuration without a `backend` block gets.
    pub fn implied() -> Choice {
        Choice { kind: &LOCAL, settings: Settings::new(LOCAL.arguments, []).expect("no argument can be wrong") }
    }

    /// The `backend` block alone, which `-backend-config` may have to complete.
    pub fn configured(cx: &Context) -> Outcome<Option<Choice>> {
        let root = cx.root_module()?;
        let Some(block) = &root.backend else { return Ok(None) };
        let unsupported = |reason| Diagnostic::error("Unsupported backend type", reason).at(block.type_span);
        let kind = Kind::named(&block.type_name).map_err(unsupported)?;
        Choice::new(kind, arguments(cx, &block.body)?).map(Some)
    }

    /// The backend that `init` set up, provided that the configuration still asks for it.
    pub fn current(cx: &Context) -> Outcome<Choice> {
        // These commands only look at a state, and -state says which.
        let name = cx.args.command.name;
        if cx.args.given("state") && (name.starts_with("state ") || name == "output") {
            return Ok(Choice::implied());
        }
        let reason = match (Choice::configured(cx)?, Remembered::read(cx)?) {
            (None, None) => return Ok(Choice::implied()),
            (Some(block), Some(remembered)) if remembered.is_for(&block) => return remembered.choice(),
            (Some(block), None) => format!("The {} backend has not been set up in this folder.", block.kind.name),
            (None, Some(remembered)) => format!("The {} backend is no longer configured.", remembered.type_name),
            (Some(_), Some(_)) => "The backend's configuration has changed.".into(),
        };
        let advice = "If there is state to move, add -migrate-state. To leave it where it is, add -reconfigure.";
        fail("Backend initialization required, please run \"terrane init\"", format!("{reason}\n\n{advice}"))
    }

    fn new(kind: &'static Kind, given: Vec<Given>) -> Outcome<Choice> {
        let values = given.iter().map(|(name, value, _)| (name.clone(), value.clone()));
        let settings = Settings::new(kind.arguments, values).map_err(|Mistake { argument, summary, detail }| {
            let mut problem = Diagnostic::error(summary, format!("In the {} backend: {detail}", kind.name));
            problem.span = given.iter().rfind(|(name, ..)| *name == argument).and_then(|(.., span)| *span);
            problem
        })?;
        Ok(Choice { kind, settings })
    }

    /// With these arguments in the place of any that it has.
    pub fn with(&self, more: Vec<Given>) -> Outcome<Choice> {
        Choice::new(self.kind, unplaced(self.settings.value()).chain(more).collect())
    }

    pub fn from_value(type_name: &str, config: &Value) -> Outcome<Choice> {
        Choice::new(Kind::named(type_name).or_fail("Unsupported backend type")?, unplaced(config).collect())
    }

    /// From an object with `type` and `config`.
    pub fn from_json(stored: &serde_json::Value) -> Outcome<Choice> {
        let config = json::decode_plain(&stored["config"].to_string()).or_fail(INVALID)?;
        Choice::from_value(stored["type"].as_str().unwrap_or_default(), &config)
    }

    /// Arguments that were not given are left out, so that either peer can read this, whichever it doesn't know.
    pub fn to_json(&self) -> serde_json::Value {
        let config = json::encode_plain(self.settings.value()).ok();
        let config: Option<serde_json::Value> = config.and_then(|text| serde_json::from_str(&text).ok());
        json!({"type": self.kind.name, "config": config})
    }

    pub fn local(&self) -> Option<Local> {
        self.kind.is_local().then(|| terrane_backends::local(&self.settings))
    }

    /// Also follows the flags that name local files.
    pub fn backend(&self, cx: &Context) -> Outcome<Arc<dyn Backend>> {
        let name = cx.args.command.name;
        // For these two, the flags name a second state.
        let path = |flag| {
            let is_second = matches!((name, flag), ("state mv", "state-out") | ("workspace new", "state"));
            cx.args.text(flag).filter(|path| !path.is_empty() && !is_second).map(PathBuf::from)
        };
        let Some(local) = self.local() else {
            if let Some(flag) = ["state", "state-out", "backup"].into_iter().find(|flag| path(flag).is_some()) {
                let detail = format!("-{flag} names a local file, and the backend is {}.", self.kind.name);
                return fail("Flag needs the local backend", detail);
            }
            return self.kind.backend(&self.settings).or_fail(INVALID);
        };
        let (backup, snapshot_every) = (Choice::backup(cx, "backup"), Some(Duration::from_secs(1)));
        Ok(Arc::new(Local { state_in: path("state"), state_out: path("state-out"), backup, snapshot_every, ..local }))
    }

    /// The peers let no edit by hand go without a backup, and don't let the next one overwrite it.
    pub fn backup(cx: &Context, flag: &str) -> Backup {
        let by_hand = matches!(cx.args.command.name, "state mv" | "state rm" | "state replace-provider");
        match cx.args.text(flag) {
            None | Some("" | "-") if by_hand => Backup::Dated,
            None | Some("") => Backup::Beside,
            Some("-") => Backup::Nowhere,
            Some(path) => Backup::At(path.into()),
        }
    }
}

impl PartialEq for Choice {
    fn eq(&self, other: &Choice) -> bool {
        self.kind.name == other.kind.name && self.settings.value() == other.settings.value()
    }
}

fn unplaced(object: &Value) -> impl Iterator<Item = Given> {
    object.entries().unwrap_or_default().iter().map(|(name, value)| (name.clone(), value.clone(), None))
}

/// The arguments in a `backend` block or a `-backend-config` file.
pub fn arguments(cx: &Context, body: &Body) -> Outcome<Vec<Given>> {
    let mut problems = Diagnostics::new();
    let attributes = just_attributes(body, &mut problems);
    let mut given = Vec::new();
    with_evaluator(cx, |evaluate| {
        for attribute in &attributes {
            let Some(value) = problems.ok(evaluate(&attribute.expr)) else { continue };
            if value.contains_marks() {
                let detail = "A backend's arguments are stored in the data folder and in plan files. \
                              Give secrets through the backend's environment variables.";
                problems.error(attribute.expr.span, "Backend config contains sensitive values", detail);
            }
            given.push((attribute.name.clone(), value, Some(attribute.name_span)));
        }
    })?;
    problems.into_result(given)
}

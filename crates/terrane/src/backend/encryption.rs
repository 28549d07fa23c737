//! The working folder's encryption: its `encryption` block and `TF_ENCRYPTION`.

use terrane_backends::{Encryption, Evaluate, is_sealed};
use terrane_state::{Codec, format};
use terrane_syntax::{Diagnostic, Diagnostics, Expr, parse_file};

use crate::context::{Context, setting};
use crate::outcome::{OrFail, Outcome, fail};

/// Gives `work` the values of expressions that are needed before any provider starts.
pub fn with_evaluator<T>(cx: &Context, work: impl FnOnce(Evaluate) -> T) -> Outcome<T> {
    let root = cx.root_module()?;
    cx.with_loader(|loader| {
        let scope = loader.early_scope(cx.config_dir(), &root);
        work(&|expr: &Expr| {
            let value = scope.evaluate(expr)?;
            let detail = "This is needed before the state is read, so it can use only variables and locals.";
            let unknown = || Diagnostic::error("Value is not known yet", detail).at(expr.span).into();
            Some(value).filter(|value| value.is_wholly_known()).ok_or_else(unknown)
        })
    })
}

pub fn encryption(cx: &Context) -> Outcome<Encryption> {
    if let Some(known) = cx.backend.encryption.get() {
        return Ok(known.clone());
    }
    let root = cx.root_module()?;
    let mut bodies: Vec<_> =
        root.encryption.iter().chain(&root.encryption_overrides).map(|block| block.body.clone()).collect();
    if let Some(text) = setting("TF_ENCRYPTION") {
        let name = if text.trim_start().starts_with('{') { "TF_ENCRYPTION.json" } else { "TF_ENCRYPTION" };
        let mut problems = Diagnostics::new();
        bodies.push(parse_file(&cx.sources.add(name, text), &mut problems));
        problems.into_result(()).map_err(|problems| without_snippets(cx, problems))?;
    }
    if bodies.is_empty() {
        // This is not kept, for a saved plan may yet bring its own configuration.
        return Ok(Encryption::default());
    }
    let read =
        with_evaluator(cx, |evaluate| Encryption::read(&bodies, &|expr| evaluate(expr).map(|value| value.unmarked())))?;
    let read = read.map_err(|problems| without_snippets(cx, problems))?;
    cx.backend.remote_states.decrypt_with(Codec { dialect: cx.dialect(), cipher: read.remote_states.clone() });
    Ok(cx.backend.encryption.get_or_init(|| read).clone())
}

/// A snippet of an encryption setting could show a passphrase, so each problem names only its place.
fn without_snippets(cx: &Context, problems: Diagnostics) -> Diagnostics {
    let bare = |problem: Diagnostic| {
        let place = problem.span.map(|span| format!("At {}: ", cx.sources.locate(span))).unwrap_or_default();
        Diagnostic::new(problem.severity, &problem.summary, place + &problem.detail)
    };
    problems.into_iter().map(bare).collect()
}

pub fn codec(cx: &Context) -> Outcome<Codec> {
    Ok(Codec { dialect: cx.dialect(), cipher: encryption(cx)?.state })
}

pub async fn seal_plan(cx: &Context, plan: Vec<u8>) -> Outcome<Vec<u8>> {
    match encryption(cx)?.plan {
        Some(cipher) => cipher.seal(plan, None).or_fail("Cannot encrypt the plan"),
        None => Ok(plan),
    }
}

pub async fn unseal_plan(cx: &Context, file: Vec<u8>) -> Outcome<Vec<u8>> {
    const CANNOT: &str = "Cannot read the plan file";
    match encryption(cx)?.plan {
        Some(cipher) => cipher.open(file).map(|opened| opened.content).or_fail(CANNOT),
        None if is_sealed(&file) => fail(CANNOT, format::NO_KEY),
        None => Ok(file),
    }
}

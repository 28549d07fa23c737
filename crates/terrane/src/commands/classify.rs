//! `classify`: runs the engine's error rules on messages, so that people can test their own.

use serde_json::json;
use terrane_engine::rules::RecordedFailure;

use crate::cli::Command;
use crate::context::Context;
use crate::outcome::{Exit, OrFail, Outcome};

pub const COMMANDS: &[Command] = &[Command {
    name: "classify",
    summary: "Show how provider errors would be classed",
    about: "Reads one JSON object a line from standard input, with operation (read, create, update or delete) and \
            summary, and optionally provider, resource_type, id, name and detail. Prints the class of each, and the \
            rule that gave it. The rules in .terrane.hcl go before the built-in ones.",
    operands: "",
    flags: &[],
    example: r#"echo '{"operation":"read","summary":"429 Too Many Requests"}' | terrane classify"#,
    run,
}];

fn run(cx: &Context) -> Outcome {
    let settings = cx.settings()?;
    for (index, line) in std::io::stdin().lines().enumerate() {
        let invalid = format!("Invalid message on line {}", index + 1);
        let line = line.or_fail(&invalid)?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            let recorded: RecordedFailure = serde_json::from_str(line).or_fail(invalid)?;
            let verdict = settings.classify(&recorded.as_failure());
            cx.println(json!({"class": verdict.class, "rule": verdict.rule}).to_string());
        }
    }
    Ok(Exit::Success)
}

//! `output`.

use terrane_syntax::{Diagnostic, did_you_mean};
use terrane_value::{Type, Value, convert, literal};

use crate::backend;
use crate::cli::{Command, Flag, flags};
use crate::context::Context;
use crate::outcome::{Exit, Outcome, fail};

pub const COMMANDS: &[Command] = &[Command {
    name: "output",
    summary: "Show the root module's outputs",
    about: "Prints the outputs that the state holds, or just the one called NAME. The list hides sensitive values; \
            naming one, -json and -raw show them.",
    operands: "[NAME]",
    flags: &[
        &[
            Flag::switch("json", "Print JSON."),
            Flag::switch("raw", "Print one string, number or bool as it is, with no quotes and no line end."),
            Flag::switch("show-sensitive", "Show sensitive values in the list."),
        ],
        flags::STATE_IN,
        flags::VARIABLES,
    ],
    example: "terrane output -raw address",
    run: |cx| cx.block_on(output(cx)).map(|()| Exit::Success),
}];

async fn output(cx: &Context) -> Outcome<()> {
    let (json, raw, name) = (cx.args.switch("json"), cx.args.switch("raw"), cx.args.operand(0));
    if json && raw {
        return fail("Invalid output format", "Give -json or -raw, not both.");
    }
    if raw && name.is_none() {
        return fail("Output name required", "-raw prints a single output. Name it.");
    }
    if json || name.is_some() {
        cx.ui.reserve_stdout();
    }
    let state = backend::read(cx).await?;
    if state.outputs.is_empty() && !json {
        let detail = "The state holds none. Declare an output block in the root module, then apply.";
        return cx.check(Diagnostic::warning("No outputs found", detail).into());
    }
    let Some(name) = name else {
        if json {
            cx.ui.outputs_document(&state)
        } else {
            cx.ui.list_outputs(&state)
        }
        return Ok(());
    };
    let Some(output) = state.outputs.get(name) else {
        let hint = did_you_mean(name, state.outputs.keys());
        let detail =
            format!("The state has no such output. A new one appears after an apply, unless it is null.{hint}");
        return fail(format!("Output {name:?} not found"), detail);
    };
    if json {
        cx.ui.value_document(&output.value);
    } else if raw {
        cx.print(raw_text(name, &output.value)?);
    } else {
        cx.println(literal::console(&output.value));
    }
    Ok(())
}

fn raw_text(name: &str, value: &Value) -> Outcome<String> {
    match convert(value, &Type::String).ok().as_ref().and_then(Value::as_str) {
        Some(text) => Ok(text.to_owned()),
        None => {
            let what = if value.is_null() { "null".into() } else { format!("of type {}", value.ty()) };
            let detail = format!("-raw prints only a string, number or bool, and {name:?} is {what}. Use -json.");
            fail("Unsupported value for raw output", detail)
        }
    }
}

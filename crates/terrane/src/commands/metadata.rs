//! `metadata functions`.

use crate::cli::{Command, Flag};
use crate::context::Context;
use crate::outcome::{Exit, Outcome, fail};

pub const COMMANDS: &[Command] = &[Command {
    name: "metadata functions",
    summary: "Print the signature of every built-in function",
    about: "",
    operands: "",
    flags: &[&[Flag::switch("json", "Print JSON, which is the only format. Required.")]],
    example: "terrane metadata functions -json",
    run,
}];

fn run(cx: &Context) -> Outcome {
    if !cx.args.switch("json") {
        return fail("The -json flag is required", "Run \"terrane metadata functions -json\".");
    }
    cx.println(terrane_lang::functions::metadata_json().trim_end());
    Ok(Exit::Success)
}

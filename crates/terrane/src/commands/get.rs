//! `get`: the part of `init` that installs modules.

use super::init::{self, Screen};
use crate::cli::{Command, Flag, flags};
use crate::context::Context;
use crate::outcome::{Exit, Outcome};

pub const COMMANDS: &[Command] = &[Command {
    name: "get",
    summary: "Install or update modules",
    about: "Installs the modules that the configuration calls. init does this too.",
    operands: "",
    flags: &[
        &[Flag::switch("update", "Download every module again, at the newest version allowed.")],
        init::TEST_DIRECTORY,
        flags::VARIABLES,
        flags::JSON_STREAM,
    ],
    example: "terrane get -update",
    run,
}];

fn run(cx: &Context) -> Outcome {
    cx.start_json_stream();
    cx.block_on(init::install_modules(cx, &Screen::new(cx), cx.args.switch("update")))?;
    Ok(Exit::Success)
}

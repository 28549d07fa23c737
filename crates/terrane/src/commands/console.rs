//! `console`.

use std::io::{self, IsTerminal};

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use terrane_engine::{Console, Engine, PlanOptions};
use terrane_syntax::{is_unfinished, parse_expression};

use crate::backend;
use crate::cli::{Command, Flag, flags};
use crate::context::Context;
use crate::outcome::{Exit, OrFail, Outcome};
use crate::run::{self, keep};

pub const COMMANDS: &[Command] = &[Command {
    name: "console",
    summary: "Evaluate expressions against the configuration and state",
    about: "Reads expressions from the terminal or from standard input and prints their values. It changes nothing, \
            and holds no lock.",
    operands: "",
    flags: &[
        &[Flag::switch("plan", "Make a plan first, and use the planned values in place of the state's.")],
        flags::VARIABLES,
        flags::STATE_IN,
    ],
    example: "echo 'cidrsubnet(\"10.0.0.0/16\", 8, 2)' | terrane console",
    run: |cx| cx.block_on(console(cx)),
}];

const HELP: &str = "Type an expression, such as var.name or aws_vpc.main.id, to see its value, or type(…) to see its \
                    type.\nAn open bracket continues on the next line. Leave with exit, Ctrl-C or Ctrl-D.";

async fn console(cx: &Context) -> Outcome {
    cx.ui.reserve_stdout();
    let config = keep(cx.config_with_providers()?);
    let (state, inputs) = (keep(backend::read(cx).await?), cx.inputs(&config.module)?);
    let engine = keep(Engine::new(config, run::passive_setup(cx)?));
    let (console, problems) = if cx.args.switch("plan") {
        let planned = engine.plan(state, &PlanOptions { inputs, ..PlanOptions::default() }).await;
        (planned.console, planned.diagnostics)
    } else {
        engine.console(state, &inputs).await
    };
    // The console is how people look into a configuration that doesn't evaluate, so errors alone don't end it.
    let Some(console) = console.map(keep) else { return Err(problems) };
    cx.report(&problems);
    if io::stdin().is_terminal() { converse(cx, console) } else { read_piped(cx, console) }
}

fn converse(cx: &Context, console: &Console) -> Outcome {
    let mut editor = DefaultEditor::new().or_fail("Cannot use the terminal")?;
    let mut entry = String::new();
    loop {
        cx.ui.flush();
        match cx.threads().beside(|| editor.readline(if entry.is_empty() { "> " } else { ". " })) {
            Ok(line) => entry += &(line + "\n"),
            Err(ReadlineError::Interrupted) if !entry.is_empty() => entry.clear(),
            Err(ReadlineError::Interrupted | ReadlineError::Eof) => return Ok(Exit::Success),
            Err(error) => return Err(error).or_fail("Cannot read from the terminal"),
        }
        if entry.trim() == "exit" {
            return Ok(Exit::Success);
        }
        if !is_unfinished(&entry) {
            editor.add_history_entry(entry.trim_end()).or_fail("Cannot keep the history")?;
            answer(cx, console, &std::mem::take(&mut entry)).unwrap_or_else(|problems| cx.report(&problems));
        }
    }
}

fn read_piped(cx: &Context, console: &Console) -> Outcome {
    let mut entry = String::new();
    while let Some(line) = cx.read_line()?.filter(|line| line.trim() != "exit") {
        entry += &(line + "\n");
        if !is_unfinished(&entry) {
            answer(cx, console, &std::mem::take(&mut entry))?;
        }
    }
    answer(cx, console, &entry)?;
    Ok(Exit::Success)
}

fn answer(cx: &Context, console: &Console, entry: &str) -> Outcome<()> {
    match entry.trim() {
        "" => {}
        "help" => cx.println(HELP),
        _ => cx.println(console.line(&parse_expression(&cx.sources.add("<console-input>", entry))?)?),
    }
    Ok(())
}

//! The command line: flags, wiring, signals and exit codes.

mod backend;
mod cli;
mod commands;
mod context;
mod logging;
mod memory;
mod os;
mod outcome;
mod run;
mod signals;
mod threads;

use std::{env, process, thread};

use terrane_syntax::{Diagnostic, Sources};
use terrane_view::{Options, Ui};

use crate::cli::{Invocation, Request};
use crate::context::Context;
use crate::outcome::{Exit, OrFail, Outcome};

/// Parsing and evaluation recurse as deep as their stated limits allow. Only the pages in use take memory.
const STACK_BYTES: usize = 128 << 20;

/// The peers' exit status for a crash. Rust's own, 101, would mean nothing to a wrapper.
const CRASHED: i32 = 11;

fn main() {
    memory::spare_address_space();
    let work = thread::Builder::new().name("terrane".into()).stack_size(STACK_BYTES).spawn(|| {
        // For what is printed before a command's flags are known.
        let color = !env::args_os().any(|word| word == "-no-color" || word == "--no-color");
        let ui = Ui::new(Options { color, ..Options::default() }, Sources::new());
        let status = start(&ui).unwrap_or_else(|problems| {
            ui.diagnostics(&problems);
            Exit::Failure
        });
        exit(&ui, status)
    });
    // The thread only comes back by panicking.
    _ = work.expect("the system refused a thread").join();
    process::exit(CRASHED);
}

fn start(ui: &Ui) -> Outcome {
    if let Ok(line) = env::var("COMP_LINE") {
        cli::completion::complete(&line).iter().for_each(|word| ui.say(word));
        return Ok(Exit::Success);
    }
    let words = env::args_os().skip(1).map(|word| word.into_string()).collect::<Result<_, _>>();
    let words = words.map_err(|word| Diagnostic::error("Invalid argument", format!("{word:?} is not UTF-8.")))?;
    let Invocation { chdir, request } = Invocation::parse(words, |name| env::var(name).ok())?;
    let args = match request {
        Request::Run(args) => args,
        Request::Help(text) => {
            ui.print(&text);
            return Ok(Exit::Success);
        }
        Request::Incomplete(text) => {
            ui.eprint(&text);
            return Ok(Exit::Failure);
        }
    };
    logging::start()?;
    tracing::info!("terrane {} runs {}", env!("CARGO_PKG_VERSION"), args.command.name);
    let original_dir = env::current_dir().or_fail("Cannot find the working folder")?;
    if let Some(dir) = chdir {
        env::set_current_dir(&dir).or_fail(format!("Cannot change to the folder {dir}"))?;
    }
    run_command(&Context::new(args, original_dir))
}

/// Exits from inside, because freeing a large configuration piece by piece would only delay the end.
fn run_command(cx: &Context) -> ! {
    let status = (cx.args.command.run)(cx).unwrap_or_else(|problems| {
        cx.report(&problems);
        Exit::Failure
    });
    cx.shut_down();
    exit(&cx.ui, status)
}

fn exit(ui: &Ui, status: Exit) -> ! {
    if let Err(error) = ui.finish() {
        ui.diagnostics(&[Diagnostic::error("Cannot write the output", error.to_string())]);
        process::exit(Exit::Failure as i32);
    }
    process::exit(status as i32)
}

//! The command line: flags, wiring, signals and exit codes.

// Until every command is wired.
#![allow(dead_code)]

mod backend;
mod cli;
mod commands;
mod context;
mod outcome;
mod output;

use std::{env, process, thread};

use terrane_syntax::{Diagnostic, Sources};

use crate::cli::{Invocation, Request};
use crate::context::Context;
use crate::outcome::{Exit, OrFail, Outcome};
use crate::output::Stdout;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Parsing and evaluation recurse as deep as their stated limits allow. Only the pages in use take memory.
const STACK_BYTES: usize = 128 << 20;

fn main() {
    let work = thread::Builder::new().name("terrane".into()).stack_size(STACK_BYTES).spawn(|| {
        exit(run().unwrap_or_else(|problems| {
            context::report_early(&problems, &Sources::default());
            Exit::Failure
        }))
    });
    // The thread only comes back by panicking. 11 is the peers' status for a crash; 2 would read as "changes".
    let _ = work.expect("the system refused a thread").join();
    output::flush();
    process::exit(11);
}

fn run() -> Outcome {
    if let Ok(line) = env::var("COMP_LINE") {
        cli::completion::complete(&line).iter().for_each(|word| Stdout.print(format!("{word}\n")));
        return Ok(Exit::Success);
    }
    let words = env::args_os().skip(1).map(|word| word.into_string()).collect::<Result<_, _>>();
    let words = words.map_err(|word| Diagnostic::error("Invalid argument", format!("{word:?} is not UTF-8.")))?;
    let Invocation { chdir, request } = Invocation::parse(words, |name| env::var(name).ok())?;
    let args = match request {
        Request::Run(args) => args,
        Request::Help(text) => {
            Stdout.print(text);
            return Ok(Exit::Success);
        }
        Request::Incomplete(text) => {
            output::print_error(&text);
            return Ok(Exit::Failure);
        }
    };
    let original_dir = env::current_dir().or_fail("Cannot find the working folder")?;
    if let Some(dir) = chdir {
        env::set_current_dir(&dir).or_fail(format!("Cannot change to the folder {dir}"))?;
    }
    // Leaked, because freeing a large configuration piece by piece only delays the exit.
    let cx: &Context = Box::leak(Box::new(Context::new(args, original_dir)));
    let status = (cx.args.command.run)(cx).unwrap_or_else(|problems| {
        cx.report(&problems);
        Exit::Failure
    });
    output::flush();
    cx.shut_down();
    Ok(status)
}

fn exit(status: Exit) -> ! {
    if let Err(error) = output::finish() {
        output::print_error(&format!("Error: Cannot write the output: {error}\n"));
        process::exit(Exit::Failure as i32);
    }
    process::exit(status as i32)
}

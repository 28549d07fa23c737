//! What every command shares. Each part is loaded on first use, so a command pays only for what it needs.

mod prompt;

use std::cell::OnceCell;
use std::env;
use std::path::PathBuf;

use terrane_syntax::{Diagnostics, Sources};
use tokio::runtime::{Builder, Runtime};

use crate::cli::Args;
use crate::outcome::Outcome;
use crate::output::{self, Stdout};

/// The process has already changed to the `-chdir` folder, so relative paths need no prefix.
pub struct Context {
    pub args: Args,
    /// Where the process started: `path.cwd`.
    pub original_dir: PathBuf,
    /// `.terraform`, or `TF_DATA_DIR`.
    pub data_dir: PathBuf,
    pub sources: Sources,
    runtime: OnceCell<Runtime>,
}

impl Context {
    pub fn new(args: Args, original_dir: PathBuf) -> Context {
        let data_dir = setting("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into()).into();
        Context { args, original_dir, data_dir, sources: Sources::new(), runtime: OnceCell::new() }
    }

    /// Its one worker drives plugin and network I/O, while the calling thread evaluates.
    pub fn runtime(&self) -> &Runtime {
        self.runtime.get_or_init(|| {
            Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("the system refused a thread")
        })
    }

    /// Runs a command's asynchronous part. Calls must not nest.
    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime().block_on(work)
    }

    pub fn print(&self, text: impl AsRef<str>) {
        Stdout.print(text.as_ref());
    }

    pub fn println(&self, text: impl AsRef<str>) {
        self.print(text);
        self.print("\n");
    }

    pub fn report(&self, problems: &Diagnostics) {
        report_early(problems, &self.sources);
    }

    /// Fails with the problems if any is an error. Otherwise prints the warnings.
    pub fn check(&self, problems: Diagnostics) -> Outcome<()> {
        if problems.has_errors() {
            return Err(problems);
        }
        self.report(&problems);
        Ok(())
    }

    /// Stops what the command started.
    pub fn shut_down(&self) {}
}

/// An environment variable. Empty counts as unset.
pub fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn report_early(problems: &Diagnostics, _sources: &Sources) {
    problems.iter().for_each(|problem| output::print_error(&format!("{problem}\n")));
}

//! What every command shares. Each part is loaded on first use, so a command pays only for what it needs.

mod config;
mod dialect;
mod prompt;
mod providers;
mod variables;

use std::cell::{Cell, OnceCell, RefCell};
use std::env;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use terrane_config::{Config, Dialect, Module, Snapshot};
use terrane_engine::rules::Settings;
use terrane_install::{Installed, LockFile};
use terrane_provider::Plugins;
use terrane_syntax::{Diagnostics, Sources};
use terrane_view::{Options, Ui};

pub use self::dialect::called_as;
pub use self::variables::{Variables, automatic_files};
use crate::backend;
use crate::cli::Args;
use crate::outcome::Outcome;
use crate::signals::Signals;
use crate::threads::Threads;

/// The process has already changed to the `-chdir` folder, so relative paths need no prefix.
pub struct Context {
    pub args: Args,
    /// Where the process started: `path.cwd`.
    pub original_dir: PathBuf,
    /// `.terraform`, or `TF_DATA_DIR`.
    pub data_dir: PathBuf,
    pub sources: Sources,
    pub ui: Ui,
    pub backend: backend::Shared,
    threads: OnceCell<Rc<Threads>>,
    signals: OnceCell<Signals>,
    settings: OnceCell<Outcome<Arc<Settings>>>,
    install_settings: OnceCell<terrane_install::Settings>,
    /// Once looked for, it holds None where nothing in the project chooses one.
    dialect: Cell<Option<Option<Dialect>>>,
    lock_file: OnceCell<LockFile>,
    /// A saved plan's files, which stand in for those on the disk.
    snapshot: OnceCell<Snapshot>,
    variables: OnceCell<Variables>,
    root_module: RefCell<Option<Arc<Module>>>,
    config: OnceCell<Arc<Config>>,
    installed: OnceCell<Arc<Installed>>,
    plugins: OnceCell<Arc<Plugins>>,
    held_warnings: RefCell<Diagnostics>,
}

impl Context {
    pub fn new(args: Args, original_dir: PathBuf) -> Context {
        let sources = Sources::new();
        let options = Options {
            color: !args.switch("no-color"),
            compact_warnings: args.switch("compact-warnings"),
            consolidate_warnings: args.switch("consolidate-warnings"),
            consolidate_errors: args.switch("consolidate-errors"),
            in_automation: setting("TF_IN_AUTOMATION").is_some(),
            show_sensitive: args.switch("show-sensitive"),
            concise: args.switch("concise"),
            summary: args.switch("summary"),
            product: called_as().map_or("Terrane", Dialect::name),
        };
        Context {
            args,
            original_dir,
            data_dir: setting("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into()).into(),
            ui: Ui::new(options, sources.clone()),
            sources,
            backend: backend::Shared::default(),
            threads: OnceCell::new(),
            signals: OnceCell::new(),
            settings: OnceCell::new(),
            install_settings: OnceCell::new(),
            dialect: Cell::new(None),
            lock_file: OnceCell::new(),
            snapshot: OnceCell::new(),
            variables: OnceCell::new(),
            root_module: RefCell::new(None),
            config: OnceCell::new(),
            installed: OnceCell::new(),
            plugins: OnceCell::new(),
            held_warnings: RefCell::default(),
        }
    }

    pub fn threads(&self) -> &Rc<Threads> {
        self.threads.get_or_init(|| Rc::new(Threads::new()))
    }

    /// Runs a command's asynchronous part.
    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.threads().block_on(work)
    }

    /// From the first call on, Ctrl-C and SIGTERM ask the command to stop, and no longer end the process.
    pub fn signals(&self) -> &Signals {
        self.signals.get_or_init(|| Signals::listen(self.threads().background(), self.ui.clone()))
    }

    pub fn is_interrupted(&self) -> bool {
        self.signals.get().is_some_and(|signals| signals.interrupt.is_cancelled())
    }

    /// Under `-json`, makes all that follows a stream of events.
    pub fn start_json_stream(&self) {
        if self.args.switch("json") {
            self.ui.start_json_stream(&self.dialect().language_version().to_string());
        }
    }

    pub fn print(&self, text: impl AsRef<str>) {
        self.ui.print(text.as_ref());
    }

    pub fn println(&self, text: impl AsRef<str>) {
        self.print(text);
        self.print("\n");
    }

    /// Prints these problems, and the warnings that loading has held back.
    pub fn report(&self, problems: &Diagnostics) {
        self.ui.diagnostics(&self.with_held_warnings(problems.clone()));
    }

    pub fn with_held_warnings(&self, problems: Diagnostics) -> Diagnostics {
        self.held_warnings.take().into_iter().chain(problems).collect()
    }

    /// Like [`Context::check`], but the warnings wait for the next report, since the output may be a document.
    pub fn warn_later(&self, problems: Diagnostics) -> Outcome<()> {
        if problems.has_errors() {
            return Err(problems);
        }
        self.held_warnings.borrow_mut().extend(problems);
        Ok(())
    }

    /// Fails with the problems if any is an error. Otherwise prints the warnings.
    pub fn check(&self, problems: Diagnostics) -> Outcome<()> {
        self.warn_later(problems)?;
        self.report(&Diagnostics::new());
        Ok(())
    }

    /// Prints any warnings that are still held, and ends the providers that the command started.
    pub fn shut_down(&self) {
        self.ui.reserve_stdout();
        self.report(&Diagnostics::new());
        if let Some(plugins) = self.plugins.get() {
            plugins.shut_down();
        }
    }
}

/// An environment variable. Empty counts as unset.
pub fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn once<T>(cell: &OnceCell<T>, load: impl FnOnce() -> Outcome<T>) -> Outcome<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = load()?;
    Ok(cell.get_or_init(|| value))
}

//! `init`: prepares the backend, the modules and the providers of a working folder.

mod buckets;
mod progress;

use std::path::Path;

use terrane_config::{Loader, Locator};
use terrane_install::providers::{self, Installation};
use terrane_install::{LockFile, Manifest, Origin, Platform, Requirements, modules};
use terrane_provider::Reattached;
use terrane_state::State;
use terrane_syntax::{Diagnostic, Diagnostics};

pub use self::progress::Screen;
use super::test;
use crate::backend;
use crate::cli::{Command, Flag, flags};
use crate::context::Context;
use crate::outcome::{Exit, OrFail, Outcome, fail};

pub const TEST_DIRECTORY: &[Flag] =
    &[Flag::text("test-directory", "DIR", "Look for test files here, as well as in this folder. Default: tests.")];

pub const COMMANDS: &[Command] = &[Command {
    name: "init",
    summary: "Prepare the working folder for other commands",
    about: "Sets up the backend, and installs the modules and providers that the configuration and the state need. \
            It is safe to run again at any time.",
    operands: "",
    flags: &[
        &[
            Flag::switch("upgrade", "Choose the newest allowed modules and providers, whatever the lock file says."),
            Flag::text("lockfile", "readonly", "Check providers against the lock file, and never change it."),
            Flag::text("plugin-dir", "DIR", "Install providers only from this mirror folder. May be repeated."),
            Flag::unless_false("get", "Use the modules that are installed, and download none."),
            Flag::text("from-module", "SOURCE", "First copy this module into the working folder, which must be empty."),
        ],
        backend::INIT_FLAGS,
        TEST_DIRECTORY,
        flags::LOCK,
        flags::INPUT,
        flags::VARIABLES,
        flags::JSON_STREAM,
        flags::REMOTE_VERSION,
    ],
    example: "terrane init -upgrade",
    run: |cx| cx.block_on(init(cx)),
}];

async fn init(cx: &Context) -> Outcome {
    cx.start_json_stream();
    let read_only = match cx.args.text("lockfile") {
        None | Some("") => false,
        Some("readonly") if !cx.args.switch("upgrade") => true,
        Some("readonly") => return fail("Conflicting options", "-upgrade conflicts with -lockfile=readonly."),
        Some(mode) => return fail("Invalid lock file mode", format!("The only mode is readonly, not {mode:?}.")),
    };
    let screen = Screen::new(cx);
    if let Some(source) = cx.args.text("from-module").filter(|source| !source.is_empty()) {
        screen.heading("copying_configuration_message", "Copying configuration...");
        let client = screen.client(cx.install_settings()?);
        cx.signals().until_interrupted(modules::copy_into(&client, &buckets::download, source, Path::new("."))).await?;
    }
    let product = cx.ui.options().product;
    let root = cx.root_module()?;
    if root.files.is_empty() {
        cx.ui.say(&format!(
            "{product} initialized in an empty directory!\n\nWrite a .tf file here, then run init again."
        ));
        return Ok(Exit::Success);
    }

    let state = backend::init(cx).await?;
    if cx.args.switch("get") && !root.calls.is_empty() {
        match cx.args.switch("upgrade") {
            true => screen.heading("upgrading_modules_message", "Upgrading modules..."),
            false => screen.heading("initializing_modules_message", "Initializing modules..."),
        }
    }
    let requirements = match cx.args.switch("get") {
        true => install_modules(cx, &screen, cx.args.switch("upgrade")).await?,
        false => requirements(cx, &Manifest::read(&cx.data_dir)?)?,
    };
    screen.heading("initializing_provider_plugin_message", "Initializing provider plugins...");
    cx.signals().until_interrupted(install_providers(cx, &screen, requirements, state.as_ref(), read_only)).await?;

    cx.report(&Default::default());
    screen.heading(progress::SUCCESS, &format!("{product} has been successfully initialized!"));
    if !cx.ui.options().in_automation {
        cx.ui.say("\nRun \"terrane plan\" next. Run init again after changing a module, a provider or the backend.");
    }
    Ok(Exit::Success)
}

/// Gives the providers that the modules require, those of the tests included.
pub async fn install_modules(cx: &Context, screen: &Screen<'_>, upgrade: bool) -> Outcome<Requirements> {
    let client = screen.client(cx.install_settings()?);
    let installer = modules::Installer::new(&client, &buckets::download, &cx.data_dir, upgrade);
    cx.signals().until_interrupted(installer.install(|locator| requirements(cx, locator))).await
}

/// A call's arguments are left for `validate` to check, so that a module can be installed and read before it is used.
pub fn requirements(cx: &Context, locator: &dyn Locator) -> Outcome<Requirements> {
    let (root, mut problems) = (cx.root_module()?, Diagnostics::new());
    let config = cx.with_loader(|loader| {
        Loader { locator, check_arguments: false, ..loader }.tree(Path::new("."), root, &mut problems)
    })?;
    if problems.has_errors() {
        return Err(problems);
    }
    let mut sources = config.children.values().map(|child| &child.source);
    if let Some(source) = sources.find(|source| source.starts_with("..")).filter(|_| cx.args.given("from-module")) {
        let detail = format!("The copied module calls {source:?}, which is another folder here. Edit that source.");
        return fail("Root module references parent directory", detail);
    }
    let mut requirements = config.provider_requirements();
    for (source, constraints) in test::requirements(cx, locator)? {
        requirements.entry(source).or_default().merge(&constraints);
    }
    // Last, because the installer loads again after a failure, and the warnings would repeat.
    cx.warn_later(problems).map(|()| requirements)
}

async fn install_providers(
    cx: &Context,
    screen: &Screen<'_>,
    mut requirements: Requirements,
    state: Option<&State>,
    read_only: bool,
) -> Outcome<()> {
    let previous = cx.lock_file()?;
    providers::require_for_state(&mut requirements, previous, state.into_iter().flat_map(State::providers));
    // A provider that is running under a debugger needs no package, and keeps its entry for later.
    let reattached = Reattached::from_env().or_fail("Invalid TF_REATTACH_PROVIDERS")?;
    let is_reattached = |source: &dyn ToString| reattached.contains(&source.to_string());
    requirements.retain(|source, _| !is_reattached(source));

    let mut settings = cx.install_settings()?.clone();
    if cx.args.given("plugin-dir") {
        settings = settings.with_origins(cx.args.all("plugin-dir").map(|dir| Origin::Folder(dir.into())));
    }
    let client = screen.client(&settings);
    let installer = providers::Installer::new(&client, &cx.data_dir, cx.args.switch("upgrade"));
    let Installation { mut lock, only_this_platform, diagnostics } = installer.install(&requirements, previous).await;
    cx.warn_later(diagnostics)?;
    cx.warn_later(cx.installed()?.override_warning().into_iter().collect())?;
    lock.providers.extend(previous.providers.clone().into_iter().filter(|(source, _)| is_reattached(source)));

    if lock.selects_same(previous) {
        return Ok(());
    }
    if read_only {
        if !lock.providers.keys().eq(previous.providers.keys()) {
            let detail = "The lock file lists other providers than are required. Run init without -lockfile=readonly.";
            return fail("Provider dependency changes detected", detail);
        }
        let detail = "There are new checksums to record. Run init without -lockfile=readonly to do so.";
        return cx.warn_later(Diagnostic::warning("Provider lock file not updated", detail).into());
    }
    lock.write(Path::new("."), cx.dialect())?;
    let verb = if previous.providers.is_empty() { "Created" } else { "Updated" };
    cx.ui
        .say(&format!("\n{verb} the lock file {}. Commit it, so that every run uses these providers.", LockFile::NAME));
    if only_this_platform.is_empty() {
        return Ok(());
    }
    let names: String =
        only_this_platform.iter().map(|source| format!("  - {}\n", source.short(cx.dialect()))).collect();
    let detail = format!(
        "These came from a mirror, so their checksums cover only {}:\n{names}\nFor another platform to install them, \
         run \"terrane providers lock -platform=OS_ARCH\".",
        Platform::current()
    );
    cx.warn_later(Diagnostic::warning("Incomplete lock file information for providers", detail).into())
}

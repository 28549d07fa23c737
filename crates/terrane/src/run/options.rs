//! The flags that shape a plan.

use std::fs;

use terrane_config::Config;
use terrane_config::address::{ConfigResource, InstanceAddr, Mode, Resource, Target};
use terrane_engine::PlanOptions;
use terrane_plan::PlanMode;
use terrane_state::State;
use terrane_syntax::{Diagnostic, Diagnostics, did_you_mean};

use super::Deprecations;
use crate::cli::{Args, Flag};
use crate::outcome::{OrFail, Outcome, fail};

pub const MODES: &[Flag] = &[
    Flag::switch("destroy", "Plan to destroy everything that the state holds."),
    Flag::switch("refresh-only", "Plan only to bring the state up to date with the real objects."),
    Flag::text("replace", "ADDRESS", "Replace this instance even if nothing requires it. May be repeated."),
];

pub const SCOPE: &[Flag] = &[
    Flag::text("target", "ADDRESS", "Plan only this module, resource or instance and what it needs. May be repeated."),
    Flag::text("target-file", "FILE", "Read targets from a file, one a line."),
    Flag::text("exclude", "ADDRESS", "Plan everything but this and what needs it. May be repeated."),
    Flag::text("exclude-file", "FILE", "Read exclusions from a file, one a line."),
    Flag::unless_false("refresh", "Trust the state, and don't read the real objects first."),
    Flag::text("gone", "ADDRESS", "If reading this instance fails, take its object to be deleted. May be repeated."),
];

pub const RUNNING: &[Flag] = &[
    Flag::count("parallelism", "Allow at most this many calls at once. By default each provider adapts from 10 to 64."),
    Flag::unless_false("recover", "Use the order of Terraform and OpenTofu, and stop at every error as they do."),
    Flag::switch("concise", "Leave out the lines about progress."),
    Flag::switch("summary", "Show the plan's digest without its full diff."),
    Flag::switch("show-sensitive", "Show sensitive values."),
    Deprecations::FLAG,
];

/// All but the variables.
pub fn from_flags(args: &Args) -> Outcome<PlanOptions> {
    let destroy = args.command.name == "destroy" || args.switch("destroy");
    let options = PlanOptions {
        mode: match (destroy, args.switch("refresh-only")) {
            (true, true) => return conflict("Destroying and -refresh-only exclude each other."),
            (true, false) => PlanMode::Destroy,
            (false, true) => PlanMode::RefreshOnly,
            (false, false) => PlanMode::Normal,
        },
        targets: targets(args, "target")?,
        excludes: targets(args, "exclude")?,
        replace: instances(args, "replace")?,
        gone: instances(args, "gone")?,
        refresh: args.switch("refresh") || !args.given("refresh"),
        recover: args.switch("recover") || !args.given("recover"),
        allow_deferral: args.switch("allow-deferral"),
        generate_config: args.given("generate-config-out"),
        ..PlanOptions::default()
    };
    match options.mode {
        _ if !options.targets.is_empty() && !options.excludes.is_empty() => {
            conflict("Use -target or -exclude, not both.")
        }
        _ if !options.refresh && !options.gone.is_empty() => {
            conflict("-gone is about a read, and -refresh=false skips it.")
        }
        PlanMode::RefreshOnly if !options.refresh => conflict("With -refresh=false there is nothing left to do."),
        PlanMode::Destroy | PlanMode::RefreshOnly if !options.replace.is_empty() => {
            conflict("-replace can't be used when destroying or only refreshing.")
        }
        PlanMode::Destroy | PlanMode::RefreshOnly if options.generate_config => conflict(
            "Nothing is imported when destroying or only refreshing, so there is no configuration to generate.",
        ),
        _ => Ok(options),
    }
}

/// Warns of a `-target` or `-exclude` that names nothing. A mistyped exclusion would otherwise go unnoticed.
pub fn unmatched(options: &PlanOptions, config: &Config, state: &State) -> Diagnostics {
    let is_declared = |target: &Target| {
        let at = config.descendant(&target.module().path());
        at.is_some_and(|at| target.resource().is_none_or(|resource| at.module.resources.contains_key(resource)))
    };
    let is_stored = |target: &Target| state.instances().keys().any(|addr| target.contains(addr));
    let warning = |(flag, target): (&str, &Target)| {
        let declared = config.walk().flat_map(|at| {
            let addr = |resource: &Resource| ConfigResource { module: at.path.clone(), resource: resource.clone() };
            at.module.resources.keys().map(move |resource| addr(resource).to_string()).chain([at.path.to_string()])
        });
        let hint = did_you_mean(&target.to_string(), declared);
        let detail = format!("Neither the configuration nor the state has {target}.{hint}");
        Diagnostic::warning(format!("Nothing matches -{flag}"), detail)
    };
    let named =
        options.targets.iter().map(|it| ("target", it)).chain(options.excludes.iter().map(|it| ("exclude", it)));
    named.filter(|(_, target)| !is_declared(target) && !is_stored(target)).map(warning).collect()
}

fn conflict<T>(detail: &str) -> Outcome<T> {
    fail("Incompatible plan options", detail)
}

fn targets(args: &Args, flag: &str) -> Outcome<Vec<Target>> {
    let mut texts: Vec<String> = args.all(flag).map(str::to_owned).collect();
    for path in args.all(&format!("{flag}-file")) {
        let text = fs::read_to_string(path).or_fail(format!("Cannot read {path}"))?;
        let lines = text.trim_start_matches('\u{feff}').split(['\r', '\n']).map(str::trim);
        let count = texts.len();
        texts.extend(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned));
        if flag == "target" && texts.len() == count {
            // The peers would plan everything, which is the opposite of what an empty list says.
            return fail(
                "Empty -target-file",
                format!("{path} names nothing. To plan everything, leave the flag out."),
            );
        }
    }
    texts.iter().map(|text| address(text, &format!("-{flag}"))).collect()
}

fn instances(args: &Args, flag: &str) -> Outcome<Vec<InstanceAddr>> {
    args.all(flag).map(|text| managed_instance(text, &format!("-{flag}"))).collect()
}

fn address(text: &str, user: &str) -> Outcome<Target> {
    text.parse().or_else(|error: Diagnostic| {
        let hint = "\n\nA shell removes the quotes of a key unless they are quoted too: 'aws_instance.web[\"blue\"]'.";
        let hint = if text.contains('[') && !text.contains('"') { hint } else { "" };
        fail(format!("Invalid address {text:?} for {user}"), format!("{}{hint}", error.detail))
    })
}

/// `user` is the flag or command that takes the address.
pub fn managed_instance(text: &str, user: &str) -> Outcome<InstanceAddr> {
    match address(text, user)?.into_instance() {
        Some(addr) if addr.resource.mode == Mode::Managed => Ok(addr),
        _ => fail(format!("Invalid address {text:?} for {user}"), "It must be one instance of a managed resource."),
    }
}

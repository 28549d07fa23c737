//! From the process's arguments to one command: global flags, the command's name and `TF_CLI_ARGS*`.

use terrane_syntax::Diagnostic;

use super::args::{Args, split_flag};
use super::help;
use crate::commands;

pub struct Invocation {
    pub chdir: Option<String>,
    pub request: Request,
}

pub enum Request {
    Run(Args),
    /// Help that was asked for.
    Help(String),
    /// Help in place of a command that was left out.
    Incomplete(String),
}

impl Invocation {
    pub fn parse(mut words: Vec<String>, env: impl Fn(&str) -> Option<String>) -> Result<Invocation, Diagnostic> {
        let mut chdir = None;
        // A command's own flags may also come before its name.
        let mut early_flags = Vec::new();
        while words.first().is_some_and(|word| split_flag(word).is_some()) {
            let word = words.remove(0);
            match split_flag(&word) {
                Some(("chdir", Some(dir))) if !dir.is_empty() => chdir = Some(dir.to_owned()),
                Some(("chdir", None)) if !words.is_empty() => chdir = Some(words.remove(0)),
                Some(("chdir", _)) => {
                    return Err(Diagnostic::error("Invalid -chdir option", "Name a folder, as in -chdir=staging."));
                }
                Some(("v" | "version", None)) => words.insert(0, "version".to_owned()),
                Some(("install-autocomplete", None)) => words = vec!["completions".into(), "-install".into()],
                Some(("uninstall-autocomplete", None)) => words = vec!["completions".into(), "-uninstall".into()],
                _ => early_flags.push(word),
            }
        }
        if words.first().is_some_and(|word| word == "help") {
            words.remove(0);
            early_flags.push("-help".to_owned());
        }
        let wants_help = (early_flags.iter().chain(&words))
            .take_while(|word| *word != "--")
            .any(|word| matches!(split_flag(word), Some(("h" | "help", None))));

        let request = match commands::find(&words) {
            Some(command) if wants_help => Request::Help(help::of_command(command)),
            Some(command) => {
                let own = words.split_off(command.name.split(' ').count());
                let mut all = from_environment(command.name, env)?;
                all.extend(early_flags.into_iter().chain(own));
                Request::Run(Args::parse(command, all)?)
            }
            None => {
                let text = overview(&words)?;
                if wants_help { Request::Help(text) } else { Request::Incomplete(text) }
            }
        };
        Ok(Invocation { chdir, request })
    }
}

/// The flags that `TF_CLI_ARGS` and `TF_CLI_ARGS_name` add. They come first, so that typed ones win.
fn from_environment(command: &str, env: impl Fn(&str) -> Option<String>) -> Result<Vec<String>, Diagnostic> {
    let mut words = Vec::new();
    // In the peers the general variable is the later one, and so overrides the command's own.
    for name in [format!("TF_CLI_ARGS_{}", command.replace([' ', '-'], "_")), "TF_CLI_ARGS".to_owned()] {
        let Some(text) = env(&name) else { continue };
        let unbalanced = || Diagnostic::error(format!("Invalid {name}"), "Its quotes or backslashes are unbalanced.");
        words.extend(shlex::split(&text).ok_or_else(unbalanced)?);
    }
    Ok(words)
}

/// The list of commands under the group that `words` names, or of all commands if it names none.
fn overview(words: &[String]) -> Result<String, Diagnostic> {
    let Some(first) = words.first() else { return Ok(help::overview()) };
    let (group, unknown) = match words.get(1).filter(|word| split_flag(word).is_none()) {
        _ if commands::names_under(first).is_empty() => ("", first),
        Some(second) => (first.as_str(), second),
        None => return Ok(help::of_group(first)),
    };
    let prefix = if group.is_empty() { String::new() } else { format!("{group} ") };
    if let Some(reason) = commands::refusal(&format!("{prefix}{unknown}")) {
        return Err(Diagnostic::error("Unsupported command", reason));
    }
    let hint = help::did_you_mean(&prefix, unknown, commands::names_under(group));
    let detail =
        format!("There is no command \"{prefix}{unknown}\".{hint} \"terrane {prefix}-help\" lists the commands.");
    Err(Diagnostic::error("Unknown command", detail))
}

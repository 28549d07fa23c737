//! Every command. Each file describes its own in a `COMMANDS` table.

mod apply;
mod classify;
mod completions;
mod console;
mod fmt;
mod force_unlock;
mod get;
mod graph;
mod import;
mod init;
mod login;
mod metadata;
mod output;
mod plan;
mod providers;
mod refresh;
mod show;
mod state;
mod taint;
mod test;
mod validate;
mod version;
mod why;
mod workspace;

use crate::cli::Command;

const TABLES: &[&[Command]] = &[
    apply::COMMANDS,
    classify::COMMANDS,
    completions::COMMANDS,
    console::COMMANDS,
    fmt::COMMANDS,
    force_unlock::COMMANDS,
    get::COMMANDS,
    graph::COMMANDS,
    import::COMMANDS,
    init::COMMANDS,
    login::COMMANDS,
    metadata::COMMANDS,
    output::COMMANDS,
    plan::COMMANDS,
    providers::COMMANDS,
    refresh::COMMANDS,
    show::COMMANDS,
    state::COMMANDS,
    taint::COMMANDS,
    test::COMMANDS,
    validate::COMMANDS,
    version::COMMANDS,
    why::COMMANDS,
    workspace::COMMANDS,
];

/// Names that do nothing but hold subcommands.
const GROUPS: &[(&str, &str)] = &[
    ("metadata", "Describe the language to other tools"),
    ("state", "Inspect and change the state"),
    ("workspace", "Keep several states for one configuration"),
];

/// Other names that OpenTofu accepts. Help doesn't list them.
const ALIASES: &[(&str, &str)] =
    &[("state ls", "state list"), ("state move", "state mv"), ("state remove", "state rm")];

pub fn all() -> impl Iterator<Item = &'static Command> {
    TABLES.iter().copied().flatten()
}

fn named(name: &str) -> Option<&'static Command> {
    let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, meaning)| meaning);
    all().find(|command| command.name == name)
}

/// The command that the first one or two words name.
pub fn find(words: &[String]) -> Option<&'static Command> {
    // `env` is the old name of `workspace`.
    let first = words.first().map(|word| if word == "env" { "workspace" } else { word })?;
    words.get(1).and_then(|second| named(&format!("{first} {second}"))).or_else(|| named(first))
}

/// The words that may follow `group`, or start a command if it is empty, in alphabetical order.
pub fn names_under(group: &str) -> Vec<&'static str> {
    let next_word = |name: &'static str| match name.split_once(' ') {
        Some((first, second)) if first == group => Some(second),
        _ => name.split(' ').next().filter(|_| group.is_empty()),
    };
    let mut names: Vec<_> = all().filter_map(|command| next_word(command.name)).collect();
    names.sort_unstable();
    names.dedup();
    names
}

pub fn summary(name: &str) -> &'static str {
    let of_group = || GROUPS.iter().find(|(group, _)| *group == name).map(|(_, summary)| *summary);
    named(name).map(|command| command.summary).or_else(of_group).unwrap_or_default()
}

/// Why a command that a peer has is missing here.
pub fn refusal(name: &str) -> Option<String> {
    ["query", "stacks", "modules", "rpcapi", "state identities"]
        .contains(&name)
        .then(|| format!("Terraform's \"{name}\" command is not supported."))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::{Invocation, Request};

    #[test]
    fn every_command_has_an_example_that_parses() {
        for command in all() {
            let shows_it = |line: &str| {
                let (_, rest) = line.split_once("terrane ")?;
                let words =
                    shlex::split(rest)?.into_iter().take_while(|word| !["|", ">", "<", ">>"].contains(&&**word));
                let request = Invocation::parse(words.collect(), |_| None).expect(line).request;
                Some(matches!(request, Request::Run(args) if args.command.name == command.name))
            };
            assert!(command.example.lines().filter_map(shows_it).any(|shown| shown), "{}", command.name);
        }
    }

    #[test]
    fn no_command_declares_a_flag_twice() {
        for command in all() {
            let names: Vec<_> = command.all_flags().map(|flag| flag.name).collect();
            let repeated = names.iter().enumerate().find(|(index, name)| names[..*index].contains(name));
            assert_eq!(repeated, None, "{}", command.name);
        }
    }
}

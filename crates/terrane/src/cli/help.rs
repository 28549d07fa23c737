//! The text of `-help`.

use super::Command;
use crate::commands;

const WIDTH: usize = 100;
const MAIN: [&str; 5] = ["init", "validate", "plan", "apply", "destroy"];
const GLOBAL_FLAGS: [(&str, &str); 3] = [
    ("-chdir=DIR", "Work in this folder. It goes before the command."),
    ("-help", "Show this list, or a command's flags and an example."),
    ("-version", "The same as the version command."),
];

pub fn overview() -> String {
    let row = |name: &'static str| (name.to_owned(), commands::summary(name));
    let others = commands::names_under("").into_iter().filter(|name| !MAIN.contains(name));
    format!(
        "Usage: terrane [-chdir=DIR] COMMAND [FLAGS] [ARGUMENTS]\n\n\
         Main commands:\n{}\nOther commands:\n{}\nGlobal flags:\n{}",
        table(MAIN.map(row)),
        table(others.map(row)),
        table(GLOBAL_FLAGS.map(|(flag, help)| (flag.to_owned(), help))),
    )
}

pub fn of_group(group: &str) -> String {
    let summary = commands::summary(group);
    format!("Usage: terrane {group} SUBCOMMAND [FLAGS] [ARGUMENTS]\n\n{summary}.\n{}", subcommands(group))
}

pub fn of_command(command: &Command) -> String {
    let about = if command.about.is_empty() { &format!("{}.", command.summary) } else { command.about };
    let paragraphs: Vec<_> = about.split("\n\n").map(|paragraph| wrap(paragraph, 0)).collect();
    let example: String = command.example.lines().map(|line| format!("  {}\n", line.trim())).collect();
    let flags = table(command.listed_flags().map(|flag| (flag.usage(), flag.help)));
    let (usage, subcommands) = (usage(command), subcommands(command.name));
    format!("{usage}\n\n{}\nExample:\n{example}{subcommands}\nFlags:\n{flags}", paragraphs.join("\n"))
}

pub fn usage(command: &Command) -> String {
    format!("Usage: terrane {} [FLAGS] {}", command.name, command.operands).trim_end().to_owned()
}

/// A sentence to append, with its leading space, or nothing if no candidate is near.
pub fn did_you_mean<'a>(prefix: &str, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    terrane_syntax::suggest(name, candidates)
        .map(|near| format!(" Did you mean \"{prefix}{near}\"?"))
        .unwrap_or_default()
}

fn subcommands(group: &str) -> String {
    let names = commands::names_under(group);
    if names.is_empty() {
        return String::new();
    }
    let rows = names.into_iter().map(|name| (name.to_owned(), commands::summary(&format!("{group} {name}"))));
    format!("\nSubcommands:\n{}", table(rows))
}

fn table(rows: impl IntoIterator<Item = (String, &'static str)>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    rows.iter().map(|(name, text)| format!("  {name:width$}  {}", wrap(text, width + 4))).collect()
}

/// Fills lines that start at column `indent`. The caller has already written the first line's margin.
fn wrap(text: &str, indent: usize) -> String {
    let (mut wrapped, mut column) = (String::new(), indent);
    for word in text.split_whitespace() {
        if column > indent && column + 1 + word.len() > WIDTH {
            wrapped += &format!("\n{:indent$}", "");
            column = indent;
        } else if column > indent {
            wrapped.push(' ');
            column += 1;
        }
        wrapped += word;
        column += word.len();
    }
    wrapped + "\n"
}

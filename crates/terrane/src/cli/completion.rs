//! Shell completion. The shell runs terrane with the line so far in `COMP_LINE`, as it does the peers.

use super::command::Kind;
use crate::commands;

/// The words that could finish `line`. With none, the shell offers file names.
pub fn complete(line: &str) -> Vec<String> {
    let (before, partial) = line.rsplit_once(' ').unwrap_or((line, ""));
    let named: Vec<String> =
        before.split_whitespace().skip(1).filter(|word| !word.starts_with('-')).map(str::to_owned).collect();
    let mut candidates: Vec<String> = match (partial.starts_with('-'), commands::find(&named)) {
        (false, _) => commands::names_under(&named.join(" ")).into_iter().map(str::to_owned).collect(),
        (true, None) => ["-chdir=", "-help", "-version"].map(str::to_owned).into(),
        (true, Some(command)) => command
            .listed_flags()
            .map(|flag| if matches!(flag.kind, Kind::Switch(_)) { flag.usage() } else { format!("-{}", flag.name) })
            .collect(),
    };
    candidates.retain(|candidate| candidate.starts_with(partial));
    candidates
}

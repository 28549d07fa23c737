//! The flags and operands of one command, in the syntax of Go's `flag` package, which the peers use.

use std::time::Duration;

use terrane_provider::parse_duration;
use terrane_syntax::Diagnostic;

use super::command::{Command, Flag, Kind};
use super::flags;
use super::help::did_you_mean;

/// Values are checked while parsing, so reading them can't fail. A flag that the command doesn't take reads as absent.
pub struct Args {
    pub command: &'static Command,
    pub operands: Vec<String>,
    flags: Vec<(&'static str, String)>,
}

impl Args {
    pub fn parse(command: &'static Command, words: Vec<String>) -> Result<Args, Diagnostic> {
        let mut args = Args { command, operands: Vec::new(), flags: Vec::new() };
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            if word == "--" {
                args.operands.extend(words.by_ref());
                break;
            }
            let written = split_flag(&word);
            let known = |(name, _)| command.all_flags().chain(flags::UNLISTED).find(|flag| flag.name == name);
            match (written.and_then(known), written) {
                (Some(flag), Some((_, inline))) => {
                    let value = match (inline, flag.kind) {
                        (Some(value), _) => Some(value.to_owned()),
                        (None, Kind::Switch(_)) => Some("true".to_owned()),
                        (None, _) => words.next(),
                    };
                    args.flags.push((flag.name, checked(flag, value)?));
                }
                // After the first operand, an import ID or the like may start with a dash.
                (_, Some((name, _))) if !args.expects_later_operand() => return Err(unknown_flag(command, name)),
                _ => args.operands.push(word),
            }
        }
        args.check_operands()?;
        Ok(args)
    }

    fn expects_later_operand(&self) -> bool {
        (1..*self.command.operand_count().start()).contains(&self.operands.len())
    }

    fn check_operands(&self) -> Result<(), Diagnostic> {
        let (allowed, usage) = (self.command.operand_count(), super::help::usage(self.command));
        if let Some(extra) = self.operands.get(*allowed.end()) {
            let detail = format!("Nothing is expected at {extra:?}. To work in another folder, use -chdir.\n\n{usage}");
            return Err(Diagnostic::error("Too many command line arguments", detail));
        }
        if self.operands.len() < *allowed.start() {
            return Err(Diagnostic::error("Missing command line argument", usage));
        }
        Ok(())
    }

    pub fn operand(&self, index: usize) -> Option<&str> {
        self.operands.get(index).map(String::as_str)
    }

    /// Every flag that was given, with its value, in order.
    pub fn in_order(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.flags.iter().map(|(name, value)| (*name, value.as_str()))
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.in_order().filter(move |(given, _)| *given == name).map(|(_, value)| value)
    }

    pub fn given(&self, name: &str) -> bool {
        self.text(name).is_some()
    }

    /// The last value given.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.in_order().filter(|(given, _)| *given == name).map(|(_, value)| value).last()
    }

    pub fn switch(&self, name: &str) -> bool {
        let default = || self.command.flag(name).is_some_and(|flag| flag.kind == Kind::Switch(true));
        self.text(name).and_then(parse_bool).unwrap_or_else(default)
    }

    pub fn count(&self, name: &str) -> Option<usize> {
        self.text(name)?.parse().ok().filter(|count| *count > 0)
    }

    pub fn duration(&self, name: &str) -> Option<Duration> {
        self.text(name).and_then(parse_duration)
    }
}

/// The name and any inline value of `-name`, `--name` or `-name=value`.
pub fn split_flag(word: &str) -> Option<(&str, Option<&str>)> {
    let rest = word.strip_prefix("--").or_else(|| word.strip_prefix('-')).filter(|rest| !rest.is_empty())?;
    Some(rest.split_once('=').map_or((rest, None), |(name, value)| (name, Some(value))))
}

fn unknown_flag(command: &Command, name: &str) -> Diagnostic {
    let detail = if name == "chdir" {
        format!("-chdir goes before the command: terrane -chdir=DIR {}", command.name)
    } else {
        let hint = did_you_mean("-", name, command.all_flags().map(|flag| flag.name));
        format!("There is no flag -{name} here.{hint} \"terrane {} -help\" lists the flags.", command.name)
    };
    Diagnostic::error("Failed to parse command-line flags", detail)
}

fn checked(flag: &Flag, value: Option<String>) -> Result<String, Diagnostic> {
    let text = value.as_deref();
    let (valid, expected) = match flag.kind {
        Kind::Switch(_) => (text.and_then(parse_bool).is_some(), "true or false"),
        Kind::Text(_) => (true, "a value"),
        Kind::Count => (text.is_some_and(|text| text.parse::<usize>().is_ok()), "a whole number, not below 0"),
        Kind::Duration => (text.and_then(parse_duration).is_some(), "a duration with a unit, such as 30s or 5m"),
    };
    value.filter(|_| valid).ok_or_else(|| {
        Diagnostic::error("Failed to parse command-line flags", format!("The flag -{} needs {expected}.", flag.name))
    })
}

pub fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outcome::Exit;

    const COMMAND: Command = Command {
        name: "try",
        summary: "",
        about: "",
        operands: "ADDRESS ID [MORE]",
        flags: &[&[
            Flag::switch("force", ""),
            Flag::unless_false("lock", ""),
            Flag::text("var", "NAME=VALUE", ""),
            Flag::count("jobs", ""),
            Flag::duration("wait", ""),
        ]],
        example: "",
        run: |_| Ok(Exit::Success),
    };

    fn parse(line: &str) -> Result<Args, Diagnostic> {
        Args::parse(&COMMAND, line.split(' ').map(str::to_owned).collect())
    }

    #[test]
    fn flags_take_either_dash_and_either_separator() {
        let args = parse("-var a=1 --var=b=2 --force -lock=false -jobs 3 -wait=1m30.5s x y").unwrap();
        assert_eq!(args.all("var").collect::<Vec<_>>(), ["a=1", "b=2"]);
        assert_eq!((args.switch("force"), args.switch("lock"), args.count("jobs")), (true, false, Some(3)));
        assert_eq!(args.duration("wait"), Some(Duration::from_millis(90_500)));
    }

    #[test]
    fn absent_switches_have_their_defaults() {
        let args = parse("x y").unwrap();
        assert_eq!((args.switch("force"), args.switch("lock")), (false, true));
    }

    #[test]
    fn operands_may_look_like_flags() {
        assert_eq!(parse("x -12 -force").unwrap().operands, ["x", "-12"]);
        assert_eq!(parse("-- -force -").unwrap().operands, ["-force", "-"]);
    }

    #[test]
    fn mistakes_are_explained() {
        for (line, expected) in [
            ("-forc x y", "Did you mean \"-force\"?"),
            ("x y -forc", "Did you mean \"-force\"?"),
            ("-lock=no x y", "needs true or false"),
            ("-jobs=-1 x y", "not below 0"),
            ("-wait=5 x y", "with a unit"),
            ("-wait=99999999999h x y", "with a unit"),
            ("x y -var", "needs a value"),
            ("x", "terrane try [FLAGS] ADDRESS ID [MORE]"),
            ("a b c d", "Nothing is expected at \"d\""),
        ] {
            let error = parse(line).err().expect(line);
            assert!(error.detail.contains(expected), "{line}: {}", error.detail);
        }
    }
}

//! Versions, and the constraints on them that `required_version`, providers and modules share.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use terrane_syntax::{Diagnostic, Span};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct VersionError(String);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
    /// What follows `-`.
    pub prerelease: String,
    /// What follows `+`.
    pub build: String,
}

impl Version {
    pub fn new(major: u64, minor: u64, patch: u64) -> Version {
        Version { major, minor, patch, ..Version::default() }
    }

    pub fn is_prerelease(&self) -> bool {
        !self.prerelease.is_empty()
    }

    /// Semantic versioning's order, which ignores the build.
    fn precedence(&self, other: &Version) -> Ordering {
        // A numeric identifier sorts before a textual one, as `Ok` does before `Err`.
        fn identifiers(version: &Version) -> impl Iterator<Item = Result<u64, &str>> {
            version.prerelease.split('.').map(|part| part.parse().map_err(|_| part))
        }
        let numbers = |v: &Version| (v.major, v.minor, v.patch, !v.is_prerelease());
        numbers(self).cmp(&numbers(other)).then_with(|| identifiers(self).cmp(identifiers(other)))
    }

    /// Also gives how many of the three numbers were written.
    fn parse(text: &str) -> Result<(Version, usize), VersionError> {
        let invalid = || VersionError(format!("{text:?} is not a version such as 1.2.3"));
        let split = |text: &'_ str, mark: char| match text.split_once(mark) {
            None => Ok((text.to_owned(), String::new())),
            Some((_, tail))
                if tail.is_empty() || !tail.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c)) =>
            {
                Err(invalid())
            }
            Some((head, tail)) => Ok((head.to_owned(), tail.to_owned())),
        };
        let (rest, build) = split(text.trim_prefix('v'), '+')?;
        let (numbers, prerelease) = split(&rest, '-')?;
        let numbers: Vec<u64> = numbers.split('.').map(str::parse).collect::<Result<_, _>>().map_err(|_| invalid())?;
        if numbers.len() > 3 {
            return Err(invalid());
        }
        let number = |index: usize| numbers.get(index).copied().unwrap_or(0);
        Ok((Version { major: number(0), minor: number(1), patch: number(2), prerelease, build }, numbers.len()))
    }
}

impl FromStr for Version {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Version, VersionError> {
        Ok(Version::parse(text)?.0)
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Version) -> Ordering {
        self.precedence(other).then_with(|| (&self.build, &self.prerelease).cmp(&(&other.build, &other.prerelease)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Version) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)?;
        let suffixes = [('-', &self.prerelease), ('+', &self.build)];
        suffixes.iter().filter(|(_, text)| !text.is_empty()).try_for_each(|(mark, text)| write!(f, "{mark}{text}"))
    }
}

/// In the order that the lock file lists constraints on one version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Operator {
    Above,
    AtLeast,
    Exactly,
    SameMinor,
    SameMajor,
    AtMost,
    Below,
    Not,
}

/// Constraints that must all hold. The default allows every release. It prints as the lock file writes it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constraints(BTreeSet<(Version, Operator)>);

impl Constraints {
    pub(crate) fn parse_at(text: &str, subject: Subject, span: Span) -> Result<Constraints, Diagnostic> {
        Constraints::parse(text, subject).map_err(|error| {
            let detail = format!("A constraint is a list such as \">= 1.2, < 2.0\", and {error}.");
            Diagnostic::error("Invalid version constraint", detail).at(span)
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn merge(&mut self, other: &Constraints) {
        self.0.extend(other.0.iter().cloned());
    }

    /// A prerelease is allowed only where a constraint names it exactly.
    pub fn allows(&self, version: &Version) -> bool {
        let named = || {
            self.0.iter().any(|(bound, operator)| *operator == Operator::Exactly && bound.precedence(version).is_eq())
        };
        (!version.is_prerelease() || named())
            && self.0.iter().all(|(bound, operator)| {
                let order = version.precedence(bound);
                match operator {
                    Operator::Above => order.is_gt(),
                    Operator::AtLeast => order.is_ge(),
                    Operator::Exactly => order.is_eq(),
                    Operator::SameMinor => {
                        order.is_ge() && (version.major, version.minor) == (bound.major, bound.minor)
                    }
                    Operator::SameMajor => order.is_ge() && version.major == bound.major,
                    Operator::AtMost => order.is_le(),
                    Operator::Below => order.is_lt(),
                    Operator::Not => order.is_ne(),
                }
            })
    }

    pub fn names_prerelease(&self) -> bool {
        self.0.iter().any(|(bound, _)| bound.is_prerelease())
    }
}

/// As for a provider.
impl FromStr for Constraints {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Constraints, VersionError> {
        Constraints::parse(text, Subject::Provider)
    }
}

/// What is constrained. The peers read `~> 3` as below 4 for a provider, but as open-ended for anything else.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    Provider,
    Module,
    Language,
}

impl Constraints {
    fn parse(text: &str, subject: Subject) -> Result<Constraints, VersionError> {
        if text.trim().is_empty() {
            return Ok(Constraints::default());
        }
        let parse = |part: &str| {
            let number = part.trim_start_matches(['<', '>', '=', '!', '~']);
            let (version, written) = Version::parse(number.trim_start())?;
            let operator = match &part[..part.len() - number.len()] {
                ">" => Operator::Above,
                ">=" => Operator::AtLeast,
                "" | "=" => Operator::Exactly,
                "~>" if written == 3 => Operator::SameMinor,
                "~>" if written == 1 && subject != Subject::Provider => Operator::AtLeast,
                "~>" => Operator::SameMajor,
                "<=" => Operator::AtMost,
                "<" => Operator::Below,
                "!=" => Operator::Not,
                other => return Err(VersionError(format!("{other:?} is not one of =, !=, >, >=, <, <= and ~>"))),
            };
            Ok((version, operator))
        };
        text.split(',').map(str::trim).map(parse).collect::<Result<_, _>>().map(Constraints)
    }
}

impl fmt::Display for Constraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.0.iter().map(|(version, operator)| match operator {
            Operator::Above => format!("> {version}"),
            Operator::AtLeast => format!(">= {version}"),
            Operator::Exactly => version.to_string(),
            Operator::SameMinor => format!("~> {version}"),
            Operator::SameMajor => format!("~> {}.{}", version.major, version.minor),
            Operator::AtMost => format!("<= {version}"),
            Operator::Below => format!("< {version}"),
            Operator::Not => format!("!= {version}"),
        });
        f.write_str(&parts.collect::<Vec<_>>().join(", "))
    }
}

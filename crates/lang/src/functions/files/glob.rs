//! The patterns of `fileset`: `*`, `**`, `?`, `[a-z]`, `[^a-z]`, `{a,b}` and `\` to escape.

use std::ops::RangeInclusive;
use std::path::Path;

use walkdir::WalkDir;

use super::paths;
use crate::functions::{FunctionError, Result};
use crate::limits;

/// How many patterns the braces in one may stand for.
const MAX_ALTERNATIVES: usize = 10_000;

/// The files that match, relative to `folder`. Links are followed, and folders that can't be read are passed over.
pub(super) fn files(base: &Path, folder: &str, pattern: &str) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for pattern in alternatives(paths::join(folder, pattern))? {
        let mut reached = vec![String::from(if pattern.starts_with('/') { "/" } else { "." })];
        for part in pattern.split('/') {
            let part = Part::parse(part).ok_or_else(malformed)?;
            reached = reached.iter().flat_map(|path| part.follow(base, path)).collect();
            reached.sort_unstable();
            reached.dedup();
        }
        found.extend(reached.iter().filter(|path| base.join(path).is_file()).map(|path| paths::relative(folder, path)));
    }
    Ok(found)
}

fn malformed() -> FunctionError {
    FunctionError::argument(1, "the pattern has an unclosed bracket or brace, or ends in a backslash")
}

/// Expands braces, outermost first.
fn alternatives(pattern: String) -> Result<Vec<String>> {
    let (mut pending, mut expanded) = (vec![pattern], Vec::new());
    let mut bytes = 0;
    while let Some(pattern) = pending.pop() {
        let cuts = first_braces(&pattern)?;
        let count = pending.len() + expanded.len() + cuts.len().saturating_sub(1);
        limits::at_most(count, MAX_ALTERNATIVES, |limit| format!("a pattern may have at most {limit} alternatives"))?;
        if let [open, .., close] = cuts[..] {
            bytes += pattern.len() + cuts.len() * (pattern.len() - (close - open));
            limits::check_text(bytes)?;
        }
        match cuts[..] {
            [] => expanded.push(pattern),
            [open, .., close] => pending.extend(
                cuts.windows(2)
                    .map(|cut| [&pattern[..open], &pattern[cut[0] + 1..cut[1]], &pattern[close + 1..]].concat()),
            ),
            _ => return Err(malformed()),
        }
    }
    Ok(expanded)
}

/// Where the first opening brace, its own commas and its closing brace are.
fn first_braces(pattern: &str) -> Result<Vec<usize>> {
    let (mut cuts, mut depth) = (Vec::new(), 0);
    let mut bytes = pattern.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        if matches!((byte, depth), (b'{', 0) | (b',' | b'}', 1)) {
            cuts.push(index);
        }
        match (byte, depth) {
            (b'\\', _) => _ = bytes.next(),
            (b'{', _) => depth += 1,
            (b'}', 1) => return Ok(cuts),
            (b'}', 2..) => depth -= 1,
            _ => {}
        }
    }
    if depth == 0 { Ok(cuts) } else { Err(malformed()) }
}

/// What lies between two slashes.
enum Part {
    Name(String),
    AnyDepth,
    Pattern(Vec<Piece>),
}

enum Piece {
    AnyText,
    One { ranges: Vec<RangeInclusive<char>>, negated: bool },
}

impl Part {
    fn parse(text: &str) -> Option<Part> {
        if text == "**" {
            return Some(Part::AnyDepth);
        }
        if !text.contains(['*', '?', '[', '\\']) {
            return Some(Part::Name(text.into()));
        }
        let (mut chars, mut pieces) = (text.chars().peekable(), Vec::new());
        let unescaped = |c, rest: &mut dyn Iterator<Item = char>| if c == '\\' { rest.next() } else { Some(c) };
        while let Some(c) = chars.next() {
            pieces.push(match c {
                '*' => Piece::AnyText,
                '?' => Piece::One { ranges: Vec::new(), negated: true },
                '[' => {
                    let (negated, mut ranges) = (chars.next_if(|c| matches!(c, '^' | '!')).is_some(), Vec::new());
                    while chars.next_if_eq(&']').is_none() {
                        let low = unescaped(chars.next()?, &mut chars)?;
                        let is_range = chars.peek() == Some(&'-') && chars.clone().nth(1) != Some(']');
                        ranges.push(low..=if is_range { unescaped(chars.nth(1)?, &mut chars)? } else { low });
                    }
                    (!ranges.is_empty()).then_some(Piece::One { ranges, negated })?
                }
                _ => unescaped(c, &mut chars)
                    .map(|c| Piece::One { ranges: vec![RangeInclusive::new(c, c)], negated: false })?,
            });
        }
        Some(Part::Pattern(pieces))
    }

    /// The paths that this part leads to from `folder`.
    fn follow(&self, base: &Path, folder: &str) -> Vec<String> {
        let root = base.join(folder);
        let names: Vec<String> = match self {
            Part::Name(name) => vec![name.clone()],
            Part::AnyDepth if !root.is_dir() => Vec::new(),
            Part::AnyDepth => {
                let entries = WalkDir::new(&root).follow_links(true).into_iter().flatten();
                entries.filter_map(|it| Some(it.path().strip_prefix(&root).ok()?.to_string_lossy().into())).collect()
            }
            Part::Pattern(pieces) => {
                let entries = root.read_dir().into_iter().flatten().flatten();
                let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
                names.filter(|name| is_match(pieces, name)).collect()
            }
        };
        names.iter().map(|name| paths::join(folder, name)).collect()
    }
}

fn is_match(pieces: &[Piece], name: &str) -> bool {
    let name: Vec<char> = name.chars().collect();
    // For each start of the name, by length, whether the pieces so far match it.
    let mut matched: Vec<bool> = (0..=name.len()).map(|length| length == 0).collect();
    for piece in pieces {
        match piece {
            Piece::AnyText => (1..matched.len()).for_each(|length| matched[length] |= matched[length - 1]),
            Piece::One { ranges, negated } => {
                let fits = |c| ranges.iter().any(|range| range.contains(c)) != *negated;
                matched = [false]
                    .into_iter()
                    .chain(name.iter().zip(&matched).map(|(c, so_far)| *so_far && fits(c)))
                    .collect();
            }
        }
    }
    matched[name.len()]
}

//! Pairs up the elements of two sets without comparing each with each.
//!
//! An element of the first set is a pattern: it fixes some of its parts and leaves others open. Patterns that fix the
//! same parts share one hash index, and a set has few such shapes however long it is.

use rustc_hash::FxHashMap;
use terrane_value::{Path, Value};

/// Patterns, and the candidates that agree with them on every fixed part. Both are positions, in ascending order.
#[derive(Default)]
pub struct Group {
    pub patterns: Vec<usize>,
    pub candidates: Vec<usize>,
}

/// Each pattern is in exactly one group. A candidate may be in any number.
pub fn groups(patterns: &[Value], candidates: &[Value], fixed_parts: impl Fn(&Value) -> Vec<Path>) -> Vec<Group> {
    let mut shapes: FxHashMap<Vec<Path>, Vec<usize>> = FxHashMap::default();
    for (position, pattern) in patterns.iter().enumerate() {
        shapes.entry(fixed_parts(pattern)).or_default().push(position);
    }
    let mut groups = Vec::new();
    for (paths, positions) in shapes {
        let mut index: FxHashMap<_, Group> = FxHashMap::default();
        for position in positions {
            index.entry(parts(&patterns[position], &paths)).or_default().patterns.push(position);
        }
        for (position, candidate) in candidates.iter().enumerate() {
            if let Some(group) = index.get_mut(&parts(candidate, &paths)) {
                group.candidates.push(position);
            }
        }
        groups.extend(index.into_values());
    }
    groups
}

fn parts<'a>(value: &'a Value, paths: &[Path]) -> Vec<Option<&'a Value>> {
    paths.iter().map(|path| value.at(path)).collect()
}

//! Decides which old item each new item stands beside.

use std::hash::{Hash, Hasher};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffOp};
use terrane_value::{Data, Value};

/// An index on either side, or on both.
pub(super) type Slot = (Option<usize>, Option<usize>);

type Sides<'a, T> = (&'a [T], &'a [T]);

/// Whether two values look the same, whatever their marks and exact types. An unknown is like nothing.
pub(crate) fn same(a: &Value, b: &Value) -> bool {
    if let (Some(a), Some(b)) = (a.items(), b.items()) {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
    } else if let (Some(a), Some(b)) = (a.entries(), b.entries()) {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && same(&a.1, &b.1))
    } else {
        (a.is_null() && b.is_null()) || (a.is_known() && a.data() == b.data())
    }
}

/// A wholly known value, compared by [`same`].
struct Appearance<'a>(&'a Value);

impl PartialEq for Appearance<'_> {
    fn eq(&self, other: &Self) -> bool {
        same(self.0, other.0)
    }
}

impl Eq for Appearance<'_> {}

impl Hash for Appearance<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if let scalar @ (Data::Bool(_) | Data::Number(_) | Data::String(_)) = self.0.data() {
            scalar.hash(state);
        }
        self.0.entries().into_iter().flatten().for_each(|(key, _)| key.hash(state));
        self.0.children().for_each(|child| Appearance(child).hash(state));
    }
}

/// Numbers the items so that equal ones get equal numbers. An item without a key is like no other.
fn number<'a, T, K: Hash + Eq>((old, new): Sides<'a, T>, key: impl Fn(&'a T) -> Option<K>) -> (Vec<usize>, Vec<usize>) {
    let mut seen = FxHashMap::default();
    let all = old.iter().chain(new).enumerate();
    let mut numbers: Vec<_> =
        all.map(|(at, item)| key(item).map_or(at, |key| *seen.entry(key).or_insert(at))).collect();
    let new = numbers.split_off(old.len());
    (numbers, new)
}

fn appearance(value: &Value) -> Option<Appearance<'_>> {
    value.is_wholly_known().then_some(Appearance(value))
}

pub(super) fn by_index<T>((old, new): Sides<'_, T>) -> Vec<Slot> {
    (0..old.len().max(new.len())).map(|at| ((at < old.len()).then_some(at), (at < new.len()).then_some(at))).collect()
}

/// The old members, each with its equal if it stays; then the new ones.
pub(super) fn set(sides: Sides<'_, Value>) -> Vec<Slot> {
    if sides.0.is_empty() || sides.1.is_empty() {
        return by_index(sides);
    }
    let (old, new) = number(sides, appearance);
    let mut slots: Vec<Slot> = (0..old.len()).map(|at| (Some(at), None)).collect();
    for (at, first_equal) in new.into_iter().enumerate() {
        match slots[..old.len()].get_mut(first_equal) {
            Some((_, partner @ None)) => *partner = Some(at),
            _ => slots.push((None, Some(at))),
        }
    }
    slots
}

/// Items that differ stand side by side only where `is_edit_of` says so.
pub(super) fn list(sides: Sides<'_, Value>, is_edit_of: impl Fn(&Value, &Value) -> bool) -> Vec<Slot> {
    if sides.0.is_empty() || sides.1.is_empty() {
        return by_index(sides);
    }
    let (old, new) = number(sides, appearance);
    interleave(&old, &new, |before, after| is_edit_of(&sides.0[before], &sides.1[after]))
}

pub(super) fn lines(sides: Sides<'_, &str>) -> Vec<Slot> {
    let (old, new) = number(sides, Some);
    interleave(&old, &new, |_, _| false)
}

pub(super) fn share_a_line(a: &str, b: &str) -> bool {
    (a.contains('\n') || b.contains('\n')) && {
        let lines: FxHashSet<_> = a.split('\n').collect();
        b.split('\n').any(|line| lines.contains(line))
    }
}

/// Walks both sides from one common item to the next.
fn interleave(old: &[usize], new: &[usize], is_edit_of: impl Fn(usize, usize) -> bool) -> Vec<Slot> {
    let (mut before, mut after) = (0, 0);
    let mut slots = Vec::with_capacity(old.len().max(new.len()));
    let mut anchors = common_items(old, new).into_iter().peekable();
    // As in the peers, a new item may pair with the old common item, and then takes its place in the walk.
    let mut reached = false;
    while before < old.len() || after < new.len() {
        let (has_old, has_new) = (before < old.len(), after < new.len());
        reached |= has_old && anchors.peek() == Some(&old[before]);
        let old_differs = has_old && !reached;
        let new_differs = has_new && anchors.peek() != Some(&new[after]);
        let (take_old, take_new) = if new_differs && has_old && is_edit_of(before, after) {
            (true, true)
        } else if old_differs || new_differs {
            (old_differs, !old_differs)
        } else {
            anchors.next();
            reached = false;
            (has_old, has_new)
        };
        slots.push((take_old.then_some(before), take_new.then_some(after)));
        before += usize::from(take_old);
        after += usize::from(take_new);
    }
    slots
}

/// A longest common subsequence. Among equally long ones it picks the peers', unless the table would be too large.
fn common_items(old: &[usize], new: &[usize]) -> Vec<usize> {
    const MOST_CELLS: usize = 1 << 20;
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    let ((old, ending), new) = (old.split_at(old.len() - tail), &new[..new.len() - tail]);
    let mut common =
        if old.len().saturating_mul(new.len()) <= MOST_CELLS { by_table(old, new) } else { by_search(old, new) };
    common.extend(ending);
    common
}

fn by_table(old: &[usize], new: &[usize]) -> Vec<usize> {
    let row = new.len() + 1;
    let mut length = vec![0u32; (old.len() + 1) * row];
    for (i, a) in old.iter().enumerate() {
        for (j, b) in new.iter().enumerate() {
            let (diagonal, cell) = (i * row + j, (i + 1) * row + j + 1);
            length[cell] = if a == b { length[diagonal] + 1 } else { length[cell - 1].max(length[cell - row]) };
        }
    }
    let (mut i, mut j, mut common) = (old.len(), new.len(), Vec::new());
    while i > 0 && j > 0 {
        if old[i - 1] == new[j - 1] {
            common.push(old[i - 1]);
            (i, j) = (i - 1, j - 1);
        } else if length[(i - 1) * row + j] > length[i * row + j - 1] {
            i -= 1;
        } else {
            j -= 1;
        }
    }
    common.reverse();
    common
}

/// Past its deadline the search settles for a shorter subsequence, which makes a longer but still true diff.
fn by_search(old: &[usize], new: &[usize]) -> Vec<usize> {
    let deadline = Instant::now() + Duration::from_millis(500);
    let operations = similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(deadline));
    let equal = operations.iter().filter(|operation| matches!(operation, DiffOp::Equal { .. }));
    equal.flat_map(|operation| &old[operation.old_range()]).copied().collect()
}

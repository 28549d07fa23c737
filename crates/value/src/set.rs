//! The order and identity of a set's members.
//!
//! The order shows in `tolist`, `for`, plans and state, so it is exactly the peers': strings, numbers and bools by
//! value, anything else by a text form of its content, then unknowns, then null.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use crate::text::write_quoted;
use crate::{Data, Marks, Type, Value};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SortKey<'a> {
    Bool(bool),
    /// And whether it has no minus sign, since the peers keep both zeros.
    Number(Exact<'a>, bool),
    String(&'a str),
    Compound(String),
    Unknown,
    Null,
}

#[derive(PartialEq, Eq)]
struct Exact<'a>(&'a crate::Number);

impl Ord for Exact<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.0.compare(other.0) }
    }
}

impl PartialOrd for Exact<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn sort_key(value: &Value) -> SortKey<'_> {
    match value.data() {
        Data::Null(_) => SortKey::Null,
        Data::Unknown(..) => SortKey::Unknown,
        Data::Bool(value) => SortKey::Bool(*value),
        Data::Number(number) => SortKey::Number(Exact(number), !number.is_sign_negative()),
        Data::String(text) => SortKey::String(text),
        _ => {
            let mut text = String::with_capacity(value.weight().min(512) * 8);
            write_content(&mut text, value);
            SortKey::Compound(text)
        }
    }
}

fn write_content(out: &mut String, value: &Value) {
    let (open, close) = match value.data() {
        Data::Null(_) => return out.push('~'),
        Data::Unknown(..) => return out.push('?'),
        Data::Bool(value) => return out.push(if *value { 'T' } else { 'F' }),
        Data::String(text) => return write_quoted(out, text),
        // Ten digits only, so different members can share a key.
        Data::Number(number) => match number.to_i64() {
            Some(-9_999_999_999..=9_999_999_999) => return number.with_text(|text| out.push_str(text)),
            _ => return out.push_str(&number.format('g', Some(10))),
        },
        Data::List(_) | Data::Set(_) => ('[', ']'),
        Data::Map(_) => ('{', '}'),
        Data::Tuple(_) | Data::Object(_) => ('<', '>'),
    };
    out.push(open);
    for (position, child) in value.children().enumerate() {
        if let Data::Map(entries) = value.data() {
            write_quoted(out, &entries[position].0);
            out.push(':');
        }
        write_content(out, child);
        out.push(';');
    }
    out.push(close);
}

/// Unmarks, sorts and deduplicates, and returns the marks. Members with unknowns may differ later, so all are kept.
pub(crate) fn arrange(items: &mut Vec<Value>) -> Marks {
    let mut marks = Marks::NONE;
    for item in items.iter_mut().filter(|item| item.contains_marks()) {
        marks |= item.deep_marks();
        *item = item.unmarked();
    }
    if items.len() < 2 {
        return marks;
    }
    let mut keyed: Vec<_> = items.iter().map(|item| (sort_key(item), item)).collect();
    if keyed.is_sorted_by(|a, b| a.0 < b.0) {
        return marks;
    }
    keyed.sort_by(|a, b| a.0.cmp(&b.0));
    let mut members = Vec::with_capacity(keyed.len());
    for tied in keyed.chunk_by(|a, b| a.0 == b.0) {
        let mut seen = FxHashSet::default();
        let distinct = tied.iter().filter(|(_, item)| tied.len() == 1 || !item.is_wholly_known() || seen.insert(*item));
        members.extend(distinct.map(|(_, item)| (*item).clone()));
    }
    *items = members;
    marks
}

/// Where the member that is structurally equal to `element` is.
pub(crate) fn position(items: &[Value], element: &Value) -> Option<usize> {
    let key = sort_key(element);
    let start = items.partition_point(|item| sort_key(item) < key);
    let mut tied = items[start..].iter().take_while(|item| *item == element || sort_key(item) == key);
    tied.position(|item| item == element).map(|offset| start + offset)
}

impl Value {
    /// Whether a set has the member: a bool that may be unknown, with the marks of both. O(log n).
    pub fn has_element(&self, element: &Value) -> Value {
        let (element, marks) = element.unmark_deep();
        let is_other_type = |ty: &Type| !ty.has_dynamic() && !element.ty().has_dynamic() && ty != element.ty();
        let answer = match self.data() {
            Data::Set(_) if self.ty().element().is_some_and(is_other_type) => Some(false),
            Data::Set(items) if element.is_wholly_known() => match position(items, &element) {
                Some(_) => Some(true),
                None => self.is_wholly_known().then_some(false),
            },
            _ => None,
        };
        Value::maybe_bool(answer).with_marks(marks | self.marks)
    }
}

//! Compares values of a type.

use terrane_value::{Data, Type, Value};

use super::align::{self, Slot, same};
use super::pair::Pair;
use super::{Edit, Members, Node, Shape};

pub(super) fn value<'a>(pair: Pair<'a>, ty: &Type) -> Node<'a> {
    pair.guard(false, &|pair| match ty {
        Type::Dynamic => untyped(pair.without_replacement()),
        Type::List(element) => list(&pair, element),
        Type::Set(element) => {
            let (edit, items) = items(&pair, align::set(pair.items()), |_, item| value(item, element));
            pair.node(edit, Shape::Set { items, nested: false })
        }
        Type::Tuple(types) => {
            let (edit, items) = items(&pair, align::by_index(pair.items()), |at, item| {
                value(item, types.get(at).unwrap_or(&Type::Dynamic))
            });
            pair.node(edit, Shape::List { items, nested: false })
        }
        Type::Map(element) => {
            let (edit, entries) = entries(&pair, |entry| value(entry, element));
            pair.node(edit, Shape::Map { entries, nested: false })
        }
        Type::Object(types) => {
            let set = pair.keys().into_iter().map(|name| (name, pair.entry(name).without_nulls()));
            let attributes: Members = set
                .filter(|(_, attribute)| !attribute.is_absent())
                .map(|(name, attribute)| (name, value(attribute, types.get(name).unwrap_or(&Type::Dynamic))))
                .collect();
            let edit = pair.presence().including(attributes.iter().map(|(_, node)| node));
            pair.node(edit, Shape::Object { attributes, nested: false })
        }
        Type::Bool | Type::Number | Type::String => scalar(&pair),
    })
}

#[derive(PartialEq)]
enum Kind {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

fn kind(value: &Value) -> Kind {
    match value.data() {
        Data::Null(_) | Data::Unknown(..) => Kind::Null,
        Data::Bool(_) => Kind::Bool,
        Data::Number(_) => Kind::Number,
        Data::String(_) => Kind::String,
        Data::List(_) | Data::Set(_) | Data::Tuple(_) => Kind::Array,
        Data::Map(_) | Data::Object(_) => Kind::Object,
    }
}

/// Where the schema gives no type, the peers see only JSON. They mark nothing in it as forcing replacement.
fn untyped(pair: Pair<'_>) -> Node<'_> {
    match (pair.before.map(kind), pair.after.map(kind)) {
        (Some(before), Some(after)) if before != after => {
            pair.node(Edit::Change, Shape::Retyped(Box::new([untyped(pair.only_before()), untyped(pair.only_after())])))
        }
        (Some(Kind::Array), _) | (_, Some(Kind::Array)) => list(&pair, &Type::Dynamic),
        (Some(Kind::Object), _) | (_, Some(Kind::Object)) => {
            let (edit, attributes) = entries(&pair, |entry| value(entry, &Type::Dynamic));
            pair.node(edit, Shape::Object { attributes, nested: false })
        }
        _ => scalar(&pair),
    }
}

fn scalar<'a>(pair: &Pair<'a>) -> Node<'a> {
    let edit = match (pair.before, pair.after) {
        (None, Some(_)) => Edit::Add,
        (Some(_), None) => Edit::Remove,
        (Some(before), Some(after)) if !same(before, after) => Edit::Change,
        _ => Edit::Keep,
    };
    pair.node(edit, Shape::Scalar { before: pair.before, after: pair.after })
}

fn list<'a>(pair: &Pair<'a>, element: &Type) -> Node<'a> {
    let is_edit_of = |before: &Value, after: &Value| match (before.as_str(), after.as_str()) {
        (Some(before), Some(after)) => align::share_a_line(before, after),
        _ => {
            element.is_object() || (element.is_dynamic() && kind(before) == Kind::Object && kind(after) == Kind::Object)
        }
    };
    let (edit, items) = items(pair, align::list(pair.items(), is_edit_of), |_, item| value(item, element));
    pair.node(edit, Shape::List { items, nested: false })
}

pub(super) fn items<'a>(
    pair: &Pair<'a>,
    slots: Vec<Slot>,
    compare: impl Fn(usize, Pair<'a>) -> Node<'a>,
) -> (Edit, Vec<Node<'a>>) {
    let items: Vec<_> =
        slots.into_iter().enumerate().map(|(at, (before, after))| compare(at, pair.item(before, after))).collect();
    (pair.presence().including(&items), items)
}

pub(super) fn entries<'a>(pair: &Pair<'a>, compare: impl Fn(Pair<'a>) -> Node<'a>) -> (Edit, Members<'a>) {
    let entries: Members = pair.keys().into_iter().map(|key| (key, compare(pair.entry(key)))).collect();
    (pair.presence().including(entries.iter().map(|(_, node)| node)), entries)
}

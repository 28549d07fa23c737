//! One place in a value, before and after.

use terrane_value::{Path, Step, Value};

use super::{Edit, Node, Shape};

/// `None` is absent. A null counts as present in a collection, and as absent in an attribute.
#[derive(Clone)]
pub(super) struct Pair<'a> {
    pub before: Option<&'a Value>,
    pub after: Option<&'a Value>,
    was_secret: bool,
    is_secret: bool,
    /// Inside a secret, further marks add nothing.
    in_secret: bool,
    /// `before` gives way to an unknown object, so each of its attributes is unknown.
    pub attributes_unknown: bool,
    /// What is left of the paths that force replacement.
    replace: Vec<&'a [Step]>,
}

fn has_content(side: Option<&Value>) -> bool {
    side.is_some_and(|value| !value.is_null())
}

impl<'a> Pair<'a> {
    pub fn root(before: &'a Value, after: &'a Value, replace: &'a [Path]) -> Pair<'a> {
        Pair::new(Some(before), Some(after), false, replace.iter().map(Path::steps).collect()).without_nulls()
    }

    fn new(before: Option<&'a Value>, after: Option<&'a Value>, in_secret: bool, replace: Vec<&'a [Step]>) -> Pair<'a> {
        let secret = |side: Option<&Value>| !in_secret && side.is_some_and(Value::is_marked);
        Pair {
            before,
            after,
            was_secret: secret(before),
            is_secret: secret(after),
            in_secret,
            attributes_unknown: false,
            replace,
        }
    }

    fn child(&self, before: Option<&'a Value>, after: Option<&'a Value>, leads: impl Fn(&Step) -> bool) -> Pair<'a> {
        let paths = self.replace.iter().filter_map(|path| path.split_first());
        Pair::new(before, after, self.in_secret, paths.filter(|(step, _)| leads(step)).map(|(_, rest)| rest).collect())
    }

    pub fn entry(&self, key: &str) -> Pair<'a> {
        let get = |side: Option<&'a Value>| side?.get(key);
        self.child(get(self.before), get(self.after), |step| step.name().is_some_and(|name| **name == *key))
    }

    pub fn attribute(&self, name: &str) -> Pair<'a> {
        static UNKNOWN: Value = Value::DYNAMIC;
        let pair = self.entry(name).without_nulls();
        if self.attributes_unknown { Pair { after: Some(&UNKNOWN), ..pair } } else { pair }
    }

    pub fn item(&self, before: Option<usize>, after: Option<usize>) -> Pair<'a> {
        let (old, new) = self.items();
        let index = before.or(after).map(Step::Index);
        self.child(before.and_then(|at| old.get(at)), after.and_then(|at| new.get(at)), |step| {
            Some(step) == index.as_ref()
        })
    }

    pub fn items(&self) -> (&'a [Value], &'a [Value]) {
        let items = |side: Option<&'a Value>| side.and_then(Value::items).unwrap_or_default();
        (items(self.before), items(self.after))
    }

    /// The keys of both sides, sorted.
    pub fn keys(&self) -> Vec<&'a str> {
        let sides = [self.before, self.after].into_iter().flatten();
        let mut keys: Vec<&str> = sides.filter_map(Value::entries).flatten().map(|(key, _)| &**key).collect();
        keys.sort();
        keys.dedup();
        keys
    }

    pub fn without(self, absent: impl Fn(&Value) -> bool) -> Pair<'a> {
        Pair { before: self.before.filter(|it| !absent(it)), after: self.after.filter(|it| !absent(it)), ..self }
    }

    pub fn without_nulls(self) -> Pair<'a> {
        self.without(Value::is_null)
    }

    pub fn without_replacement(self) -> Pair<'a> {
        Pair { replace: Vec::new(), ..self }
    }

    pub fn only_before(&self) -> Pair<'a> {
        Pair { after: None, ..self.clone() }
    }

    pub fn only_after(&self) -> Pair<'a> {
        Pair { before: None, ..self.clone() }
    }

    pub fn is_absent(&self) -> bool {
        self.before.is_none() && self.after.is_none()
    }

    pub fn becomes_unknown(&self) -> bool {
        self.after.is_some_and(Value::is_unknown)
    }

    pub fn forces_replacement(&self) -> bool {
        self.replace.iter().any(|path| path.is_empty())
    }

    /// Whether a container as such comes or goes, whatever happens inside it.
    pub fn presence(&self) -> Edit {
        match (has_content(self.before), has_content(self.after)) {
            (false, true) => Edit::Add,
            (true, false) => Edit::Remove,
            _ => Edit::Keep,
        }
    }

    pub fn node(&self, edit: Edit, shape: Shape<'a>) -> Node<'a> {
        Node { edit, forces_replacement: self.forces_replacement(), shape }
    }

    pub fn has_secret(&self) -> bool {
        self.was_secret || self.is_secret
    }

    /// The pair as it is compared inside [`Pair::conceal`].
    pub fn revealed(&self) -> Pair<'a> {
        Pair { was_secret: false, is_secret: false, in_secret: self.in_secret || self.has_secret(), ..self.clone() }
    }

    pub fn conceal(&self, inner: Node<'a>, is_block: bool) -> Node<'a> {
        let (before, after) = (self.was_secret, self.is_secret);
        let edit =
            if inner.edit == Edit::Keep && before != after && !self.is_absent() { Edit::Change } else { inner.edit };
        self.node(edit, Shape::Secret { inner: Box::new(inner), before, after, is_block })
    }

    /// Deals with secrets and unknowns, and leaves the rest to `compare`.
    pub fn guard(self, is_block: bool, compare: &dyn Fn(Pair<'a>) -> Node<'a>) -> Node<'a> {
        if self.has_secret() {
            self.conceal(self.revealed().guard(is_block, compare), is_block)
        } else if !self.becomes_unknown() {
            compare(self)
        } else if has_content(self.before) {
            let before = compare(Pair { attributes_unknown: true, ..self.only_before() });
            self.node(Edit::Change, Shape::Unknown { before: Some(Box::new(before)) })
        } else {
            self.node(Edit::Add, Shape::Unknown { before: None })
        }
    }
}

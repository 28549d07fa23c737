//! Visiting and rewriting the parts of a value.

use crate::{Data, Path, Step, Type, Value};

impl Value {
    /// Where among [`Value::children`] a step leads.
    pub(crate) fn position(&self, step: &Step) -> Option<usize> {
        match (&self.data, step) {
            (Data::Map(entries) | Data::Object(entries), Step::Attr(name) | Step::Key(name)) => entries.position(name),
            (Data::List(items) | Data::Tuple(items), Step::Index(index)) => (*index < items.len()).then_some(*index),
            (Data::Set(items), Step::Element(element)) => crate::set::position(items, element),
            _ => None,
        }
    }

    /// The step to the child at `position` among [`Value::children`].
    pub fn step_to(&self, position: usize) -> Step {
        match &self.data {
            Data::Object(entries) => Step::Attr(entries[position].0.clone()),
            Data::Map(entries) => Step::Key(entries[position].0.clone()),
            Data::Set(items) => Step::Element(items[position].clone()),
            _ => Step::Index(position),
        }
    }

    /// The child that `step` leads to, without the marks of `self`.
    pub fn child(&self, step: &Step) -> Option<&Value> {
        let position = self.position(step)?;
        self.items().map(|items| &items[position]).or_else(|| Some(&self.entries()?[position].1))
    }

    /// The part at `path`, with only its own marks. `None` if the way is missing, null or unknown.
    pub fn at(&self, path: &[Step]) -> Option<&Value> {
        path.iter().try_fold(self, Value::child)
    }

    /// The part at `path` as the language would read it: with the marks met on the way, and unknown inside an unknown.
    pub fn get_path(&self, path: &[Step]) -> Option<Value> {
        path.iter().try_fold(self.clone(), |value, step| {
            let child = match (&value.data, step) {
                (Data::Unknown(Type::Dynamic, _), _) => Value::DYNAMIC,
                (Data::Unknown(Type::Object(object), _), _) => Value::unknown(object.get(step.name()?)?.clone()),
                (Data::Unknown(Type::Tuple(tuple), _), Step::Index(at)) => Value::unknown(tuple.get(*at)?.clone()),
                (Data::Unknown(ty, _), _) => Value::unknown(ty.element()?.clone()),
                _ => value.child(step)?.clone(),
            };
            Some(child.with_marks(value.marks))
        })
    }

    /// A copy with the part at `path` replaced, or `None` if there is no such part.
    pub fn replace_at(&self, path: &[Step], new: Value) -> Option<Value> {
        let Some((step, rest)) = path.split_first() else { return Some(new) };
        let (position, new) = (self.position(step)?, self.child(step)?.replace_at(rest, new)?);
        Some(self.map_children(|index, child| if index == position { new.clone() } else { child.clone() }))
    }

    /// Visits outer parts first, and goes inside those for which `visit` returns true.
    pub fn walk(&self, mut visit: impl FnMut(&Path, &Value) -> bool) {
        self.walk_from(&mut Path::root(), &mut visit);
    }

    fn walk_from(&self, path: &mut Path, visit: &mut impl FnMut(&Path, &Value) -> bool) {
        if visit(path, self) {
            for (position, child) in self.children().enumerate() {
                path.push(self.step_to(position));
                child.walk_from(path, visit);
                path.pop();
            }
        }
    }

    /// Rewrites every part, inner parts first.
    pub fn transform(&self, mut change: impl FnMut(&Path, Value) -> Value) -> Value {
        self.transform_from(&mut Path::root(), &mut change)
    }

    fn transform_from(&self, path: &mut Path, change: &mut impl FnMut(&Path, Value) -> Value) -> Value {
        let inner = self.map_children(|position, child| {
            path.push(self.step_to(position));
            let child = child.transform_from(path, change);
            path.pop();
            child
        });
        change(path, inner)
    }

    /// A value of the same kind, keys and marks whose children, given with their positions, went through `change`.
    /// If a collection's elements no longer share a type, it becomes a tuple or an object.
    pub fn map_children(&self, mut change: impl FnMut(usize, &Value) -> Value) -> Value {
        let Ok(value) = self.try_map_children(|position, child| Ok::<_, !>(change(position, child)));
        value
    }

    pub fn try_map_children<E>(&self, mut change: impl FnMut(usize, &Value) -> Result<Value, E>) -> Result<Value, E> {
        let count = self.count().unwrap_or(0);
        if count == 0 {
            return Ok(self.clone());
        }
        let mut children = Vec::with_capacity(count);
        for (position, child) in self.children().enumerate() {
            children.push(change(position, child)?);
        }
        let ty = match &self.data {
            Data::Tuple(_) | Data::Object(_) => {
                let is_unchanged =
                    |ty: &&Type| children.iter().enumerate().all(|(at, child)| child.ty() == ty.child(at));
                self.cached_type().filter(is_unchanged).cloned()
            }
            _ if children.iter().any(|child| child.ty() != children[0].ty()) => None,
            _ if self.ty().element() == Some(children[0].ty()) => Some(self.ty().clone()),
            _ => Some(self.ty().map_element(|_| children[0].ty().clone())),
        };
        let value = match (self.entries(), ty) {
            (Some(old), ty) => Value::from_entries(ty, old.iter().map(|(key, _)| key.clone()).zip(children).collect()),
            (None, Some(ty)) => Value::from_items(ty, children),
            (None, None) => Value::tuple(children),
        };
        Ok(value.with_marks(self.marks))
    }

    /// Replaces each unknown with a null of its type, keeping marks.
    pub fn unknown_as_null(&self) -> Value {
        match &self.data {
            Data::Unknown(ty, _) => Value::null(ty.clone()).with_marks(self.marks),
            _ if self.is_wholly_known() => self.clone(),
            _ => self.map_children(|_, child| child.unknown_as_null()),
        }
    }

    /// Replaces each ephemeral part with a null of its type, which stays sensitive if it was.
    pub fn ephemeral_as_null(&self) -> Value {
        if self.is_ephemeral() {
            let blank = if self.is_known() { Value::null } else { Value::unknown };
            blank(self.ty().clone()).with_marks(self.marks.without(crate::Marks::EPHEMERAL))
        } else if self.deep_marks().is_ephemeral() {
            self.map_children(|_, child| child.ephemeral_as_null())
        } else {
            self.clone()
        }
    }
}

//! Putting together the parts that a decoder has read against a type with no optional attributes.

use crate::convert::settle;
use crate::types::sorted;
use crate::{Error, Name, ObjectType, Result, Type, Value};

/// The type of the item at `index` in a list, a set or a tuple.
pub(crate) fn item_type(ty: &Type, index: usize) -> Result<&Type> {
    ty.element().or_else(|| ty.as_tuple()?.get(index)).ok_or_else(|| Error::new("the tuple has too many elements"))
}

pub(crate) fn sequence(ty: &Type, mut items: Vec<Value>) -> Result<Value> {
    match ty {
        Type::Tuple(tuple) if items.len() < tuple.len() => Err(Error::new("the tuple has too few elements")),
        Type::Tuple(_) if ty.has_dynamic() => Ok(Value::tuple(items)),
        _ => Ok(Value::from_items(actual_type(ty, items.iter_mut())?, items)),
    }
}

pub(crate) fn map(ty: &Type, entries: Vec<(Name, Value)>) -> Result<Value> {
    let mut entries = sorted(entries);
    Ok(Value::from_entries(Some(actual_type(ty, entries.iter_mut().map(|(_, value)| value))?), entries))
}

fn actual_type<'a>(ty: &Type, elements: impl ExactSizeIterator<Item = &'a mut Value>) -> Result<Type> {
    if elements.len() == 0 || !ty.has_dynamic() {
        return Ok(ty.clone());
    }
    let element = settle(elements)?;
    Ok(ty.map_element(|_| element))
}

/// An object being read. It shares its type's names, and what is never filled in is null.
pub(crate) struct Object<'a> {
    ty: &'a ObjectType,
    attributes: Vec<(Name, Value)>,
}

impl<'a> Object<'a> {
    pub fn new(ty: &'a ObjectType) -> Object<'a> {
        Object { ty, attributes: Vec::with_capacity(ty.len()) }
    }

    /// The position of an attribute in the type. They nearly always come in order.
    pub fn position(&self, name: &str) -> Option<usize> {
        let next = self.attributes.len();
        if self.ty[..].get(next).is_some_and(|(key, _)| **key == *name) {
            return Some(next);
        }
        self.ty.position(name).or_else(|| self.ty.position(&crate::text::normalize(name.into())))
    }

    pub fn fill(&mut self, position: usize, value: Value) {
        self.pad(position);
        match self.attributes.get_mut(position) {
            Some((_, earlier)) => *earlier = value,
            None => self.attributes.push((self.ty[position].0.clone(), value)),
        }
    }

    fn pad(&mut self, length: usize) {
        let skipped = &self.ty[self.attributes.len().min(length)..length];
        self.attributes.extend(skipped.iter().map(|(name, ty)| (name.clone(), Value::null(ty.clone()))));
    }

    pub fn finish(mut self, ty: &Type) -> Value {
        self.pad(self.ty.len());
        Value::from_entries((!ty.has_dynamic()).then(|| ty.clone()), self.attributes)
    }
}

pub(crate) fn unexpected_attribute(name: &str) -> Error {
    Error::new(format!("unsupported attribute {name:?}"))
}

pub(crate) fn wrong_kind(ty: &Type) -> Error {
    Error::new(format!("a value of the type {ty} is required"))
}

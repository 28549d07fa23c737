//! Which types convert to which, and what the result's type is.

use super::unify::common;
use crate::{Error, ObjectType, Result, Step, Type};

/// Whether to allow conversions that work for only some values of a type.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Risk {
    Safe,
    MayFail,
}

pub(super) fn check(from: &Type, to: &Type, risk: Risk) -> Result<()> {
    let may_fail = risk == Risk::MayFail;
    let inner = |from: &Type, to: &Type, step: Step| check(from, to, risk).map_err(|error| error.within(step));
    match (from, to) {
        _ if from == to => Ok(()),
        (_, Type::Dynamic) | (Type::Number | Type::Bool, Type::String) => Ok(()),
        (Type::Dynamic, _) | (Type::String, Type::Number | Type::Bool) if may_fail => Ok(()),
        (Type::List(_), Type::Set(_)) if !may_fail => Err(mismatch(from, to)),
        (Type::List(a) | Type::Set(a), Type::List(b) | Type::Set(b)) | (Type::Map(a), Type::Map(b)) => {
            check(a, b, risk).map_err(|error| Error::new(format!("the elements are of the wrong type: {error}")))
        }
        (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => {
            a.iter().zip(b.iter()).enumerate().try_for_each(|(index, (a, b))| inner(a, b, Step::Index(index)))
        }
        (Type::Tuple(tuple), Type::List(element) | Type::Set(element)) => {
            let element = if element.is_dynamic() { &common_element(tuple.iter(), to, risk)? } else { &**element };
            tuple.iter().enumerate().try_for_each(|(index, ty)| inner(ty, element, Step::Index(index)))
        }
        (Type::Object(object), Type::Map(element)) => {
            let types = object.iter().map(|(_, ty)| ty);
            let element = if element.is_dynamic() { &common_element(types, to, risk)? } else { &**element };
            object.iter().try_for_each(|(name, ty)| inner(ty, element, Step::Attr(name.clone())))
        }
        (Type::Object(a), Type::Object(b)) => b.iter().try_for_each(|(name, ty)| match a.get(name) {
            Some(given) => inner(given, ty, Step::Attr(name.clone())),
            None if b.is_optional(name) => Ok(()),
            None => Err(missing_attribute(b, |name| a.get(name).is_some())),
        }),
        (Type::Map(element), Type::Object(object)) if may_fail => {
            let mut required = object.iter().filter(|(name, _)| !object.is_optional(name));
            required.try_for_each(|(name, ty)| inner(element, ty, Step::Key(name.clone())))
        }
        _ => Err(mismatch(from, to)),
    }
}

/// The element type when a tuple or an object becomes `collection`, whose element type is left open.
pub(super) fn common_element<'a>(types: impl Iterator<Item = &'a Type>, collection: &Type, risk: Risk) -> Result<Type> {
    let types: Vec<_> = types.collect();
    if types.iter().all(|ty| ty.is_dynamic()) {
        return Ok(Type::Dynamic);
    }
    common(types.into_iter(), risk).filter(|ty| !ty.is_dynamic() || collection.is_map()).ok_or_else(no_common_type)
}

/// `to`, with its placeholders filled in from `from`.
pub(super) fn resolve(from: &Type, to: &Type) -> Type {
    match (from, to) {
        _ if from.is_dynamic() || !to.has_dynamic() => to.clone(),
        (_, Type::Dynamic) => from.clone(),
        (Type::Tuple(a), Type::Tuple(b)) => Type::tuple(a.iter().zip(b.iter()).map(|(a, b)| resolve(a, b))),
        (_, Type::Object(object)) => Type::object(object.iter().map(|(name, ty)| {
            (name.clone(), resolve(from.element().or(from.attribute(name)).unwrap_or(&Type::Dynamic), ty))
        })),
        _ => {
            let element = match from {
                Type::Tuple(tuple) => common(tuple.iter(), Risk::MayFail),
                Type::Object(object) => common(object.iter().map(|(_, ty)| ty), Risk::MayFail),
                _ => from.element().cloned(),
            };
            to.map_element(|wanted| resolve(&element.unwrap_or(Type::Dynamic), wanted))
        }
    }
}

pub(super) fn mismatch(from: &Type, to: &Type) -> Error {
    Error::new(match (from, to) {
        (Type::Tuple(a), Type::Tuple(b)) => format!("a tuple of {} elements is required, not of {}", b.len(), a.len()),
        _ => format!("{} is required, not {}", with_article(&to.constraint_name()), with_article(&from.to_string())),
    })
}

fn with_article(name: &str) -> String {
    format!("{} {name}", if name.starts_with('o') { "an" } else { "a" })
}

pub(super) fn missing_attribute(object: &ObjectType, is_given: impl Fn(&str) -> bool) -> Error {
    let missing = object.iter().filter(|(name, _)| !object.is_optional(name) && !is_given(name));
    let names: Vec<_> = missing.map(|(name, _)| crate::text::quote(name)).collect();
    Error::new(match &names[..] {
        [name] => format!("attribute {name} is required"),
        _ => format!("attributes {} are required", names.join(", ")),
    })
}

pub(super) fn no_common_type() -> Error {
    Error::new("all elements must have the same type")
}

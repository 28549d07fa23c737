//! The type that several types have in common.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use super::compatible::{Risk, check};
use crate::Type;

/// The type that all of `types` convert to, as a conditional or `tolist` finds it.
pub fn unify(types: &[Type]) -> Option<Type> {
    common(types.iter(), Risk::MayFail)
}

pub(super) fn common<'a>(types: impl Iterator<Item = &'a Type>, risk: Risk) -> Option<Type> {
    // Long lists have few distinct types, mostly in runs.
    let mut types: Vec<_> = types.collect();
    types.dedup();
    if types.len() > 2 {
        let mut seen = FxHashSet::default();
        types.retain(|ty| seen.insert(*ty));
    }
    match types[..] {
        [] => None,
        [only] => Some(only.clone()),
        _ => Candidates { types: &types, risk }.common(),
    }
}

/// Two or more distinct types.
struct Candidates<'a> {
    types: &'a [&'a Type],
    risk: Risk,
}

impl Candidates<'_> {
    fn common(&self) -> Option<Type> {
        let typed = || self.types.iter().filter(|ty| !ty.is_dynamic());
        let first = typed().next()?;
        let is_one_kind = typed().all(|ty| std::mem::discriminant(*ty) == std::mem::discriminant(*first));
        if first.is_primitive() || !is_one_kind {
            let is_hopeless = typed().any(|ty| ty.is_object()) && typed().any(|ty| ty.is_tuple());
            let is_one_family = typed().all(|ty| ty.is_mapping()) || typed().all(|ty| ty.is_list() || ty.is_tuple());
            let flattened = || is_one_family.then(|| self.with_structures_flattened())?;
            return if is_hopeless { None } else { flattened().or_else(|| self.most_general()) };
        }
        if typed().count() < self.types.len() {
            return Some(Type::Dynamic);
        }
        if first.is_collection() {
            let element = common(self.types.iter().filter_map(|ty| ty.element()), self.risk)?;
            return self.if_all_convert(first.map_element(|_| element));
        }
        if !self.types.iter().all(|ty| have_same_shape(first, ty)) {
            return self.flattened();
        }
        self.if_all_convert(self.part_by_part(first)?).or_else(|| self.flattened())
    }

    fn if_all_convert(&self, to: Type) -> Option<Type> {
        self.types.iter().all(|ty| check(ty, &to, self.risk).is_ok()).then_some(to)
    }

    /// For tuples or objects that have the shape of `first`.
    fn part_by_part(&self, first: &Type) -> Option<Type> {
        let column = |index| common(self.types.iter().filter_map(|ty| part(ty, index)), self.risk);
        let types: Vec<_> = (0..parts(first).count()).map(column).collect::<Option<_>>()?;
        Some(match first.as_object() {
            Some(object) => Type::object(object.iter().map(|(name, _)| name.clone()).zip(types)),
            None => Type::tuple(types),
        })
    }

    /// The list that tuples become, or the map that objects become.
    fn flattened(&self) -> Option<Type> {
        let element = common(self.types.iter().flat_map(|ty| parts(ty)), self.risk)?;
        self.if_all_convert(if self.types[0].is_object() { Type::map(element) } else { Type::list(element) })
    }

    /// For lists among tuples, or maps among objects.
    fn with_structures_flattened(&self) -> Option<Type> {
        let is_structure = |ty: &&Type| ty.is_tuple() || ty.is_object();
        let structures: Vec<_> = self.types.iter().copied().filter(is_structure).collect();
        let flat = Candidates { types: &structures, risk: self.risk }.flattened()?;
        common(self.types.iter().map(|ty| if is_structure(ty) { &flat } else { ty }), self.risk)
            .filter(Type::is_collection)
    }

    /// The best of the given types that all the others convert to.
    fn most_general(&self) -> Option<Type> {
        let viable: Vec<_> = self.types.iter().filter_map(|ty| self.if_all_convert((*ty).clone())).collect();
        let best = viable.iter().find(|ty| viable.iter().all(|other| generality(other, ty).is_le()));
        best.or(viable.first()).cloned()
    }
}

fn part(ty: &Type, index: usize) -> Option<&Type> {
    match ty {
        Type::Tuple(tuple) => tuple.get(index),
        _ => ty.as_object()?[..].get(index).map(|(_, ty)| ty),
    }
}

/// The types of a tuple's elements or an object's attributes.
fn parts(ty: &Type) -> impl Iterator<Item = &Type> {
    (0..).map_while(|index| part(ty, index))
}

fn have_same_shape(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
        (Type::Object(a), Type::Object(b)) => a.iter().map(|(name, _)| name).eq(b.iter().map(|(name, _)| name)),
        _ => false,
    }
}

/// `Greater` if `a` makes the better common type, and `Equal` if neither does.
fn generality(a: &Type, b: &Type) -> Ordering {
    let wins = |a: &Type, b: &Type| match (a, b) {
        (Type::Dynamic, _) => false,
        (_, Type::Dynamic) | (Type::String, Type::Number | Type::Bool) | (Type::Map(_), Type::Object(_)) => true,
        (Type::List(_), Type::Tuple(_) | Type::Set(_)) | (Type::Tuple(_), Type::Set(_)) => true,
        _ => false,
    };
    match (a, b) {
        (Type::List(a), Type::List(b)) | (Type::Set(a), Type::Set(b)) | (Type::Map(a), Type::Map(b)) => {
            generality(a, b)
        }
        _ if have_same_shape(a, b) => {
            let orders: Vec<_> = parts(a).zip(parts(b)).map(|(a, b)| generality(a, b)).collect();
            orders.contains(&Ordering::Greater).cmp(&orders.contains(&Ordering::Less))
        }
        _ => wins(a, b).cmp(&wins(b, a)),
    }
}

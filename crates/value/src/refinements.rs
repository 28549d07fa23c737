//! What is already known about an unknown value.

use std::cmp::Ordering;
use std::sync::Arc;

use crate::{Data, Number, Type, Value};

/// Only the fields that suit the value's type are used. Build with `Refinements { .., ..Refinements::NOT_NULL }`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Refinements {
    pub not_null: bool,
    /// How a string starts. Pass text that more text will follow through [`crate::text::safe_prefix`] first.
    pub prefix: Option<Arc<str>>,
    pub min: Option<Bound>,
    pub max: Option<Bound>,
    /// The inclusive bounds of a collection's length.
    pub min_length: usize,
    pub max_length: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bound {
    pub number: Number,
    pub inclusive: bool,
}

impl Bound {
    pub fn inclusive(number: impl Into<Number>) -> Bound {
        Bound { number: number.into(), inclusive: true }
    }

    /// Whether `number` is on the given side of this bound.
    fn admits(&self, number: &Number, side: Ordering) -> bool {
        let order = number.compare(&self.number);
        order == side || self.inclusive && order.is_eq()
    }
}

static NOTHING_KNOWN: Refinements = Refinements::NONE;

/// A list whose length is known becomes a list of unknowns, up to a length that memory allows.
const MAX_EXPANDED_LENGTH: usize = 1 << 20;

impl Refinements {
    pub const NONE: Refinements =
        Refinements { not_null: false, prefix: None, min: None, max: None, min_length: 0, max_length: None };
    pub const NOT_NULL: Refinements =
        Refinements { not_null: true, prefix: None, min: None, max: None, min_length: 0, max_length: None };

    /// False if the unknown certainly cannot turn out to be `value`.
    pub fn admits(&self, value: &Value) -> bool {
        match value.data() {
            Data::Null(_) => !self.not_null,
            Data::String(text) => self.prefix.as_ref().is_none_or(|prefix| text.starts_with(&**prefix)),
            Data::Number(number) => {
                self.min.as_ref().is_none_or(|min| min.admits(number, Ordering::Greater))
                    && self.max.as_ref().is_none_or(|max| max.admits(number, Ordering::Less))
            }
            Data::List(_) | Data::Set(_) | Data::Map(_) => {
                let (least, most) = value.length_range();
                most.is_none_or(|most| most >= self.min_length) && self.max_length.is_none_or(|max| least <= max)
            }
            _ => true,
        }
    }

    /// Drops what says nothing about a value of the type.
    fn suited_to(self, ty: &Type) -> Refinements {
        let Refinements { not_null, prefix, min, max, min_length, max_length } = self;
        let base = Refinements { not_null, ..Refinements::NONE };
        let finite = |bound: &Bound| !bound.number.is_infinite();
        match ty {
            Type::Dynamic => Refinements::NONE,
            Type::String => Refinements { prefix: prefix.filter(|prefix| !prefix.is_empty()), ..base },
            Type::Number => Refinements { min: min.filter(finite), max: max.filter(finite), ..base },
            _ if ty.is_collection() => Refinements { min_length, max_length, ..base },
            _ => base,
        }
    }

    /// The value, if only one fits.
    fn only_value(&self, ty: &Type) -> Option<Value> {
        if !self.not_null {
            return None;
        }
        if let (Some(min), Some(max)) = (&self.min, &self.max) {
            return (min.inclusive && min == max).then(|| Value::number(min.number.clone()));
        }
        let length = self.max_length.filter(|max| *max == self.min_length)?;
        let unknowns = || Some(vec![Value::unknown(ty.element()?.clone()); length]);
        match (ty, length) {
            (Type::Map(_), 0) => Some(Value::from_entries(Some(ty.clone()), Vec::new())),
            (Type::List(_), ..=MAX_EXPANDED_LENGTH) | (Type::Set(_), ..=1) => {
                Some(Value::from_items(ty.clone(), unknowns()?))
            }
            _ => None,
        }
    }
}

impl Value {
    /// An unknown with refinements, or a known value if they leave no choice. `Dynamic` cannot be refined.
    pub fn refined(ty: Type, refinements: Refinements) -> Value {
        let refinements = refinements.suited_to(&ty);
        refinements.only_value(&ty).unwrap_or_else(|| {
            Value::new(Data::Unknown(ty, (refinements != Refinements::NONE).then(|| Arc::new(refinements))))
        })
    }

    pub fn unknown_not_null(ty: Type) -> Value {
        Value::refined(ty, Refinements::NOT_NULL)
    }

    /// Changes the refinements of an unknown. A known value comes back as it is.
    pub fn refine(self, change: impl FnOnce(&mut Refinements)) -> Value {
        if self.is_known() {
            return self;
        }
        let mut refinements = self.refinements().clone();
        change(&mut refinements);
        Value::refined(self.ty().clone(), refinements).with_marks(self.marks)
    }

    pub fn refine_not_null(self) -> Value {
        self.refine(|refinements| refinements.not_null = true)
    }

    /// Empty for a known value.
    pub fn refinements(&self) -> &Refinements {
        match &self.data {
            Data::Unknown(_, Some(refinements)) => refinements,
            _ => &NOTHING_KNOWN,
        }
    }

    pub fn is_definitely_not_null(&self) -> bool {
        if self.is_known() { !self.is_null() } else { self.refinements().not_null }
    }

    /// The bounds of a known or unknown number.
    pub fn number_range(&self) -> (Option<Bound>, Option<Bound>) {
        match self.as_number() {
            Some(number) => (Some(Bound::inclusive(number.clone())), Some(Bound::inclusive(number.clone()))),
            None => (self.refinements().min.clone(), self.refinements().max.clone()),
        }
    }

    /// The inclusive bounds of the length of a known or unknown collection, tuple or object.
    pub fn length_range(&self) -> (usize, Option<usize>) {
        let exactly = |length| (length, Some(length));
        match (&self.data, self.count()) {
            // Unknown members may turn out equal to others.
            (Data::Set(items), _) if !self.is_wholly_known() => (1, Some(items.len())),
            (_, Some(count)) => exactly(count),
            (Data::Unknown(Type::Tuple(tuple), _), _) => exactly(tuple.len()),
            (Data::Unknown(Type::Object(object), _), _) => exactly(object.len()),
            _ => (self.refinements().min_length, self.refinements().max_length),
        }
    }

    /// The length as a number, which may be a refined unknown, with the marks of the value itself.
    pub fn length(&self) -> Value {
        let (min, max) = self.length_range();
        if max == Some(min) {
            return Value::number(min).with_marks(self.marks);
        }
        let (min, max) = (Bound::inclusive(min), max.map_or(Bound::inclusive(i64::MAX), Bound::inclusive));
        let range = Refinements { min: Some(min), max: Some(max), ..Refinements::NOT_NULL };
        Value::refined(Type::Number, range).with_marks(self.marks)
    }
}

//! The language's `==`, whose answer may have to wait for unknowns.

use crate::{Data, Type, Value};

impl Value {
    /// A bool, or for `None` an unknown one that is not null.
    pub fn maybe_bool(answer: Option<bool>) -> Value {
        answer.map_or_else(|| Value::unknown_not_null(Type::Bool), Value::bool)
    }

    /// The language's `==`: a bool that may be unknown, with the marks found anywhere in either side.
    pub fn equals(&self, other: &Value) -> Value {
        Value::maybe_bool(self.known_equal(other)).with_marks(self.deep_marks() | other.deep_marks())
    }

    /// The language's `==`, ignoring marks; `None` if it is not known yet.
    pub fn known_equal(&self, other: &Value) -> Option<bool> {
        match (&self.data, &other.data) {
            (Data::String(a), Data::String(b)) => Some(a == b),
            (Data::Number(a), Data::Number(b)) => Some(a == b),
            (Data::Bool(a), Data::Bool(b)) => Some(a == b),
            (Data::Unknown(..), Data::Unknown(..)) => None,
            (Data::Unknown(..), _) => (!self.could_become(other)).then_some(false),
            (_, Data::Unknown(..)) => (!other.could_become(self)).then_some(false),
            (Data::Null(_), _) | (_, Data::Null(_)) => Some(self.is_null() == other.is_null()),
            _ if !self.has_settled_type() || !other.has_settled_type() => {
                let (a, b) = (self.ty(), other.ty());
                (!a.conforms_to(b) && !b.conforms_to(a)).then_some(false)
            }
            _ if self.ty() != other.ty() => Some(false),
            _ => self.same_content(other),
        }
    }

    fn could_become(&self, known: &Value) -> bool {
        self.refinements().admits(known) && (known.is_null() || known.ty().conforms_to(self.ty()))
    }

    fn has_settled_type(&self) -> bool {
        match &self.data {
            Data::Unknown(ty, _) => !ty.has_dynamic(),
            _ => self.is_wholly_known() || self.children().all(Value::has_settled_type),
        }
    }

    /// Compares two values of one type. The first pair of parts that isn't plainly equal decides.
    fn same_content(&self, other: &Value) -> Option<bool> {
        if let (Data::Set(a), Data::Set(b)) = (&self.data, &other.data) {
            // The peers wait only for members that are unknown as a whole, and a `count` may rely on their answer.
            if !self.is_wholly_known() || !other.is_wholly_known() {
                return a.iter().chain(b.iter()).all(Value::is_known).then_some(false);
            }
            // Members that tie in the order can be in either.
            let is_shared = |(a_item, b_item)| a_item == b_item || crate::set::position(b, a_item).is_some();
            return Some(a.len() == b.len() && a.iter().zip(b.iter()).all(is_shared));
        }
        let keys = |value| Value::entries(value).unwrap_or_default().iter().map(|(key, _)| key);
        if self.count() != other.count() || !keys(self).eq(keys(other)) {
            return Some(false);
        }
        let mut answers = self.children().zip(other.children()).map(|(a, b)| match (a.count(), b.count()) {
            (Some(_), Some(_)) => a.same_content(b),
            _ => a.known_equal(b),
        });
        answers.find(|answer| *answer != Some(true)).unwrap_or(Some(true))
    }
}

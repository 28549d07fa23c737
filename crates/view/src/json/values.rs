//! Values as JSON. A value's known parts, its unknown parts and its sensitive parts are three trees of one shape.

use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use terrane_config::address::Key;
use terrane_value::{Data, Step, Type, Value, json};

/// Unknown entries are left out, and unknown items are null. Marks are ignored.
pub(crate) struct Known(pub Value);

impl Serialize for Known {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.data() {
            Data::Null(_) | Data::Unknown(..) => serializer.serialize_none(),
            Data::Bool(value) => serializer.serialize_bool(*value),
            Data::String(text) => serializer.serialize_str(text),
            Data::Number(number) => match number.to_i64() {
                Some(small) => serializer.serialize_i64(small),
                None if number.is_infinite() => serializer.collect_str(number),
                None => RawValue::from_string(number.to_string()).map_err(S::Error::custom)?.serialize(serializer),
            },
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
                serializer.collect_seq(items.iter().cloned().map(Known))
            }
            Data::Map(entries) | Data::Object(entries) => {
                let known = entries.iter().filter(|(_, value)| value.is_known());
                serializer.collect_map(known.map(|(key, value)| (key, Known(value.clone()))))
            }
        }
    }
}

/// `true` for each part of one kind. An object leaves out its entries that are `false`.
pub(crate) struct Flags {
    value: Value,
    of: Flag,
}

#[derive(Clone, Copy, PartialEq)]
enum Flag {
    Unknown,
    Sensitive,
}

impl Flags {
    pub fn unknown(value: &Value) -> Flags {
        Flags { value: value.clone(), of: Flag::Unknown }
    }

    pub fn sensitive(value: &Value) -> Flags {
        Flags { value: value.clone(), of: Flag::Sensitive }
    }

    /// Absent for what is written as an array or object.
    fn leaf(&self) -> Option<bool> {
        let value = &self.value;
        let set = if self.of == Flag::Unknown { value.is_unknown() } else { value.is_sensitive() };
        let is_container =
            value.count().is_some() || (value.is_unknown() && (value.ty().is_sequence() || value.ty().is_mapping()));
        (set || !is_container).then_some(set)
    }
}

impl Serialize for Flags {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let child = |value: &Value| Flags { value: value.clone(), of: self.of };
        if let Some(set) = self.leaf() {
            serializer.serialize_bool(set)
        } else if self.value.items().is_some() || (self.value.is_unknown() && self.value.ty().is_sequence()) {
            serializer.collect_seq(self.value.children().map(child))
        } else {
            let entries = self.value.entries().into_iter().flatten().map(|(key, value)| (key, child(value)));
            serializer.collect_map(entries.filter(|(_, flags)| flags.leaf() != Some(false)))
        }
    }
}

pub(crate) fn type_json(ty: &Type) -> Box<RawValue> {
    RawValue::from_string(json::encode_type(ty)).expect("a type encodes as JSON")
}

pub(crate) fn path_json(path: &[Step]) -> Vec<Known> {
    let step = |step: &Step| match step {
        Step::Attr(name) | Step::Key(name) => Value::from(name.clone()),
        Step::Index(index) => Value::from(*index),
        Step::Element(value) => value.clone(),
    };
    path.iter().map(step).map(Known).collect()
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum InstanceKey<'a> {
    Index(usize),
    Name(&'a str),
}

impl InstanceKey<'_> {
    pub fn of(key: &Key) -> Option<InstanceKey<'_>> {
        match key {
            Key::None => None,
            Key::Index(index) => Some(InstanceKey::Index(*index)),
            Key::Name(name) => Some(InstanceKey::Name(name)),
        }
    }
}

//! Values: how they are stored, built and taken apart.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::types::sorted;
use crate::{Marks, Name, Number, Refinements, Type};

/// Cloning is O(1).
///
/// `==` and `Hash` are structural: they compare types, marks and refinements too, and an unknown equals an unknown.
/// The language's `==` is [`Value::equals`]. Accessors look through marks, so code that shows a value or derives
/// another from it must ask for [`Value::marks`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Value {
    pub(crate) data: Data,
    pub(crate) marks: Marks,
}

/// What a value holds, apart from its marks.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Data {
    Null(Type),
    Unknown(Type, Option<Arc<Refinements>>),
    Bool(bool),
    Number(Number),
    String(Arc<str>),
    List(Arc<Items>),
    /// In the peers' order. Elements carry no marks: the set as a whole has them.
    Set(Arc<Items>),
    Tuple(Arc<Items>),
    Map(Arc<Entries>),
    Object(Arc<Entries>),
}

/// The elements of a list, a set or a tuple. Dereferences to `[Value]`.
pub type Items = Children<Value>;

/// The entries of a map or an object. Dereferences to `[(Name, Value)]`, sorted by key.
pub type Entries = Children<(Name, Value)>;

pub struct Children<T> {
    children: Box<[T]>,
    /// Given for collections, and worked out on first use for tuples and objects.
    ty: OnceLock<Type>,
    summary: Summary,
}

/// Facts about everything inside a value, kept so that asking costs nothing.
#[derive(Clone, Copy, Default)]
struct Summary {
    weight: u32,
    depth: u16,
    marks: Marks,
    has_unknown: bool,
}

impl Summary {
    /// The same, with this much more text in it.
    fn with_bytes(self, bytes: usize) -> Summary {
        let units = u32::try_from(bytes / Value::BYTES_PER_UNIT).unwrap_or(u32::MAX);
        Summary { weight: self.weight.saturating_add(units), ..self }
    }
}

impl<T> Children<T> {
    fn new(children: Vec<T>, ty: Option<Type>, summarize: impl Fn(&T) -> Summary) -> Arc<Children<T>> {
        let mut summary = Summary { weight: 1, depth: 1, ..Summary::default() };
        for inner in children.iter().map(summarize) {
            summary.weight = summary.weight.saturating_add(inner.weight);
            summary.depth = summary.depth.max(inner.depth.saturating_add(1));
            summary.marks |= inner.marks;
            summary.has_unknown |= inner.has_unknown;
        }
        Arc::new(Children { children: children.into(), ty: ty.map(OnceLock::from).unwrap_or_default(), summary })
    }
}

impl Entries {
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.position(key).map(|index| &self.children[index].1)
    }

    pub(crate) fn position(&self, key: &str) -> Option<usize> {
        // Most names differ in length, which a test for equality sees without reading them.
        const FEW: usize = 16;
        match self.len() {
            ..=FEW => self.keys().position(|name| **name == *key),
            _ => self.binary_search_by(|(name, _)| (**name).cmp(key)).ok(),
        }
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = &Name> {
        self.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &Value> {
        self.iter().map(|(_, value)| value)
    }
}

impl<T> Deref for Children<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.children
    }
}

impl<T: Eq> PartialEq for Children<T> {
    fn eq(&self, other: &Self) -> bool {
        // Equal children have equal types, so only the type of an empty collection is left to tell them apart.
        let element = |of: &Self| of.ty.get().and_then(Type::element).cloned();
        self.children == other.children && (!self.is_empty() || element(self) == element(other))
    }
}

impl<T: Eq> Eq for Children<T> {}

impl<T: Hash> Hash for Children<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.children.hash(state);
    }
}

impl Value {
    /// An unknown of unknown type.
    pub const DYNAMIC: Value = Value::unknown(Type::Dynamic);
    /// The literal `null`.
    pub const NULL: Value = Value::null(Type::Dynamic);
    pub const TRUE: Value = Value::bool(true);
    pub const FALSE: Value = Value::bool(false);
    /// How much text adds one to [`Value::weight`].
    pub const BYTES_PER_UNIT: usize = 32;

    pub(crate) const fn new(data: Data) -> Value {
        Value { data, marks: Marks::NONE }
    }

    pub const fn null(ty: Type) -> Value {
        Value::new(Data::Null(ty))
    }

    pub const fn unknown(ty: Type) -> Value {
        Value::new(Data::Unknown(ty, None))
    }

    pub const fn bool(value: bool) -> Value {
        Value::new(Data::Bool(value))
    }

    pub fn number(number: impl Into<Number>) -> Value {
        Value::new(Data::Number(number.into()))
    }

    /// Normalises the text to NFC.
    pub fn string(text: impl Into<Arc<str>>) -> Value {
        Value::new(Data::String(crate::text::normalize(text.into())))
    }

    /// Every item must have the type `element`.
    pub fn list(element: Type, items: impl IntoIterator<Item = Value>) -> Value {
        Value::from_items(Type::list(element), items.into_iter().collect())
    }

    /// Every item must have the type `element`. Sorts, drops duplicates, and moves the items' marks to the set.
    pub fn set(element: Type, items: impl IntoIterator<Item = Value>) -> Value {
        Value::from_items(Type::set(element), items.into_iter().collect())
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
        Value::new(Data::Tuple(Items::new(items.into_iter().collect(), None, Value::summary)))
    }

    /// Every value must have the type `element`. Of equal keys the last wins.
    pub fn map<K: Into<Name>>(element: Type, entries: impl IntoIterator<Item = (K, Value)>) -> Value {
        Value::from_entries(Some(Type::map(element)), sorted(entries))
    }

    /// Of equal names the last wins.
    pub fn object<K: Into<Name>>(attributes: impl IntoIterator<Item = (K, Value)>) -> Value {
        Value::from_entries(None, sorted(attributes))
    }

    pub fn empty_tuple() -> Value {
        Value::tuple([])
    }

    pub fn empty_object() -> Value {
        Value::from_entries(None, Vec::new())
    }

    pub fn string_list<S: Into<Arc<str>>>(items: impl IntoIterator<Item = S>) -> Value {
        Value::list(Type::String, items.into_iter().map(Value::string))
    }

    pub fn string_set<S: Into<Arc<str>>>(items: impl IntoIterator<Item = S>) -> Value {
        Value::set(Type::String, items.into_iter().map(Value::string))
    }

    /// A list, a set or a tuple of exactly the type `ty`.
    pub(crate) fn from_items(ty: Type, mut items: Vec<Value>) -> Value {
        match ty {
            Type::Set(_) => {
                let marks = crate::set::arrange(&mut items);
                Value { data: Data::Set(Items::new(items, Some(ty), Value::summary)), marks }
            }
            Type::List(_) => Value::new(Data::List(Items::new(items, Some(ty), Value::summary))),
            _ => Value::new(Data::Tuple(Items::new(items, Some(ty), Value::summary))),
        }
    }

    /// A map or an object of exactly the type `ty`, or else an object. The keys are normalised and sorted already.
    pub(crate) fn from_entries(ty: Option<Type>, entries: Vec<(Name, Value)>) -> Value {
        let kind = if matches!(ty, Some(Type::Map(_))) { Data::Map } else { Data::Object };
        Value::new(kind(Entries::new(entries, ty, |(key, value)| value.summary().with_bytes(key.len()))))
    }

    pub fn data(&self) -> &Data {
        &self.data
    }

    pub fn ty(&self) -> &Type {
        match &self.data {
            Data::Null(ty) | Data::Unknown(ty, _) => ty,
            Data::Bool(_) => &Type::Bool,
            Data::Number(_) => &Type::Number,
            Data::String(_) => &Type::String,
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
                items.ty.get_or_init(|| Type::tuple(items.iter().map(|item| item.ty().clone())))
            }
            Data::Map(entries) | Data::Object(entries) => entries.ty.get_or_init(|| {
                let attributes = entries.iter().map(|(name, value)| (name.clone(), value.ty().clone()));
                Type::from_sorted(attributes.collect(), Vec::new())
            }),
        }
    }

    /// The type of a tuple or an object, if it has been worked out already.
    pub(crate) fn cached_type(&self) -> Option<&Type> {
        match &self.data {
            Data::Tuple(items) => items.ty.get(),
            Data::Object(entries) => entries.ty.get(),
            _ => None,
        }
    }

    /// Lets an object of the type `ty` use that copy of it, which saves memory and makes later comparisons O(1).
    pub fn sharing_type(self, ty: &Type) -> Value {
        if let (Data::Object(entries), Type::Object(object)) = (&self.data, ty)
            && entries.iter().map(|(name, value)| (name, value.ty())).eq(object.iter().map(|(name, ty)| (name, ty)))
            && !ty.has_optional()
        {
            entries.ty.get_or_init(|| ty.clone());
        }
        self
    }

    fn summary(&self) -> Summary {
        let leaf = Summary { weight: 1, ..Summary::default() };
        let inner = match &self.data {
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => items.summary,
            Data::Map(entries) | Data::Object(entries) => entries.summary,
            Data::String(text) => leaf.with_bytes(text.len()),
            Data::Number(number) => leaf.with_bytes(number.extra_digits()),
            Data::Unknown(..) => Summary { has_unknown: true, ..leaf },
            _ => leaf,
        };
        Summary { marks: inner.marks | self.marks, ..inner }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null(_))
    }

    /// Shallow: a known list may hold unknowns.
    pub fn is_known(&self) -> bool {
        !self.is_unknown()
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.data, Data::Unknown(..))
    }

    /// O(1).
    pub fn is_wholly_known(&self) -> bool {
        !self.summary().has_unknown
    }

    /// The marks of the value and of everything in it. O(1).
    pub fn deep_marks(&self) -> Marks {
        self.summary().marks
    }

    /// Levels of nesting, 0 for a primitive. O(1); compare with [`crate::MAX_DEPTH`].
    pub fn depth(&self) -> usize {
        self.summary().depth.into()
    }

    /// About how many units the value would fill if it were written out, with nothing in it shared. O(1).
    pub fn weight(&self) -> usize {
        self.summary().weight as usize
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Data::Bool(value) = self.data { Some(value) } else { None }
    }

    pub fn as_number(&self) -> Option<&Number> {
        if let Data::Number(number) = &self.data { Some(number) } else { None }
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.as_number()?.to_i64()
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_name().map(|text| &**text)
    }

    /// The string in its shared form, to use as a key without copying.
    pub fn as_name(&self) -> Option<&Name> {
        if let Data::String(text) = &self.data { Some(text) } else { None }
    }

    /// The elements of a known list, set or tuple.
    pub fn items(&self) -> Option<&[Value]> {
        match &self.data {
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// The entries of a known map or object, sorted by key.
    pub fn entries(&self) -> Option<&[(Name, Value)]> {
        match &self.data {
            Data::Map(entries) | Data::Object(entries) => Some(entries),
            _ => None,
        }
    }

    /// An attribute of an object or an element of a map, without the marks of `self`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        match &self.data {
            Data::Map(entries) | Data::Object(entries) => entries.get(key),
            _ => None,
        }
    }

    /// The items or the entries' values; nothing for any other value.
    pub fn children(&self) -> impl Iterator<Item = &Value> {
        let entries = self.entries().unwrap_or_default().iter().map(|(_, value)| value);
        self.items().unwrap_or_default().iter().chain(entries)
    }

    /// How many items or entries are stored. A set with unknowns may turn out shorter: see [`Value::length`].
    pub fn count(&self) -> Option<usize> {
        self.items().map(<[_]>::len).or_else(|| self.entries().map(<[_]>::len))
    }

    /// A copy of a known object with the attribute set or added. Any other value comes back unchanged.
    pub fn with_attribute(&self, name: &str, value: Value) -> Value {
        let Data::Object(entries) = &self.data else { return self.clone() };
        let mut entries = entries.to_vec();
        match entries.binary_search_by(|(key, _)| (**key).cmp(name)) {
            Ok(index) => entries[index].1 = value,
            Err(index) => entries.insert(index, (name.into(), value)),
        }
        Value::from_entries(None, entries).with_marks(self.marks)
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value::bool(value)
    }
}

macro_rules! value_from {
    ($constructor:ident: $($source:ty),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Value {
                Value::$constructor(source)
            }
        }
    )*};
}

value_from!(string: &str, String, Arc<str>);
value_from!(number: Number, i32, i64, u64, usize);

/// Never shows the content of a marked value, so that it is safe in logs and panics.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.data {
            _ if self.is_marked() => write!(f, "({:?})", self.marks),
            Data::Null(ty) => write!(f, "null({ty:?})"),
            Data::Unknown(ty, None) => write!(f, "unknown({ty:?})"),
            Data::Unknown(ty, Some(refinements)) => write!(f, "unknown({ty:?}, {refinements:?})"),
            Data::Bool(value) => write!(f, "{value}"),
            Data::Number(number) => write!(f, "{number}"),
            Data::String(text) => write!(f, "{text:?}"),
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
                if self.ty().is_collection() {
                    write!(f, "{:?}", self.ty())?;
                }
                f.debug_list().entries(items.iter()).finish()
            }
            Data::Map(entries) | Data::Object(entries) => {
                if self.ty().is_collection() {
                    write!(f, "{:?}", self.ty())?;
                }
                f.debug_map().entries(entries.iter().map(|(key, value)| (key, value))).finish()
            }
        }
    }
}

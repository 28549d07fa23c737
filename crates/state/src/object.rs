//! What state remembers about one remote object.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use terrane_config::address::ConfigResource;
use terrane_value::Path;

/// Fields that another tool or a later version wrote, as name and compact JSON text. They are written back unchanged.
pub type UnknownFields = Vec<(Box<str>, Box<str>)>;

#[derive(Clone, Debug, Default)]
pub struct Object {
    pub attributes: Attributes,
    pub schema_version: u64,
    pub tainted: bool,
    pub sensitive_paths: Vec<Path>,
    /// The provider's own data, which only it can read.
    pub private: Vec<u8>,
    /// Written in the order of their text, whatever their order here.
    pub dependencies: Arc<[ConfigResource]>,
    pub create_before_destroy: bool,
    /// JSON text in the provider's identity schema.
    pub identity: Option<Box<str>>,
    pub identity_schema_version: u64,
    pub unknown: UnknownFields,
}

/// Attributes stay encoded, because only the provider can read those of an older schema version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attributes {
    /// Valid JSON with no space between its tokens.
    Json(Box<str>),
    /// The dotted keys of states from before format 4, which stay until the object is next written.
    Flat(BTreeMap<String, String>),
}

impl Default for Attributes {
    fn default() -> Self {
        Self::Json("{}".into())
    }
}

impl Object {
    pub fn from_json(attributes: impl Into<Box<str>>) -> Self {
        Self { attributes: Attributes::Json(attributes.into()), ..Self::default() }
    }

    /// The attributes as JSON, unless they are flat.
    pub fn json(&self) -> Option<&str> {
        match &self.attributes {
            Attributes::Json(json) => Some(json),
            Attributes::Flat(_) => None,
        }
    }

    /// The `id` attribute, if it is a string. This needs no schema.
    pub fn id(&self) -> Option<String> {
        #[derive(serde::Deserialize)]
        struct Identified {
            id: String,
        }
        match &self.attributes {
            Attributes::Json(json) => serde_json::from_str::<Identified>(json).ok().map(|object| object.id),
            Attributes::Flat(flat) => flat.get("id").cloned(),
        }
    }
}

/// The order of dependencies and of sensitive paths means nothing, and the peers don't keep to one.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.attributes == other.attributes
            && (self.schema_version, self.tainted) == (other.schema_version, other.tainted)
            && self.create_before_destroy == other.create_before_destroy
            && self.private == other.private
            && self.identity == other.identity
            && (self.identity.is_none() || self.identity_schema_version == other.identity_schema_version)
            && self.unknown == other.unknown
            && same_members(&self.sensitive_paths, &other.sensitive_paths)
            && same_members(&self.dependencies, &other.dependencies)
    }
}

fn same_members<T: Eq + Hash>(a: &[T], b: &[T]) -> bool {
    std::ptr::eq(a, b) || a == b || a.iter().collect::<FxHashSet<_>>() == b.iter().collect()
}

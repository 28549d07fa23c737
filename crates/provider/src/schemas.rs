//! Everything that a provider declares about itself.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use terrane_value::schema::Block;
use terrane_value::{Name, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Managed,
    Data,
    Ephemeral,
}

/// The schema of one resource type.
#[derive(Clone, Debug)]
pub struct Schema {
    pub kind: Kind,
    pub name: Name,
    pub version: u64,
    pub block: Block,
    pub identity: Option<Identity>,
}

impl Schema {
    pub fn new(kind: Kind, name: impl Into<Name>, block: Block) -> Self {
        Self { kind, name: name.into(), version: 0, block, identity: None }
    }

    pub fn ty(&self) -> &Type {
        self.block.implied_type()
    }
}

/// The attributes that tell a type's objects apart. `required` and `optional` say what an import needs.
#[derive(Clone, Debug)]
pub struct Identity {
    pub version: u64,
    pub block: Block,
}

impl Identity {
    pub fn ty(&self) -> &Type {
        self.block.implied_type()
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub variadic: Option<Parameter>,
    pub returns: Type,
    pub summary: String,
    pub description: String,
    /// Empty unless the function is deprecated.
    pub deprecation: String,
}

impl Function {
    /// The parameter that takes the argument at `position`.
    pub fn parameter(&self, position: usize) -> Option<&Parameter> {
        self.parameters.get(position).or(self.variadic.as_ref())
    }
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub allows_null: bool,
    pub allows_unknown: bool,
    pub description: String,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    /// The provider wants to be asked to plan deletes.
    pub plan_destroy: bool,
    /// An instance works without being asked for its schemas first.
    pub schema_call_optional: bool,
    pub move_state: bool,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum SchemaError {
    #[error("the provider has no such type")]
    Missing,
    #[error("the provider's schema for this type is invalid: {0}")]
    Invalid(String),
}

type Decode = Box<dyn Fn() -> Result<Schema, String> + Send + Sync>;

/// A large provider has thousands of types and a run uses a few, so each is decoded when it is first asked for.
struct Entry {
    decode: Decode,
    decoded: OnceLock<Result<Arc<Schema>, String>>,
}

/// Build a fake's with `Schemas::default().with(Schema::new(..))`.
#[derive(Default)]
pub struct Schemas {
    pub provider: Block,
    pub provider_meta: Option<Block>,
    pub functions: BTreeMap<String, Function>,
    pub capabilities: Capabilities,
    types: [BTreeMap<Name, Entry>; 3],
}

impl Schemas {
    pub fn with(mut self, schema: Schema) -> Self {
        self.insert(schema.kind, schema.name.clone(), Box::new(move || Ok(schema.clone())));
        self
    }

    pub(crate) fn insert(&mut self, kind: Kind, name: Name, decode: Decode) {
        self.types[kind as usize].insert(name, Entry { decode, decoded: OnceLock::new() });
    }

    pub fn get(&self, kind: Kind, name: &str) -> Result<&Arc<Schema>, SchemaError> {
        let entry = self.types[kind as usize].get(name).ok_or(SchemaError::Missing)?;
        let decoded = entry.decoded.get_or_init(|| (entry.decode)().map(Arc::new));
        decoded.as_ref().map_err(|reason| SchemaError::Invalid(reason.clone()))
    }

    pub fn contains(&self, kind: Kind, name: &str) -> bool {
        self.types[kind as usize].contains_key(name)
    }

    /// In alphabetical order.
    pub fn names(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.types[kind as usize].keys().map(|name| &**name)
    }
}

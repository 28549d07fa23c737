//! The JSON objects of format 4, borrowed from the text and read in one pass.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::CheckResult;

/// A string that is copied only if it has escapes.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

pub type Raw<'a> = Option<&'a RawValue>;
/// Boxed, because growing a list of large elements would touch twice the memory, and first touches are slow.
pub type Many<T> = Vec<Box<T>>;
pub type Unknown<'a> = Vec<(Text<'a>, &'a RawValue)>;

/// Like `#[derive(Deserialize)]` with a flattened map for the other fields, which would buffer the whole document and
/// can't hold raw JSON. A null or missing field has its default.
macro_rules! keeping_unknown_fields {
    ($(struct $name:ident { $($key:literal $field:ident: $ty:ty,)* })*) => {$(
        #[derive(Default)]
        pub struct $name<'a> {
            $(pub $field: $ty,)*
            pub unknown: Unknown<'a>,
        }

        impl<'de: 'a, 'a> Deserialize<'de> for $name<'a> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_map(Self::default())
            }
        }

        impl<'de: 'a, 'a> Visitor<'de> for $name<'a> {
            type Value = Self;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
                while let Some(key) = map.next_key::<Text<'a>>()? {
                    match &*key {
                        $($key => self.$field = map.next_value::<Option<$ty>>()?.unwrap_or_default(),)*
                        _ => self.unknown.push((key, map.next_value()?)),
                    }
                }
                Ok(self)
            }
        }
    )*};
}

keeping_unknown_fields! {
    struct StateFields {
        "version" version: u64,
        "terraform_version" _writer: Text<'a>,
        "serial" serial: u64,
        "lineage" lineage: Text<'a>,
        "outputs" outputs: BTreeMap<String, OutputFields<'a>>,
        "resources" resources: Many<ResourceFields<'a>>,
        "check_results" checks: Vec<CheckResult>,
        "terrane_pending_creates" pending: Option<PendingList>,
    }

    struct OutputFields {
        "value" value: Raw<'a>,
        "type" ty: Raw<'a>,
        "sensitive" sensitive: bool,
        "deprecated" deprecated: Option<String>,
    }

    struct ResourceFields {
        "module" module: Text<'a>,
        "mode" mode: Text<'a>,
        "type" type_name: Text<'a>,
        "name" name: Text<'a>,
        "each" _each: Text<'a>,
        "provider" provider: Text<'a>,
        "instances" objects: Many<ObjectFields<'a>>,
    }

    struct ObjectFields {
        "index_key" key: Raw<'a>,
        "status" status: Text<'a>,
        "deposed" deposed: Text<'a>,
        "provider" provider: Text<'a>,
        "schema_version" schema_version: u64,
        "attributes" attributes: Raw<'a>,
        "attributes_flat" flat: Option<BTreeMap<String, String>>,
        "sensitive_attributes" sensitive: Raw<'a>,
        "identity_schema_version" identity_schema_version: u64,
        "identity" identity: Raw<'a>,
        "private" private: Text<'a>,
        "dependencies" dependencies: Raw<'a>,
        "create_before_destroy" create_before_destroy: bool,
    }
}

#[derive(Serialize, Deserialize)]
pub struct PendingList {
    pub version: u64,
    pub creates: Vec<PendingFields>,
}

#[derive(Serialize, Deserialize)]
pub struct PendingFields {
    pub address: String,
    pub provider: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub hints: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    GetAttr,
    Index,
}

#[derive(Deserialize)]
pub struct StepFields<'a> {
    #[serde(rename = "type")]
    pub kind: StepKind,
    #[serde(borrow)]
    pub value: &'a RawValue,
}

//! Values in a saved plan. Each names its type in a shared table, so reading a plan needs no provider.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use terrane_value::{Marks, Name, Path, Step, Type, Value, json, msgpack};

use super::{Error, damaged, unstorable};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredValue {
    ty: usize,
    bytes: Range<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sensitive: Vec<StoredPath>,
}

pub(super) type StoredPath = Vec<StoredStep>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum StoredStep {
    Attr(Name),
    Key(Name),
    Index(usize),
    Element(StoredValue),
}

#[derive(Default)]
pub(super) struct ValueWriter {
    pub types: Vec<String>,
    pub bytes: Vec<u8>,
    type_numbers: FxHashMap<Type, usize>,
}

impl ValueWriter {
    pub fn value(&mut self, value: &Value) -> Result<StoredValue, Error> {
        let value = value.ephemeral_as_null();
        let ty = *self.type_numbers.entry(value.ty().clone()).or_insert_with_key(|ty| {
            self.types.push(json::encode_type(ty));
            self.types.len() - 1
        });
        let start = self.bytes.len();
        self.bytes.extend(msgpack::encode(&value.unmarked(), value.ty()).map_err(unstorable)?);
        let bytes = start..self.bytes.len();
        Ok(StoredValue { ty, bytes, sensitive: self.paths(&value.paths_marked(Marks::SENSITIVE))? })
    }

    pub fn paths(&mut self, paths: &[Path]) -> Result<Vec<StoredPath>, Error> {
        paths.iter().map(|path| path.iter().map(|step| self.step(step)).collect()).collect()
    }

    fn step(&mut self, step: &Step) -> Result<StoredStep, Error> {
        Ok(match step {
            Step::Attr(name) => StoredStep::Attr(name.clone()),
            Step::Key(key) => StoredStep::Key(key.clone()),
            Step::Index(index) => StoredStep::Index(*index),
            Step::Element(value) => StoredStep::Element(self.value(value)?),
        })
    }
}

pub(super) struct ValueReader {
    types: Vec<Type>,
    bytes: Vec<u8>,
}

impl ValueReader {
    pub fn new(types: &[String], bytes: Vec<u8>) -> Result<ValueReader, Error> {
        let types = types.iter().map(|ty| json::decode_type(ty).map_err(damaged)).collect::<Result<_, _>>()?;
        Ok(ValueReader { types, bytes })
    }

    pub fn value(&self, stored: &StoredValue) -> Result<Value, Error> {
        let found = self.types.get(stored.ty).zip(self.bytes.get(stored.bytes.clone()));
        let (ty, bytes) = found.ok_or_else(|| damaged("a value is missing"))?;
        Ok(msgpack::decode(bytes, ty).map_err(damaged)?.mark_all(&self.paths(&stored.sensitive)?, Marks::SENSITIVE))
    }

    pub fn paths(&self, paths: &[StoredPath]) -> Result<Vec<Path>, Error> {
        paths.iter().map(|path| path.iter().map(|step| self.step(step)).collect()).collect()
    }

    fn step(&self, step: &StoredStep) -> Result<Step, Error> {
        Ok(match step {
            StoredStep::Attr(name) => Step::Attr(name.clone()),
            StoredStep::Key(key) => Step::Key(key.clone()),
            StoredStep::Index(index) => Step::Index(*index),
            StoredStep::Element(value) => Step::Element(self.value(value)?),
        })
    }
}

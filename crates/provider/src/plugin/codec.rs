//! Values, paths and problems, to and from the wire.

use std::time::{Duration, SystemTime};

use terrane_value::{Error, Path, Step, Type, Value, json, msgpack};

use super::wire::{self, Dynamic, RawState, Selector};
use crate::{Lease, Origin, Problem, Schema, Severity, Stored};

pub fn encode(value: &Value, ty: &Type) -> Result<Option<Dynamic>, Problem> {
    match msgpack::encode(value, ty) {
        Ok(bytes) => Ok(Some(Dynamic { msgpack: bytes.into(), ..Dynamic::default() })),
        Err(error) => Err(Problem::error("Value does not fit the provider's schema", format!("{error}."))
            .at(error.path)
            .with_origin(Origin::NotSent)),
    }
}

pub fn encode_identity(identity: Option<&Value>, schema: &Schema) -> Result<Option<wire::Identity>, Problem> {
    let Some((value, identity)) = identity.filter(|value| !value.is_null()).zip(schema.identity.as_ref()) else {
        return Ok(None);
    };
    Ok(Some(wire::Identity { data: encode(value, identity.ty())? }))
}

pub fn raw_state(stored: Stored<'_>) -> Option<RawState> {
    Some(match stored {
        Stored::Json(text) => RawState { json: text.into(), ..RawState::default() },
        Stored::Flatmap(flatmap) => RawState { flatmap: flatmap.clone(), ..RawState::default() },
    })
}

/// A value that was left out is null. The protocol lets a provider answer in either encoding.
pub fn decode(value: Option<Dynamic>, ty: &Type) -> Result<Value, Error> {
    match value {
        Some(value) if !value.msgpack.is_empty() => msgpack::decode(&value.msgpack, ty),
        Some(value) if !value.json.is_empty() => json::decode(&String::from_utf8_lossy(&value.json), ty),
        _ => Ok(Value::null(ty.clone())),
    }
}

pub fn decode_identity(identity: Option<wire::Identity>, schema: &Schema) -> Result<Option<Value>, Error> {
    let Some((wire, identity)) = identity.zip(schema.identity.as_ref()) else { return Ok(None) };
    Ok(Some(decode(wire.data, identity.ty())?).filter(|value| !value.is_null()))
}

/// Stops at a step that the protocol cannot express, such as one into a set.
pub fn path(path: wire::AttributePath) -> Path {
    let step = |step: wire::Step| match step.selector? {
        Selector::Attribute(name) => Some(Step::Attr(name.into())),
        Selector::Key(key) => Some(Step::Key(key.into())),
        Selector::Index(index) => index.try_into().ok().map(Step::Index),
    };
    path.steps.into_iter().map_while(step).collect()
}

pub fn problems(diagnostics: Vec<wire::Diagnostic>) -> Vec<Problem> {
    let problem = |diagnostic: wire::Diagnostic| Problem {
        severity: if diagnostic.severity == wire::WARNING { Severity::Warning } else { Severity::Error },
        origin: Origin::Provider,
        summary: String::from_utf8_lossy(&diagnostic.summary).into_owned(),
        detail: String::from_utf8_lossy(&diagnostic.detail).into_owned(),
        path: diagnostic.path.map(path).unwrap_or_default(),
    };
    diagnostics.into_iter().map(problem).collect()
}

pub fn lease(private: Vec<u8>, renew_at: Option<wire::Timestamp>) -> Lease {
    let time = |at: wire::Timestamp| {
        let since_epoch = Duration::new(at.seconds.try_into().ok()?, at.nanos.clamp(0, 999_999_999).unsigned_abs());
        SystemTime::UNIX_EPOCH.checked_add(since_epoch)
    };
    Lease { private: private.into(), renew_at: renew_at.and_then(time) }
}

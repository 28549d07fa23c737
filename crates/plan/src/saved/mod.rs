//! The file that `plan -out` writes: everything that `apply` needs but the providers.
//!
//! It is a zip archive, for its checksums, of `terrane.json` (the version, plan and configuration), `values.msgpack`
//! and `prior.tfstate`. It holds sensitive values, as state does, but no ephemeral or write-only ones.

mod stored;
#[cfg(test)]
mod tests;
mod values;

use std::io::{Cursor, Read, Write};

use serde::{Deserialize, Serialize};
use terrane_config::{Dialect, Snapshot};
use terrane_state::format;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::Plan;
use stored::StoredPlan;
use values::{ValueReader, ValueWriter};

const VERSION: u64 = 1;
const INDEX: &str = "terrane.json";
const VALUES: &str = "values.msgpack";
const STATE: &str = "prior.tfstate";

/// What a plan was made from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub config: Snapshot,
    pub dialect: Dialect,
    /// The text of `.terraform.lock.hcl`.
    pub lock_file: String,
    /// The workspace and where its state is, in the backend's own terms.
    pub backend: serde_json::Value,
}

/// The plan's prior state keeps the lineage and serial that it was made from, which tell whether it is stale.
#[derive(Clone, Debug)]
pub struct SavedPlan {
    pub plan: Plan,
    pub origin: Origin,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("It is not a saved plan. Make one with `terrane plan -out=FILE`.")]
    NotAPlan,
    #[error(
        "Terraform or OpenTofu saved this plan, and a plan only works in the tool that made it. Make a new one with \
         `terrane plan -out=FILE`."
    )]
    Foreign,
    #[error("It is in version {0} of the plan format, and this terrane reads version {VERSION}. Make the plan again.")]
    Version(u64),
    #[error("It is damaged ({0}). Make the plan again.")]
    Damaged(String),
    #[error("The plan holds something that cannot be stored: {0}")]
    Unstorable(String),
}

fn damaged(cause: impl ToString) -> Error {
    Error::Damaged(cause.to_string())
}

fn unstorable(cause: impl ToString) -> Error {
    Error::Unstorable(cause.to_string())
}

#[derive(Serialize, Deserialize)]
struct Index<O> {
    version: u64,
    origin: O,
    types: Vec<String>,
    plan: StoredPlan,
}

/// The caller encrypts these bytes, if plans are to be encrypted, and writes them to a private file.
pub fn encode(plan: &Plan, origin: &Origin) -> Result<Vec<u8>, Error> {
    let mut values = ValueWriter::default();
    let stored = StoredPlan::new(plan, &mut values)?;
    let index = Index { version: VERSION, origin, types: values.types, plan: stored };
    let members = [
        (INDEX, serde_json::to_vec(&index).map_err(unstorable)?),
        (VALUES, values.bytes),
        (STATE, format::encode(&plan.prior_state, origin.dialect)),
    ];
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, bytes) in members {
        archive.start_file(name, options).map_err(unstorable)?;
        archive.write_all(&bytes).map_err(unstorable)?;
    }
    Ok(archive.finish().map_err(unstorable)?.into_inner())
}

/// Whether the bytes start as a plan does, ours or a peer's, and not as a state.
pub fn is_plan(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

pub fn decode(bytes: &[u8]) -> Result<SavedPlan, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    if !is_plan(bytes) {
        return Err(Error::NotAPlan);
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    if archive.index_for_name(INDEX).is_none() {
        return Err(if archive.index_for_name("tfplan").is_some() { Error::Foreign } else { Error::NotAPlan });
    }
    let mut member = |name| {
        let mut content = Vec::new();
        // Members are not compressed, so none is longer than the file.
        archive.by_name(name).map_err(damaged)?.take(bytes.len() as u64).read_to_end(&mut content).map_err(damaged)?;
        Ok::<_, Error>(content)
    };
    let index = member(INDEX)?;
    let Versioned { version } = serde_json::from_slice(&index).map_err(damaged)?;
    if version != VERSION {
        return Err(Error::Version(version));
    }
    let index: Index<Origin> = serde_json::from_slice(&index).map_err(damaged)?;
    let prior_state = format::decode(&member(STATE)?).map_err(damaged)?.unwrap_or_default();
    let values = ValueReader::new(&index.types, member(VALUES)?)?;
    Ok(SavedPlan { plan: index.plan.into_plan(prior_state, &values)?, origin: index.origin })
}

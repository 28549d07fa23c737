//! Format 4, byte for byte as the peers write it: compact for OpenTofu, indented for Terraform.

pub(crate) mod fields;
mod layout;
pub(crate) mod read;
pub(crate) mod write;

use std::borrow::Cow;

use serde::Deserialize;
use terrane_config::Dialect;

use crate::{Error, Result, State};

const VERSION: u64 = 4;

/// The top-level field for pending creates, which the peers ignore.
const PENDING_FIELD: &str = "terrane_pending_creates";
const PENDING_VERSION: u64 = 1;

pub const NO_KEY: &str = "It is encrypted, and no \"encryption\" block or TF_ENCRYPTION says how to decrypt it.";

pub fn encode(state: &State, dialect: Dialect) -> Vec<u8> {
    let compact = write::Writer::new(dialect).state(state);
    let mut bytes = match dialect {
        Dialect::OpenTofu => compact.into_bytes(),
        Dialect::Terraform => layout::indent(&compact),
    };
    bytes.push(b'\n');
    bytes
}

/// `None` for no bytes at all, which is what the peers leave in a file that they have only locked.
pub fn decode(bytes: &[u8]) -> Result<Option<State>> {
    if bytes.is_empty() {
        return Ok(None);
    }
    let text = text(bytes).map_err(Error::Failed)?;
    let state = read::state(&text).map_err(|problem| other_format(&text).unwrap_or(problem));
    state.map(Some).map_err(Error::Failed)
}

/// Windows editors add a byte-order mark, and PowerShell's `>` writes UTF-16.
fn text(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    if let Some(wide) = bytes.strip_prefix(b"\xff\xfe") {
        return String::from_utf16le(wide).map(Cow::Owned).map_err(|_| "It is not valid UTF-16.".into());
    }
    let bytes = bytes.trim_prefix(b"\xef\xbb\xbf");
    str::from_utf8(bytes).map(Cow::Borrowed).map_err(|error| format!("It is not UTF-8 text: {error}."))
}

/// A document of another format fails in some arbitrary place. This gives the real reason.
fn other_format(text: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Header {
        version: Option<u64>,
        encryption_version: Option<String>,
    }
    let header: Header = serde_json::from_str(text).ok()?;
    Some(match header.version {
        _ if header.encryption_version.is_some() => NO_KEY.into(),
        Some(VERSION) => return None,
        Some(newer @ VERSION..) => format!("It has format {newer}, and this terrane reads only format {VERSION}."),
        Some(older) => format!(
            "It has format {older}, from before Terraform 0.12. Apply once with Terraform 0.13 or OpenTofu to \
             upgrade it."
        ),
        None => "It has no \"version\" field, so it is not a state.".into(),
    })
}

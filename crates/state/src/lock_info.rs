//! Who holds a lock, in the peers' format.

use std::{env, fmt};

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

use crate::format::write::go_json;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct LockInfo {
    #[serde(rename = "ID")]
    pub id: String,
    pub operation: String,
    /// Free text, which carries our lease.
    pub info: String,
    pub who: String,
    pub version: String,
    pub created: String,
    pub path: String,
}

impl LockInfo {
    pub fn new(operation: &str, version: String) -> Self {
        let user = env::var("USER").or_else(|_| env::var("LOGNAME"));
        let user = user.unwrap_or_else(|_| rustix::process::getuid().as_raw().to_string());
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            operation: operation.into(),
            who: format!("{user}@{}", rustix::system::uname().nodename().to_string_lossy()),
            version,
            created: Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true),
            ..Self::default()
        }
    }

    /// Exactly as Go would write it again after reading it: on DynamoDB, the peers' `force-unlock` compares the bytes.
    pub fn to_json(&self) -> String {
        go_json(self)
    }

    pub fn from_json(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }
}

/// Scripts take the ID from these lines, so they are the peers'.
impl fmt::Display for LockInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let created = DateTime::parse_from_rfc3339(&self.created)
            .map_or_else(|_| self.created.clone(), |time| time.to_utc().format("%F %T +0000 UTC").to_string());
        f.write_str("Lock Info:")?;
        [
            ("ID:", &self.id),
            ("Path:", &self.path),
            ("Operation:", &self.operation),
            ("Who:", &self.who),
            ("Version:", &self.version),
            ("Created:", &created),
            ("Info:", &self.info),
        ]
        .iter()
        .try_for_each(|(name, value)| write!(f, "\n  {name:<10} {}", value.replace(char::is_control, " ")))
    }
}

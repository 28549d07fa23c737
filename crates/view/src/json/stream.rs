//! The `-json` event stream: one message a line.

use chrono::{SecondsFormat, Utc};
use serde::Serialize;
use terrane_config::address::InstanceAddr;

use super::values::InstanceKey;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Info,
    Warn,
    Error,
}

/// `fields` must serialise as an object.
pub(crate) fn line(module: &str, level: Level, kind: &str, message: &str, fields: impl Serialize) -> String {
    #[derive(Serialize)]
    struct Line<'a, T> {
        #[serde(rename = "@level")]
        level: Level,
        #[serde(rename = "@message")]
        message: &'a str,
        #[serde(rename = "@module")]
        module: &'a str,
        #[serde(rename = "@timestamp")]
        timestamp: String,
        #[serde(flatten)]
        fields: T,
        #[serde(rename = "type")]
        kind: &'a str,
    }
    let timestamp = Utc::now().to_rfc3339_opts(SecondsFormat::Micros, true);
    serde_json::to_string(&Line { level, message, module, timestamp, fields, kind }).expect("the fields are an object")
        + "\n"
}

/// An object with one member.
pub(crate) struct Member<T>(pub &'static str, pub T);

impl<T: Serialize> Serialize for Member<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([(self.0, &self.1)])
    }
}

/// An address as the stream spells it out.
#[derive(Serialize)]
pub(crate) struct StreamAddr<'a> {
    pub addr: String,
    module: String,
    resource: String,
    implied_provider: &'a str,
    resource_type: &'a str,
    resource_name: &'a str,
    resource_key: Option<InstanceKey<'a>>,
}

impl StreamAddr<'_> {
    pub fn new(addr: &InstanceAddr) -> StreamAddr<'_> {
        let type_name = &*addr.resource.type_name;
        StreamAddr {
            addr: addr.to_string(),
            module: addr.module.to_string(),
            resource: format!("{}{}", addr.resource, addr.key),
            implied_provider: type_name.split_once('_').map_or(type_name, |(prefix, _)| prefix),
            resource_type: type_name,
            resource_name: &addr.resource.name,
            resource_key: InstanceKey::of(&addr.key),
        }
    }
}

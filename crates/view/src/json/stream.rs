//! The `-json` event stream: one message a line.

use chrono::{SecondsFormat, Utc};
use serde::Serialize;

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

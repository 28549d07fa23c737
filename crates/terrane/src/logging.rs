//! Terrane's own log, which `TF_LOG` or `TF_LOG_CORE` turns on and `TF_LOG_PATH` sends to a file.

use std::fmt::{Debug, Write as _};
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use chrono::{SecondsFormat, Utc};
use serde_json::json;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

use crate::context::setting;
use crate::os;
use crate::outcome::{OrFail, Outcome};

pub fn start() -> Outcome<()> {
    let asked = setting("TF_LOG_CORE").or_else(|| setting("TF_LOG"));
    let Some(asked) = asked.filter(|level| !level.eq_ignore_ascii_case("off")) else { return Ok(()) };
    let out: Box<dyn Write + Send> = match setting("TF_LOG_PATH") {
        Some(path) => Box::new(os::private_file().append(true).open(&path).or_fail(format!("Cannot open {path}"))?),
        None => Box::new(io::stderr()),
    };
    // As in the peers, anything that is not a level's name asks for everything.
    let level = Some(&asked).filter(|name| name.len() > 1).and_then(|name| name.parse().ok()).unwrap_or(Level::TRACE);
    let log = Log { level, json: asked.eq_ignore_ascii_case("json"), out: Mutex::new(out) };
    tracing::subscriber::set_global_default(log).or_fail("Cannot start the log")
}

struct Log {
    level: Level,
    json: bool,
    out: Mutex<Box<dyn Write + Send>>,
}

impl Subscriber for Log {
    /// Libraries stay silent, because their logs can hold requests and so credentials.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= self.level && metadata.target().starts_with("terrane")
    }

    fn event(&self, event: &Event<'_>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            _ = if field.name() == "message" { write!(text, "{value:?}") } else { write!(text, " {field}={value:?}") };
        });
        let (level, module) = (event.metadata().level().as_str(), event.metadata().target());
        let time = Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true);
        let line = if self.json {
            json!({"@level": level.to_lowercase(), "@message": text, "@module": module, "@timestamp": time}).to_string()
        } else {
            format!("{time} [{level}] {module}: {text}")
        };
        _ = self.out.lock().unwrap_or_else(PoisonError::into_inner).write_all((line + "\n").as_bytes());
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}

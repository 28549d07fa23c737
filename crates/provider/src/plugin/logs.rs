//! Provider logs, which are off unless `TF_LOG` or one of its relatives asks for them.

use std::collections::BTreeSet;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{LazyLock, Mutex};

use super::lock;
use crate::redact;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
}

impl Level {
    fn named(name: &[u8]) -> Option<Self> {
        use Level::*;
        let levels = [("trace", Trace), ("debug", Debug), ("info", Info), ("warn", Warn), ("error", Error)];
        levels.into_iter().find_map(|(word, level)| name.eq_ignore_ascii_case(word.as_bytes()).then_some(level))
    }

    /// The level of a log entry, in JSON or with a `[LEVEL]` tag near its start.
    pub fn of_line(line: &[u8]) -> Option<Self> {
        let between = |text: &[u8], open: &[u8], close: u8| {
            let start = text.windows(open.len()).position(|window| window == open)? + open.len();
            Self::named(text[start..].split(|byte| *byte == close).next()?)
        };
        match line.first()? {
            b'{' => between(line, b"\"@level\":\"", b'"'),
            _ => between(&line[..line.len().min(48)], b"[", b']'),
        }
    }
}

pub struct Logs {
    pub level: Level,
    file: File,
    secrets: Mutex<BTreeSet<String>>,
}

impl Logs {
    pub fn conceal(&self, secrets: &[String]) {
        lock(&self.secrets).extend(secrets.iter().cloned());
    }

    pub fn write(&self, provider: &str, entry: &str) {
        let entry = format!("{provider}: {}\n", redact(entry, lock(&self.secrets).iter()));
        // A log that cannot be written must not stop the run.
        let _ = (&self.file).write_all(entry.as_bytes());
    }
}

/// Where provider logs go, if the user asked for any.
pub static LOGS: LazyLock<io::Result<Option<Logs>>> = LazyLock::new(|| {
    let variables = std::env::vars_os().map(|(name, value)| (name.into_string(), value.into_string()));
    let Some(level) = asked_level(variables.filter_map(|(name, value)| name.ok().zip(value.ok())).collect()) else {
        return Ok(None);
    };
    let file = match std::env::var_os("TF_LOG_PATH").filter(|path| !path.is_empty()) {
        Some(path) => OpenOptions::new().append(true).create(true).mode(0o600).open(path)?,
        None => io::stderr().as_fd().try_clone_to_owned()?.into(),
    };
    Ok(Some(Logs { level, file, secrets: Mutex::default() }))
});

/// The most detailed level that any variable asks of providers. As in the peers, an unknown name means `trace`.
fn asked_level(mut variables: Vec<(String, String)>) -> Option<Level> {
    variables.retain(|(_, value)| !value.is_empty());
    let overridden = variables.iter().any(|(name, _)| name == "TF_LOG_PROVIDER");
    let about_providers = |name: &str| {
        (name == "TF_LOG" && !overridden) || name.starts_with("TF_LOG_PROVIDER") || name.starts_with("TF_LOG_SDK")
    };
    variables
        .iter()
        .filter(|(name, value)| about_providers(name) && !name.ends_with("_DIR") && !value.eq_ignore_ascii_case("off"))
        .map(|(_, value)| Level::named(value.as_bytes()).unwrap_or(Level::Trace))
        .min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_choose_the_level() {
        let cases: [(&[(&str, &str)], _); 7] = [
            (&[], None),
            (&[("TF_LOG", ""), ("TF_LOG_PATH", "log"), ("TF_LOG_CORE", "trace")], None),
            (&[("TF_LOG", "INFO")], Some(Level::Info)),
            (&[("TF_LOG", "1")], Some(Level::Trace)),
            (&[("TF_LOG", "trace"), ("TF_LOG_PROVIDER", "off")], None),
            (&[("TF_LOG", "trace"), ("TF_LOG_PROVIDER", "warn")], Some(Level::Warn)),
            (&[("TF_LOG_PROVIDER_AWS", "debug")], Some(Level::Debug)),
        ];
        for (variables, level) in cases {
            let owned = variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
            assert_eq!(asked_level(owned), level, "{variables:?}");
        }
    }
}

//! What a plugin prints. It is always read, since a full pipe would block the plugin; only the end is kept.

use std::collections::VecDeque;
use std::sync::Mutex;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

use super::lock;
use super::logs::{Level, Logs};

/// A longer line is read in pieces.
const MAX_LINE: u64 = 256 << 10;
const KEPT_LINES: usize = 40;
const KEPT_WIDTH: usize = 400;

pub struct Output {
    provider: String,
    logs: Option<&'static Logs>,
    tail: Mutex<Tail>,
}

#[derive(Default)]
struct Tail {
    lines: VecDeque<String>,
    /// A Go panic gives its cause first and then a stack for every goroutine, so there the start is kept.
    in_panic: bool,
}

impl Output {
    pub fn new(provider: &str, logs: Option<&'static Logs>) -> Self {
        Self { provider: provider.to_owned(), logs, tail: Mutex::default() }
    }

    pub async fn drain(&self, pipe: impl AsyncRead + Unpin) {
        let mut pipe = BufReader::with_capacity(64 << 10, pipe);
        let mut line = Vec::new();
        while let Ok(1..) = (&mut pipe).take(MAX_LINE).read_until(b'\n', &mut line).await {
            self.note(line.trim_ascii_end());
            line.clear();
        }
    }

    fn note(&self, line: &[u8]) {
        let level = Level::of_line(line);
        self.log(level, line);
        // Log entries may hold secrets, and say little about why a plugin died.
        if level.is_none() && !line.is_empty() {
            lock(&self.tail).push(line);
        }
    }

    pub fn log(&self, level: Option<Level>, text: &[u8]) {
        if let Some(logs) = self.logs.filter(|logs| level.unwrap_or(Level::Debug) >= logs.level) {
            logs.write(&self.provider, &String::from_utf8_lossy(text));
        }
    }

    /// A paragraph to append to an error, or nothing.
    pub fn last_words(&self) -> String {
        let tail = lock(&self.tail);
        let lines: String = tail.lines.iter().map(|line| format!("\n  {line}")).collect();
        if lines.is_empty() { lines } else { format!("\n\nIts last output:{lines}") }
    }
}

impl Tail {
    fn push(&mut self, line: &[u8]) {
        if line.starts_with(b"panic: ") || line.starts_with(b"fatal error: ") {
            if !self.in_panic || self.lines.len() == KEPT_LINES {
                self.lines.clear();
            }
            self.in_panic = true;
        }
        if self.lines.len() == KEPT_LINES {
            if self.in_panic {
                return;
            }
            self.lines.pop_front();
        }
        self.lines.push_back(printable(line));
    }
}

/// The start of a line, without anything that a terminal would act on.
pub fn printable(line: &[u8]) -> String {
    String::from_utf8_lossy(&line[..line.len().min(KEPT_WIDTH)]).replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn last_words(text: String) -> String {
        let output = Output::new("test", None);
        output.drain(text.as_bytes()).await;
        output.last_words()
    }

    #[tokio::test]
    async fn a_flood_leaves_only_its_end() {
        let flood: String = (0..5000).map(|n| format!("line {n}\n")).collect();
        let kept = last_words(flood + &"x".repeat(1 << 20)).await;
        assert!(kept.contains("line 4999") && !kept.contains("line 4900"));
        assert!(kept.len() < KEPT_LINES * KEPT_WIDTH);
    }

    #[tokio::test]
    async fn a_panic_keeps_its_cause() {
        let kept = last_words(format!("before\npanic: nil map\n{}", "goroutine\n".repeat(500))).await;
        assert!(kept.starts_with("\n\nIts last output:\n  panic: nil map\n  goroutine"), "{kept}");
    }

    #[tokio::test]
    async fn log_entries_are_not_repeated_in_errors() {
        let logs = "{\"@level\":\"debug\",\"@message\":\"secret\"}\n2026/01/01 00:00:00 [DEBUG] secret\n";
        assert_eq!(last_words(logs.into()).await, "");
    }
}

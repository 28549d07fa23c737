//! Values as HCL source, laid out as `fmt` would leave it.

use terrane_syntax::{is_identifier, quote};
use unicode_segmentation::UnicodeSegmentation;

use crate::{Data, Name, Value};

/// The value as an expression. Looks through marks, and writes an unknown as `null`.
pub fn expression(value: &Value) -> String {
    let mut lines = Lines::default();
    lines.value(value);
    lines.finish()
}

/// One `name = value` argument for each entry, as in a `.tfvars` file.
pub fn arguments(entries: &[(Name, Value)]) -> String {
    let mut lines = Lines::default();
    lines.entries(entries);
    lines.finish()
}

#[derive(Default)]
struct Line {
    key: Option<String>,
    text: String,
    /// Brackets opened, less those closed.
    opens: isize,
}

impl Line {
    /// Equals signs line up across neighbouring lines that each hold a whole argument.
    fn aligned_width(&self) -> Option<usize> {
        self.key.as_ref().filter(|_| self.opens == 0).map(|key| key.graphemes(true).count())
    }
}

#[derive(Default)]
struct Lines {
    done: Vec<Line>,
    current: Line,
}

impl Lines {
    fn push(&mut self, text: &str, opens: isize) {
        self.current.text.push_str(text);
        self.current.opens += opens;
    }

    fn end_line(&mut self) {
        self.done.push(std::mem::take(&mut self.current));
    }

    fn value(&mut self, value: &Value) {
        match value.data() {
            Data::Null(_) | Data::Unknown(..) => self.push("null", 0),
            Data::Bool(value) => self.push(&value.to_string(), 0),
            Data::Number(number) => number.with_text(|text| self.push(text, 0)),
            Data::String(text) => self.push(&quote(text), 0),
            Data::List(items) | Data::Set(items) | Data::Tuple(items) => {
                self.push("[", 1);
                for (index, item) in items.iter().enumerate() {
                    self.push(if index > 0 { ", " } else { "" }, 0);
                    self.value(item);
                }
                self.push("]", -1);
            }
            Data::Map(entries) | Data::Object(entries) => {
                self.push("{", 1);
                if !entries.is_empty() {
                    self.end_line();
                }
                self.entries(entries);
                self.push("}", -1);
            }
        }
    }

    fn entries(&mut self, entries: &[(Name, Value)]) {
        for (key, value) in entries {
            self.current.key = Some(if is_identifier(key) { key.to_string() } else { quote(key) });
            self.value(value);
            self.end_line();
        }
    }

    fn finish(mut self) -> String {
        self.end_line();
        let mut levels = Levels::default();
        let mut out = Vec::with_capacity(self.done.len());
        for group in self.done.chunk_by(|a, b| a.aligned_width().is_some() && b.aligned_width().is_some()) {
            let width = group.iter().filter_map(Line::aligned_width).max().unwrap_or(0);
            for line in group {
                let padding = " ".repeat(width - line.aligned_width().unwrap_or(0));
                let key = line.key.as_ref().map(|key| format!("{key}{padding} = ")).unwrap_or_default();
                out.push(format!("{}{key}{}", "  ".repeat(levels.indent(line.opens)), line.text));
            }
        }
        out.join("\n")
    }
}

/// For each level of indentation, how many of the brackets that began it are still open.
#[derive(Default)]
struct Levels(Vec<isize>);

impl Levels {
    /// The level of the next line, which opens or closes the given number of brackets.
    fn indent(&mut self, mut opens: isize) -> usize {
        if opens > 0 {
            self.0.push(opens);
            return self.0.len() - 1;
        }
        while let Some(open) = self.0.pop_if(|_| opens < 0) {
            opens += open;
        }
        self.0.extend((opens > 0).then_some(opens));
        self.0.len()
    }
}

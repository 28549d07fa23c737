//! A buffer of terminal text, with or without colours.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Bold,
    Underline,
    Grey,
    Red,
    Green,
    Yellow,
    Cyan,
    BoldRed,
    BoldGreen,
    BoldYellow,
}

impl Style {
    fn code(self) -> &'static str {
        match self {
            Style::Bold => "\x1b[1m",
            Style::Underline => "\x1b[4m",
            Style::Grey => "\x1b[90m",
            Style::Red => "\x1b[31m",
            Style::Green => "\x1b[32m",
            Style::Yellow => "\x1b[33m",
            Style::Cyan => "\x1b[36m",
            Style::BoldRed => "\x1b[1;31m",
            Style::BoldGreen => "\x1b[1;32m",
            Style::BoldYellow => "\x1b[1;33m",
        }
    }
}

/// The width that the peers assume when there is no terminal to ask.
pub(crate) const DEFAULT_WIDTH: usize = 78;

pub(crate) struct Text {
    pub buf: String,
    pub color: bool,
    pub width: usize,
}

impl Text {
    pub fn plain() -> Text {
        Text { buf: String::new(), color: false, width: DEFAULT_WIDTH }
    }

    /// For renderings that turn the colours into their own markup, with [`runs`].
    pub fn colored() -> Text {
        Text { color: true, ..Text::plain() }
    }

    pub fn push(&mut self, text: &str) -> &mut Text {
        self.buf.push_str(text);
        self
    }

    pub fn put(&mut self, text: impl Display) -> &mut Text {
        // Writing to a string cannot fail.
        let _ = write!(self.buf, "{text}");
        self
    }

    pub fn paint(&mut self, style: Style, text: impl Display) -> &mut Text {
        if self.color { self.push(style.code()).put(text).push("\x1b[0m") } else { self.put(text) }
    }

    pub fn spaces(&mut self, count: usize) -> &mut Text {
        self.buf.extend(std::iter::repeat_n(' ', count));
        self
    }

    /// Prose, wrapped, with a line end.
    pub fn paragraph(&mut self, prose: &str) -> &mut Text {
        let wrapped = wrap(prose, self.width);
        self.push(&wrapped).push("\n")
    }

    pub fn rule(&mut self) -> &mut Text {
        let line = "─".repeat(self.width - 1);
        self.push("\n").paint(Style::Grey, line).push("\n")
    }
}

/// Splits coloured text into its runs, each with the parameters of its escape code: `1;31`, or nothing.
pub(crate) fn runs(colored: &str) -> impl Iterator<Item = (&str, &str)> {
    colored.split("\x1b[").enumerate().map(|(index, run)| match run.split_once('m').filter(|_| index > 0) {
        Some(("0", text)) => ("", text),
        Some(styled) => styled,
        None => ("", run),
    })
}

/// Breaks lines at spaces to fit in `width`. Indented lines are code, and stay whole.
pub(crate) fn wrap(prose: &str, width: usize) -> String {
    let mut out = String::with_capacity(prose.len());
    for line in prose.split_inclusive('\n') {
        if line.starts_with([' ', '\t']) {
            out.push_str(line);
            continue;
        }
        let mut column = 0;
        for (index, word) in line.split(' ').enumerate() {
            let length = word.trim_end_matches('\n').chars().count();
            if index > 0 {
                let fits = column + 1 + length < width;
                out.push(if fits { ' ' } else { '\n' });
                column = if fits { column + 1 } else { 0 };
            }
            out.push_str(word);
            column += length;
        }
    }
    out
}

/// Characters that move the cursor, start a terminal command, or reorder the text around them.
fn is_command(c: char) -> bool {
    matches!(c, '\x07'..='\x0f' | '\x1b' | '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn write_escape(out: &mut impl Write, c: char) -> fmt::Result {
    match "\x07\x08\x0c\n\r\t\x0b".find(c) {
        Some(index) => write!(out, "\\{}", &"abfnrtv"[index..=index]),
        None if c.is_ascii() => write!(out, "\\x{:02x}", u32::from(c)),
        None => write!(out, "\\u{:04x}", u32::from(c)),
    }
}

/// Text from a user or provider, made unable to drive the terminal. Tabs and line ends stay.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let escapes = |&(at, c): &(usize, char)| match c {
        '\n' | '\t' => false,
        '\r' => !matches!(text.as_bytes().get(at + 1), None | Some(b'\n')),
        _ => is_command(c),
    };
    if !text.char_indices().any(|it| escapes(&it)) {
        return Cow::Borrowed(text);
    }
    let mut out = String::new();
    for it in text.char_indices() {
        let _ = if escapes(&it) { write_escape(&mut out, it.1) } else { out.write_char(it.1) };
    }
    Cow::Owned(out)
}

/// `1 step`, `2 steps`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{count} {stem}ies"),
        _ => format!("{count} {noun}s"),
    }
}

/// The first few items, and how many more there are.
pub(crate) fn some_of<T: Display>(items: &[T], most: usize) -> String {
    let shown = items.iter().take(most).map(T::to_string).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(most) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printable_text_keeps_only_layout() {
        assert_eq!(printable("a\tb\r\nc\rd\x1b[A"), "a\tb\r\nc\\rd\\x1b[A");
    }

    #[test]
    fn wrapping_leaves_code_whole() {
        assert_eq!(wrap("one two three\n  four five six", 9), "one two\nthree\n  four five six");
    }
}

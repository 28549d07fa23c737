//! A place in YAML text whose line breaks are all `\n`.

use crate::functions::{FunctionError, Result};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a str,
    /// From 1.
    pub line: usize,
    /// In bytes, from 0. Signed, since the document as a whole counts as indented by -1.
    pub column: isize,
    /// Whether only spaces come before this on its line.
    pub starts_line: bool,
}

pub(super) fn is_blank(c: char) -> bool {
    c == ' ' || c == '\t'
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Cursor<'a> {
        Cursor { rest: text, line: 1, column: 0, starts_line: true }
    }

    /// The problem must not quote the text, which may be a secret.
    pub fn error(&self, problem: &'static str) -> FunctionError {
        self.quoting_error(problem).harmless()
    }

    pub fn quoting_error(&self, problem: &str) -> FunctionError {
        FunctionError::new(format!("invalid YAML on line {}: {problem}", self.line))
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        for byte in taken.bytes() {
            if byte == b'\n' {
                *self = Cursor { line: self.line + 1, ..Cursor::new(self.rest) };
            } else {
                self.column += 1;
                self.starts_line &= byte == b' ';
            }
        }
        taken
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.starts_with(text) && !self.take(text.len()).is_empty()
    }

    /// Whether `symbol` is next, followed by white space or the end.
    pub fn at(&self, symbol: &str) -> bool {
        self.rest.strip_prefix(symbol).is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '\n']))
    }

    /// Moves past what [`Cursor::at`] finds.
    pub fn eat_symbol(&mut self, symbol: &str) -> bool {
        self.at(symbol) && self.eat(symbol)
    }

    pub fn at_document_end(&self) -> bool {
        self.rest.is_empty() || self.column == 0 && (self.at("---") || self.at("..."))
    }

    /// Skips blanks and a comment, and says whether that ends the line.
    pub fn skip_to_line_end(&mut self) -> bool {
        self.take_while(is_blank);
        if self.peek() == Some('#') {
            self.take_while(|c| c != '\n');
        }
        matches!(self.peek(), None | Some('\n'))
    }

    /// Skips white space and comments inside brackets.
    pub fn skip_in_flow(&mut self) {
        while self.skip_to_line_end() && self.eat("\n") {}
    }

    /// Skips white space and comments where indentation matters.
    pub fn skip_in_block(&mut self) -> Result<()> {
        loop {
            self.take_while(|c| c == ' ');
            if self.starts_line {
                self.refuse_tab()?;
            }
            if !(self.skip_to_line_end() && self.eat("\n")) {
                return Ok(());
            }
        }
    }

    pub fn refuse_tab(&self) -> Result<()> {
        if self.peek() == Some('\t') { Err(self.error("indent with spaces, not tabs")) } else { Ok(()) }
    }
}

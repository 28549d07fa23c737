//! The text of plain, quoted and block scalars. `parent` is the indentation of the enclosing block collection.

use std::iter::repeat_n;

use super::cursor::{Cursor, is_blank};
use super::encode::SHORT_ESCAPES;
use crate::functions::Result;

/// What the white space between two words stands for: itself, a space for one line break, and for more, all but one.
fn push_folded(text: &mut String, gap: &str) {
    match gap.matches('\n').count() {
        0 => text.push_str(gap),
        1 => text.push(' '),
        breaks => text.extend(repeat_n('\n', breaks - 1)),
    }
}

fn is_space(c: char) -> bool {
    is_blank(c) || c == '\n'
}

impl Cursor<'_> {
    pub fn at_plain(&self, in_flow: bool) -> bool {
        match self.peek() {
            _ if self.at_document_end() => false,
            Some('-') => !self.at("-"),
            Some('?' | ':') => !in_flow && !self.at("?") && !self.at(":"),
            first => first.is_some_and(|c| !is_space(c) && !",[]{}#&*!|>'\"%@`".contains(c)),
        }
    }

    /// Also consumes the white space that follows.
    pub fn plain(&mut self, parent: isize, in_flow: bool) -> Result<String> {
        let (mut text, mut gap) = (String::new(), "");
        loop {
            let ends_word = |&(index, c): &(usize, char)| match c {
                ':' => Cursor::new(&self.rest[index..]).at(":"),
                _ => is_space(c) || in_flow && ",?[]{}".contains(c),
            };
            let length = self.rest.char_indices().find(ends_word).map_or(self.rest.len(), |(index, _)| index);
            if length == 0 || self.peek() == Some('#') || self.at_document_end() {
                return Ok(text);
            }
            push_folded(&mut text, gap);
            text.push_str(self.take(length));
            gap = self.take_while(is_space);
            if gap.split('\n').skip(1).any(|line| line.find('\t').is_some_and(|column| column as isize <= parent)) {
                return Err(self.error("indent with spaces, not tabs"));
            }
            if !in_flow && self.column <= parent {
                return Ok(text);
            }
        }
    }

    pub fn quoted(&mut self) -> Result<String> {
        let (start, quote) = (*self, self.take(1));
        let is_double = quote == "\"";
        let mut text = String::new();
        loop {
            if self.at_document_end() {
                return Err(start.error("a quote is never closed"));
            } else if !is_double && self.eat("''") {
                text.push('\'');
            } else if self.eat(quote) {
                return Ok(text);
            } else if is_double && self.eat("\\\n") {
                text.extend(self.take_while(is_space).matches('\n'));
            } else if is_double && self.eat("\\") {
                text.push(self.escape().ok_or_else(|| self.error("a backslash starts no valid escape"))?);
            } else if self.peek().is_some_and(is_space) {
                push_folded(&mut text, self.take_while(is_space));
            } else {
                text.push_str(self.take_while(|c| !(is_space(c) || quote.contains(c) || is_double && c == '\\')));
            }
        }
    }

    fn escape(&mut self) -> Option<char> {
        let letter = self.peek()?;
        self.take(letter.len_utf8());
        let length = match letter {
            'x' => 2,
            'u' => 4,
            'U' => 8,
            ' ' | '\t' | '\'' => return Some(letter),
            _ => return SHORT_ESCAPES.iter().find(|(_, short)| *short == letter).map(|(c, _)| *c),
        };
        let code = self.rest.get(..length).filter(|digits| !digits.starts_with('+'))?;
        self.take(length);
        char::from_u32(u32::from_str_radix(code, 16).ok()?)
    }

    /// A scalar that starts with `|`, or with `>` to fold its lines.
    pub fn block(&mut self, parent: isize) -> Result<String> {
        let folds = self.take(1) == ">";
        let (chomping, given_indent) = match *self.take_while(|c| matches!(c, '+' | '-' | '1'..='9')).as_bytes() {
            [] => (None, None),
            [sign @ (b'+' | b'-')] => (Some(sign), None),
            [digit] => (None, Some(digit)),
            [sign @ (b'+' | b'-'), digit @ b'1'..=b'9'] | [digit @ b'1'..=b'9', sign @ (b'+' | b'-')] => {
                (Some(sign), Some(digit))
            }
            _ => return Err(self.error("| and > take at most one sign and one digit")),
        };
        if !self.skip_to_line_end() {
            return Err(self.error("the text after | or > must start on the next line"));
        }
        self.eat("\n");
        let indent = match given_indent {
            Some(digit) => parent.max(0) + isize::from(digit - b'0'),
            None => self.deepest_leading_indent()?.max(parent + 1).max(1),
        };
        let mut text = String::new();
        // Whether the last line could be folded into the next, once there is a last line.
        let mut last_folds = None;
        let mut breaks = self.blank_lines(indent)?;
        while self.column == indent && !self.rest.is_empty() {
            let line = self.take_while(|c| c != '\n');
            let this_folds = folds && !line.starts_with(is_blank);
            match breaks {
                1 if this_folds && last_folds == Some(true) => text.push(' '),
                _ => text.extend(repeat_n('\n', breaks - usize::from(this_folds && last_folds == Some(true)))),
            }
            text.push_str(line);
            last_folds = Some(this_folds);
            breaks = self.blank_lines(indent)?;
        }
        let kept = match chomping {
            Some(b'+') => breaks,
            None if last_folds.is_some() => breaks.min(1),
            _ => 0,
        };
        Ok(text + &"\n".repeat(kept))
    }

    /// Among the first line with text and the blank ones before it.
    fn deepest_leading_indent(mut self) -> Result<isize> {
        let lines = self.take_while(|c| c == ' ' || c == '\n').split('\n');
        self.refuse_tab()?;
        Ok(lines.map(str::len).max().unwrap_or(0) as isize)
    }

    /// Skips line breaks and up to `indent` spaces after each, and counts the breaks.
    fn blank_lines(&mut self, indent: isize) -> Result<usize> {
        let first_line = self.line;
        while self.eat("\n") || self.column < indent && self.eat(" ") {}
        if self.column < indent {
            self.refuse_tab()?;
        }
        Ok(self.line - first_line)
    }
}

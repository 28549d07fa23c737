//! A pull parser for JSON. Numbers stay as text, so that none of their digits is lost.

use std::borrow::Cow;

use crate::{Error, MAX_DEPTH, Result};

pub(super) enum Token<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    String(Cow<'a, str>),
    /// The opening bracket. Follow with [`Reader::items`].
    Array,
    /// The opening brace. Follow with [`Reader::members`].
    Object,
}

#[derive(Clone)]
pub(super) struct Reader<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

/// A type takes two levels of JSON for each of its own.
const MAX_JSON_DEPTH: usize = 2 * MAX_DEPTH + 2;

impl<'a> Reader<'a> {
    /// Reads one value with `read`, and checks that nothing follows it.
    pub fn whole<T>(text: &'a str, read: impl FnOnce(&mut Reader<'a>) -> Result<T>) -> Result<T> {
        let mut reader = Reader { text, at: 0, depth: 0 };
        let value = read(&mut reader)?;
        if reader.peek().is_some() { Err(reader.expected("nothing after the value")) } else { Ok(value) }
    }

    /// Gives the place but not the text, which may be a secret.
    fn expected(&self, what: &str) -> Error {
        let before = &self.text.as_bytes()[..self.at.min(self.text.len())];
        let line = 1 + before.iter().filter(|byte| **byte == b'\n').count();
        let column = 1 + before.iter().rev().take_while(|byte| **byte != b'\n').count();
        let hint = if self.text.starts_with('\u{feff}') { ", not a byte-order mark" } else { "" };
        Error::new(format!("invalid JSON at line {line}, column {column}: expected {what}{hint}"))
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next byte that isn't white space.
    fn peek(&mut self) -> Option<u8> {
        self.at += self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\n' | b'\r' | b'\t')).count();
        self.rest().first().copied()
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text.as_bytes());
        self.at += if found { text.len() } else { 0 };
        found
    }

    fn eat_symbol(&mut self, symbol: u8) -> bool {
        let found = self.peek() == Some(symbol);
        self.at += usize::from(found);
        found
    }

    pub fn token(&mut self) -> Result<Token<'a>> {
        Ok(match self.peek() {
            Some(b'"') => Token::String(self.string()?),
            Some(b'-' | b'0'..=b'9') => Token::Number(self.number()?),
            Some(b'n') if self.eat("null") => Token::Null,
            Some(b't') if self.eat("true") => Token::Bool(true),
            Some(b'f') if self.eat("false") => Token::Bool(false),
            _ if self.eat("[") => Token::Array,
            _ if self.eat("{") => Token::Object,
            _ => return Err(self.expected("a value")),
        })
    }

    /// Calls `item` to read each element of the array just opened.
    pub fn items(&mut self, item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.until(b']', "a comma or a closing bracket", item)
    }

    /// Calls `member` with each key of the object just opened, to read its value.
    pub fn members(&mut self, mut member: impl FnMut(&mut Self, Cow<'a, str>) -> Result<()>) -> Result<()> {
        self.until(b'}', "a comma or a closing brace", |reader| {
            let key = reader.string()?;
            if reader.eat_symbol(b':') { member(reader, key) } else { Err(reader.expected("a colon")) }
        })
    }

    fn until(&mut self, close: u8, what: &str, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.depth == MAX_JSON_DEPTH {
            return Err(Error::too_deep());
        }
        self.depth += 1;
        let mut is_first = true;
        while !self.eat_symbol(close) {
            if !std::mem::take(&mut is_first) && !self.eat_symbol(b',') {
                return Err(self.expected(what));
            }
            read(self)?;
        }
        self.depth -= 1;
        Ok(())
    }

    pub fn skip(&mut self) -> Result<()> {
        match self.token()? {
            Token::Array => self.items(Reader::skip),
            Token::Object => self.members(|reader, _| reader.skip()),
            _ => Ok(()),
        }
    }

    fn number(&mut self) -> Result<&'a str> {
        let start = self.at;
        self.eat("-");
        if !self.eat("0") {
            self.digits()?;
        }
        if self.eat(".") {
            self.digits()?;
        }
        if self.eat("e") || self.eat("E") {
            _ = self.eat("+") || self.eat("-");
            self.digits()?;
        }
        Ok(&self.text[start..self.at])
    }

    fn digits(&mut self) -> Result<()> {
        let count = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(self.expected("a digit")) } else { Ok(()) }
    }

    fn string(&mut self) -> Result<Cow<'a, str>> {
        if !self.eat_symbol(b'"') {
            return Err(self.expected("a string"));
        }
        let mut text = Cow::Borrowed(self.plain_text()?);
        while self.eat("\\") {
            text.to_mut().push(self.escape()?);
            text.to_mut().push_str(self.plain_text()?);
        }
        self.at += 1;
        Ok(text)
    }

    /// Reads up to a quote or a backslash.
    fn plain_text(&mut self) -> Result<&'a str> {
        let length = memchr::memchr2(b'"', b'\\', self.rest()).ok_or_else(|| self.expected("a closing quote"))?;
        let text = &self.text[self.at..self.at + length];
        if text.bytes().min().is_some_and(|least| least < b' ') {
            return Err(self.expected("a string without raw line breaks or control characters"));
        }
        self.at += length;
        Ok(text)
    }

    fn escape(&mut self) -> Result<char> {
        if self.eat("u") {
            return self.unicode_escape();
        }
        let c = match self.rest().first() {
            Some(byte @ (b'"' | b'\\' | b'/')) => char::from(*byte),
            Some(b'b') => '\x08',
            Some(b'f') => '\x0c',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            _ => return Err(self.expected("an escape sequence")),
        };
        self.at += 1;
        Ok(c)
    }

    /// Half a surrogate pair becomes a replacement character, as in the peers.
    fn unicode_escape(&mut self) -> Result<char> {
        let first = self.code_unit()?;
        if let Some(c) = char::from_u32(first.into()) {
            return Ok(c);
        }
        let mut ahead = self.clone();
        if ahead.eat("\\u")
            && let Some(Ok(c)) = char::decode_utf16([first, ahead.code_unit()?]).next()
        {
            *self = ahead;
            return Ok(c);
        }
        Ok(char::REPLACEMENT_CHARACTER)
    }

    fn code_unit(&mut self) -> Result<u16> {
        let digits = self.text.get(self.at..self.at + 4).filter(|digits| !digits.starts_with('+'));
        let unit = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok());
        let unit = unit.ok_or_else(|| self.expected("four hexadecimal digits"))?;
        self.at += 4;
        Ok(unit)
    }
}

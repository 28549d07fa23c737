//! The JSON syntax. Unlike a general JSON reader, it keeps spans, repeated keys and every digit of a number.

use std::sync::Arc;

use super::cursor::invalid_token;
use super::expression::number_literal;
use super::{Origin, Parsed, Parser, too_deep, too_many_tokens};
use crate::lexer::Lexer;
use crate::{Body, Diagnostic, Expr, ExprKind, JsonString, MAX_DEPTH, MAX_TOKENS, ObjectItem, Span};

pub(super) fn value(text: &str, origin: Origin) -> Parsed<Expr> {
    let mut reader = Reader { text, rest: text.trim_prefix('\u{feff}'), origin, tokens: 0 };
    let value = reader.value(0)?;
    match reader.peek() {
        None => Ok(value),
        Some(_) => {
            Err(reader.error("Extraneous data after value", "The JSON value is complete, but more text follows it."))
        }
    }
}

pub(super) fn body(text: &str, origin: Origin) -> Parsed<Body> {
    let root = value(text, origin)?;
    if root.as_map().is_none() && root.as_list().is_none() {
        return Err(Diagnostic::error("Root value must be object", "This file must hold a JSON object.").at(root.span));
    }
    Body::from_json(&root)
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
    origin: Origin,
    tokens: usize,
}

impl Reader<'_> {
    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r', '\n']);
        self.rest.chars().next()
    }

    fn eat(&mut self, mark: char) -> bool {
        let found = self.peek() == Some(mark);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn here(&self) -> Span {
        self.origin.span(self.offset(), self.offset() + self.rest.ceil_char_boundary(1))
    }

    /// An error at the next character. If that is one which editors put in unseen, the error says that instead.
    fn error(&self, summary: &str, detail: &str) -> Diagnostic {
        let error = match &self.rest[..self.rest.ceil_char_boundary(1)] {
            next if next == "\0" || !next.is_ascii() => invalid_token(next),
            _ => Diagnostic::error(summary, detail),
        };
        error.at(self.here())
    }

    fn value(&mut self, depth: usize) -> Parsed<Expr> {
        let first = self.peek();
        let start = self.offset();
        // The value, and the comma or colon after it.
        self.tokens += 2;
        let kind = match first {
            _ if self.tokens > MAX_TOKENS => return Err(too_many_tokens(self.here())),
            _ if depth >= MAX_DEPTH => return Err(too_deep(self.here())),
            Some('"') => self.string(depth)?,
            Some('[') => ExprKind::Tuple(self.items(']', |reader| reader.value(depth + 1))?),
            Some('{') => ExprKind::Object(self.items('}', |reader| reader.property(depth + 1))?),
            _ => self.word()?,
        };
        Ok(Expr::new(kind, self.origin.span(start, self.offset())))
    }

    fn items<T>(&mut self, closer: char, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Arc<[T]>> {
        let container = if closer == ']' { "array" } else { "object" };
        self.rest = &self.rest[1..];
        let mut items = vec![];
        while !self.eat(closer) {
            if !items.is_empty() && !self.eat(',') {
                let summary = if self.rest.is_empty() {
                    format!("Unclosed {container}")
                } else {
                    "Missing separator comma".to_owned()
                };
                return Err(self.error(&summary, &format!("A comma or the closing {closer} is needed here.")));
            }
            if self.peek() == Some(closer) {
                return Err(
                    self.error(&format!("Trailing comma in {container}"), "JSON allows no comma after the last item.")
                );
            }
            items.push(item(self)?);
        }
        Ok(items.into())
    }

    fn property(&mut self, depth: usize) -> Parsed<ObjectItem> {
        if self.peek() != Some('"') {
            let detail = "A property's name is a string in double quotes. JSON has no comments, but a property named \
                          \"//\" is ignored in blocks.";
            return Err(self.error("Invalid object property name", detail));
        }
        let key = self.value(depth)?;
        if !self.eat(':') {
            return Err(self.error("Missing property value colon", "A colon must follow a property's name."));
        }
        Ok(ObjectItem { key, value: self.value(depth)? })
    }

    fn word(&mut self) -> Parsed<ExprKind> {
        let after = self.rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+-.".contains(c));
        let kind = match &self.rest[..self.rest.len() - after.len()] {
            "true" => ExprKind::Bool(true),
            "false" => ExprKind::Bool(false),
            "null" => ExprKind::Null,
            word if let Some(number) = number_literal(word).filter(|_| is_number(word)) => number,
            "" if after.is_empty() => {
                return Err(self.error("Missing value", "The text ends where a JSON value is needed."));
            }
            _ => {
                let detail =
                    "A JSON value is an object, an array, a string in double quotes, a number, true, false or null.";
                return Err(self.error("Invalid start of value", detail));
            }
        };
        self.rest = after;
        Ok(kind)
    }

    fn string(&mut self, depth: usize) -> Parsed<ExprKind> {
        let start = self.offset();
        let bytes = self.rest.as_bytes();
        let mut length = 1;
        while let Some(&byte) = bytes.get(length).filter(|byte| !matches!(byte, b'"' | b'\n')) {
            length += if byte == b'\\' { 2 } else { 1 };
        }
        let (literal, rest) = self.rest.split_at(self.rest.ceil_char_boundary(length + 1));
        let span = self.origin.span(start, start + literal.len());
        let text: String = serde_json::from_str(literal).map_err(|_| {
            let detail =
                "A JSON string closes on its own line, and holds no tab, other control character or unknown escape.";
            Diagnostic::error("Invalid JSON string", detail).at(span)
        })?;
        self.rest = rest;
        // Whether a string is a template depends on where it is used, so a mistake in one waits for evaluation.
        let template = (text.contains("${") || text.contains("%{")).then(|| {
            let mut parser =
                Parser::new(Lexer::for_template(&text), Origin::in_string(&text, span), true).below(depth + 1);
            let template = parser.bare_template();
            self.tokens += parser.tokens_read();
            Arc::new(template.unwrap_or_else(|error| Expr::new(ExprKind::Invalid(error), span)))
        });
        Ok(ExprKind::JsonString(JsonString { text: text.into(), template }))
    }
}

/// JSON is stricter than Rust: no `+1`, `01`, `.5`, `1.` or `inf`.
fn is_number(word: &str) -> bool {
    let digits = word.trim_prefix('-').as_bytes();
    matches!(digits, [b'0'] | [b'0', b'.' | b'e' | b'E', ..] | [b'1'..=b'9', ..])
        && word.split_once('.').is_none_or(|(_, fraction)| fraction.starts_with(|c: char| c.is_ascii_digit()))
}

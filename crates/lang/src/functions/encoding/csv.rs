//! CSV as RFC 4180 has it. Stray quotes are errors, as in the peers, and blank lines are skipped.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use terrane_value::{Name, Type, Value};

use crate::functions::{FunctionError, Result};
use crate::limits::check_elements;

pub(super) fn decode(text: &str) -> Result<Value> {
    let text = text.trim_suffix('\r').replace("\r\n", "\n");
    let mut reader = Reader { text: &text, rest: &text };
    let header = reader.record()?.ok_or(FunctionError::new("the CSV has no header line"))?;
    let names: Vec<Name> = header.into_iter().map(Name::from).collect();
    let mut seen = FxHashSet::default();
    if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
        return Err(FunctionError::new(format!("the CSV header names the column {name:?} twice")));
    }
    let ty = Type::object(names.iter().map(|name| (name.clone(), Type::String)));
    // Objects cost far more than their text, so none is made until all the rows have been counted.
    let mut cells = Vec::new();
    while let Some(fields) = reader.record()? {
        if fields.len() != names.len() {
            return Err(reader.error(&format!("expected {} fields, found {}", names.len(), fields.len())));
        }
        cells.extend(fields);
        check_elements(cells.len() + cells.len() / names.len())?;
    }
    let row =
        |cells: &[Cow<str>]| Value::object(names.iter().cloned().zip(cells.iter().map(|cell| Value::string(&**cell))));
    Ok(Value::list(ty.clone(), cells.chunks(names.len()).map(|cells| row(cells).sharing_type(&ty))))
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn error(&self, problem: &str) -> FunctionError {
        let line = 1 + self.text[..self.text.len() - self.rest.len()].matches('\n').count();
        FunctionError::new(format!("invalid CSV on line {line}: {problem}")).harmless()
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn record(&mut self) -> Result<Option<Vec<Cow<'a, str>>>> {
        self.rest = self.rest.trim_start_matches('\n');
        if self.rest.is_empty() {
            return Ok(None);
        }
        let mut fields = vec![self.field()?];
        while self.eat(',') {
            check_elements(fields.len())?;
            fields.push(self.field()?);
        }
        match self.rest.chars().next() {
            None | Some('\n') => Ok(Some(fields)),
            Some(_) => Err(self.error("a quote must enclose a whole field, or be doubled inside such a field")),
        }
    }

    fn field(&mut self) -> Result<Cow<'a, str>> {
        if !self.rest.starts_with('"') {
            let field;
            (field, self.rest) = self.rest.split_at(self.rest.find([',', '\n', '"']).unwrap_or(self.rest.len()));
            return Ok(field.into());
        }
        let mut field = String::new();
        while self.eat('"') {
            let (piece, rest) = self.rest.split_once('"').ok_or_else(|| self.error("a quote is never closed"))?;
            field.extend([piece, if rest.starts_with('"') { "\"" } else { "" }]);
            self.rest = rest;
        }
        Ok(field.into())
    }
}

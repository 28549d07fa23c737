//! Building a value from the events of a YAML parser.

use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput, Tag};
use terrane_value::{MAX_DEPTH, Name, Type, Value, convert};

use super::scalar;
use crate::functions::{FunctionError, Result};
use crate::limits::check_value;

pub(super) fn document(text: &str) -> Result<Value> {
    let parser = Parser::new_from_str(text.strip_prefix('\u{feff}').unwrap_or(text));
    let mut reader = Reader { parser, line: 1, anchors: FxHashMap::default() };
    let (Event::StreamStart, Event::DocumentStart(_)) = (reader.next()?, reader.next()?) else {
        return Err(FunctionError::new("the string holds no YAML document"));
    };
    let value = reader.next().and_then(|event| reader.value(event, 0))?;
    match (reader.next()?, reader.next()?) {
        (Event::DocumentEnd, Event::StreamEnd) => Ok(value),
        _ => Err(reader.error("only one document is allowed")),
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    line: usize,
    anchors: FxHashMap<usize, Value>,
}

fn tag_name(tag: &Tag) -> String {
    let full = format!("{}{}", tag.handle, tag.suffix);
    full.strip_prefix("tag:yaml.org,2002:").map(String::from).unwrap_or(full)
}

impl<'a> Reader<'a> {
    fn error(&self, problem: &str) -> FunctionError {
        FunctionError::new(format!("invalid YAML on line {}: {problem}", self.line))
    }

    fn next(&mut self) -> Result<Event<'a>> {
        match self.parser.next_event() {
            None => Ok(Event::StreamEnd),
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
            Some(Err(error)) => {
                self.line = error.marker().line();
                Err(self.error(error.info()))
            }
        }
    }

    fn value(&mut self, event: Event, depth: usize) -> Result<Value> {
        if depth > MAX_DEPTH {
            return Err(FunctionError::limit(format!("a value may nest at most {MAX_DEPTH} levels deep")));
        }
        let is_tagged = |tag: &Option<_>, name| tag.as_deref().is_none_or(|tag| tag_name(tag) == name);
        let (value, anchor) = match event {
            Event::Alias(anchor) => {
                return self.anchors.get(&anchor).cloned().ok_or_else(|| self.error("an anchor cannot hold itself"));
            }
            Event::Scalar(text, style, anchor, tag) => {
                let is_quoted = matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted);
                let value = scalar::resolve(&text, tag.as_deref().map(tag_name).as_deref(), is_quoted);
                (value.map_err(|problem| self.error(&problem))?, anchor)
            }
            Event::SequenceStart(anchor, tag) if is_tagged(&tag, "seq") => (self.sequence(depth + 1)?, anchor),
            Event::MappingStart(anchor, tag) if is_tagged(&tag, "map") => (self.mapping(depth + 1)?, anchor),
            _ => return Err(self.error("the only tags for collections are !!seq and !!map")),
        };
        check_value(&value)?;
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn sequence(&mut self, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(Value::tuple(items)),
                event => items.push(self.value(event, depth)?),
            }
        }
    }

    /// The last of a repeated key wins, even when a merge brings it.
    fn mapping(&mut self, depth: usize) -> Result<Value> {
        let mut entries: Vec<(Name, Value)> = Vec::new();
        loop {
            let (key, is_merge) = match self.next()? {
                Event::MappingEnd => return Ok(Value::object(entries)),
                ref event @ Event::Scalar(ref text, _, _, ref tag) => {
                    (self.value(event.clone(), depth)?, text == "<<" && tag.is_none())
                }
                _ => return Err(self.error("a key must be a scalar")),
            };
            let key = convert(&key, &Type::String).ok().and_then(|key| key.as_name().cloned());
            let key = key.ok_or_else(|| self.error("a key cannot be null"))?;
            let value = self.next().and_then(|event| self.value(event, depth))?;
            if is_merge {
                entries.extend_from_slice(value.entries().ok_or_else(|| self.error("only a mapping can be merged"))?);
                crate::limits::check_elements(entries.len())?;
            } else {
                entries.push((key, value));
            }
        }
    }
}

//! The structure of a YAML document.
//!
//! The reader is our own because the peers accept sloppy indentation that real files have, such as a closing bracket at
//! the start of a line, and parsers that keep to the standard refuse it.

use rustc_hash::FxHashMap;
use terrane_value::{Name, Type, Value, convert};

use super::cursor::{Cursor, is_blank};
use super::scalar::{self, Style};
use crate::functions::{FunctionError, Result};
use crate::limits::{at_most, check_elements, check_value};

pub(super) fn document(text: &str) -> Result<Value> {
    let text = text.trim_prefix('\u{feff}').replace("\r\n", "\n").replace(['\r', '\u{85}'], "\n");
    let mut reader = Reader { cursor: Cursor::new(&text), anchors: FxHashMap::default(), depth: 0, created: 0 };
    if let Some(index) = text.find(|c: char| c.is_control() && c != '\n' && c != '\t') {
        reader.cursor.take(index);
        return Err(reader.cursor.error("control characters must be written as escapes"));
    }
    let place = reader.start()?;
    let value = reader.block_value(-1, place)?;
    reader.cursor.skip_in_block()?;
    while reader.cursor.column == 0 && reader.cursor.eat_symbol("...") {
        reader.cursor.skip_in_block()?;
    }
    match reader.cursor {
        cursor if cursor.rest.is_empty() => Ok(value),
        cursor if cursor.at_document_end() => Err(cursor.error("only one document is allowed")),
        cursor => Err(cursor.error(MISPLACED)),
    }
}

const MAX_DEPTH: usize = 200;

const MISPLACED: &str = "this does not belong to what comes before it; check its indentation";

struct Reader<'a> {
    cursor: Cursor<'a>,
    anchors: FxHashMap<&'a str, Value>,
    depth: usize,
    /// How many values have been read, or copied by merges.
    created: usize,
}

/// What a value in a block follows.
#[derive(Clone, Copy, PartialEq)]
enum After {
    /// A key and its colon, or `---`. No block collection can start on this line.
    Key,
    Dash,
    /// The `?` or `:` that starts a line in a mapping.
    Marker,
}

/// The anchor and the tag before a value.
#[derive(Clone, Copy, Default, PartialEq)]
struct Properties<'a> {
    anchor: Option<&'a str>,
    /// A standard tag's short name, and any other as written.
    tag: Option<&'a str>,
}

enum Content {
    Empty,
    Scalar { text: String, style: Style },
    Alias(Value),
    Collection(Value),
}

impl<'a> Reader<'a> {
    /// Skips directives and `---`.
    fn start(&mut self) -> Result<After> {
        let mut has_directives = false;
        self.cursor.skip_in_block()?;
        while self.cursor.column == 0 && self.cursor.peek() == Some('%') {
            let words: Vec<_> = self.cursor.take_while(|c| c != '\n').split_whitespace().collect();
            if !matches!(words[..], ["%YAML", "1.1", ..] | ["%TAG", _, _, ..]) {
                return Err(self.cursor.error("the only directives are %TAG and %YAML 1.1"));
            }
            has_directives = true;
            self.cursor.skip_in_block()?;
        }
        if self.cursor.column == 0 && self.cursor.eat_symbol("---") {
            Ok(After::Key)
        } else if has_directives || self.cursor.at_document_end() {
            Err(FunctionError::new("the string holds no YAML document"))
        } else {
            Ok(After::Marker)
        }
    }

    /// The value of an entry of the block collection that is indented by `parent`.
    fn block_value(&mut self, parent: isize, after: After) -> Result<Value> {
        let mut outer = Properties::default();
        if after != After::Key {
            self.cursor.take_while(|c| c == ' ');
            self.cursor.refuse_tab()?;
        }
        let content = loop {
            self.cursor.skip_in_block()?;
            let start = self.cursor;
            // A mapping's value may be a sequence that is indented no further than its key.
            let may_align = start.at("-") && after != After::Dash || start.rest.starts_with(['|', '>']);
            if start.at_document_end() || start.starts_line && start.column + isize::from(may_align) <= parent {
                break Content::Empty;
            }
            if !start.at("-") && !start.at("?") {
                let own = self.properties(Properties::default())?;
                if self.cursor.skip_to_line_end() {
                    outer = self.combined(outer, own)?;
                    continue;
                }
                let content = self.content(parent, false)?;
                if !self.at_colon(start.line) {
                    outer = self.combined(outer, own)?;
                    break content;
                }
                self.cursor = start;
            }
            if !start.starts_line && (after == After::Key || outer != Properties::default()) {
                return Err(start.error("a nested mapping or sequence must start on a new line"));
            }
            break self.nested(if start.at("-") { Reader::block_sequence } else { Reader::block_mapping })?;
        };
        self.value(outer, content)
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Content> {
        self.depth += 1;
        at_most(self.depth, MAX_DEPTH, |limit| format!("YAML may nest at most {limit} levels deep"))?;
        let value = read(self)?;
        self.depth -= 1;
        check_value(&value)?;
        Ok(Content::Collection(value))
    }

    fn count(&mut self, values: usize) -> Result<()> {
        self.created += values;
        check_elements(self.created)
    }

    /// Whether the colon of a key that started on `line` is next.
    fn at_colon(&mut self, line: usize) -> bool {
        self.cursor.line == line && !self.cursor.skip_to_line_end() && self.cursor.at(":")
    }

    /// Moves to what comes next, and says whether it starts a line of a collection indented by `column`.
    fn continues_at(&mut self, column: isize) -> Result<bool> {
        self.cursor.skip_in_block()?;
        Ok(self.cursor.starts_line && self.cursor.column == column && !self.cursor.at_document_end())
    }

    fn block_sequence(&mut self) -> Result<Value> {
        let (column, mut items) = (self.cursor.column, Vec::new());
        while (items.is_empty() || self.continues_at(column)?) && self.cursor.eat_symbol("-") {
            items.push(self.block_value(column, After::Dash)?);
        }
        Ok(Value::tuple(items))
    }

    fn block_mapping(&mut self) -> Result<Value> {
        let (column, mut entries) = (self.cursor.column, Vec::new());
        loop {
            let (key, value) = self.block_entry(column)?;
            self.add_entry(&mut entries, &key, value)?;
            if !self.continues_at(column)? {
                return Ok(Value::object(entries));
            }
        }
    }

    fn block_entry(&mut self, column: isize) -> Result<(Value, Value)> {
        let start = self.cursor;
        if self.cursor.eat_symbol("?") {
            let key = self.block_value(column, After::Marker)?;
            let has_value = self.continues_at(column)? && self.cursor.eat_symbol(":");
            return Ok((key, if has_value { self.block_value(column, After::Marker)? } else { Value::NULL }));
        }
        let (properties, content) = (self.properties(Properties::default())?, self.content(column, false)?);
        if !self.at_colon(start.line) {
            return Err(start.error("expected a key and a colon"));
        }
        self.cursor.take(1);
        Ok((self.key(properties, content)?, self.block_value(column, After::Key)?))
    }

    /// The last of a repeated key wins, even when a merge brings it.
    fn add_entry(&mut self, entries: &mut Vec<(Name, Value)>, key: &Value, value: Value) -> Result<()> {
        match convert(key, &Type::String).ok().as_ref().and_then(Value::as_name) {
            None => return Err(self.cursor.error("a key must be a string, a number or a bool")),
            Some(key) if &**key == "<<" => {
                let merged = value.entries().ok_or_else(|| self.cursor.error("only a mapping can be merged"))?;
                self.count(merged.len())?;
                entries.extend_from_slice(merged);
            }
            Some(key) => entries.push((key.clone(), value)),
        }
        Ok(())
    }

    fn flow_collection(&mut self, parent: isize) -> Result<Value> {
        let (start, is_mapping) = (self.cursor, self.cursor.take(1) == "{");
        let close = if is_mapping { "}" } else { "]" };
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        self.cursor.skip_in_flow();
        while !self.cursor.eat(close) {
            if self.cursor.at_document_end() {
                return Err(start.error("a bracket is never closed"));
            }
            let (line, is_marked) = (self.cursor.line, self.cursor.eat("?"));
            let (properties, content) = self.flow_node(parent)?;
            if properties == Properties::default() && matches!(content, Content::Empty) {
                return Err(self.cursor.error("expected a value"));
            }
            let has_colon = (is_marked || self.cursor.line == line) && self.cursor.eat(":");
            if is_mapping || is_marked || has_colon {
                let key = self.key(properties, content)?;
                let (properties, content) =
                    if has_colon { self.flow_node(parent)? } else { (Properties::default(), Content::Empty) };
                let value = self.value(properties, content)?;
                self.add_entry(&mut entries, &key, value)?;
                items.extend((!is_mapping).then(|| Value::object(entries.drain(..))));
            } else {
                items.push(self.value(properties, content)?);
            }
            if !self.cursor.eat(",") && !self.cursor.rest.starts_with(close) {
                return Err(self.cursor.error("expected a comma or a closing bracket"));
            }
            self.cursor.skip_in_flow();
        }
        Ok(if is_mapping { Value::object(entries) } else { Value::tuple(items) })
    }

    fn flow_node(&mut self, parent: isize) -> Result<(Properties<'a>, Content)> {
        let mut properties = Properties::default();
        self.cursor.skip_in_flow();
        while self.cursor.rest.starts_with(['&', '!']) {
            properties = self.properties(properties)?;
            self.cursor.skip_in_flow();
        }
        let content = self.content(parent, true)?;
        self.cursor.skip_in_flow();
        Ok((properties, content))
    }

    /// Anything but a block collection.
    fn content(&mut self, parent: isize, in_flow: bool) -> Result<Content> {
        let (text, style) = match self.cursor.peek() {
            Some('[' | '{') => return self.nested(|reader| reader.flow_collection(parent)),
            Some('*') => return self.alias(),
            Some('"' | '\'') => (self.cursor.quoted()?, Style::Quoted),
            Some('|' | '>') if !in_flow => (self.cursor.block(parent)?, Style::Block),
            _ if self.cursor.at_plain(in_flow) => (self.cursor.plain(parent, in_flow)?, Style::Plain),
            Some(':') => return Ok(Content::Empty),
            Some(',' | ']' | '}') if in_flow => return Ok(Content::Empty),
            _ => return Err(self.cursor.error("expected a value; text that starts with a symbol needs quotes")),
        };
        Ok(Content::Scalar { text, style })
    }

    fn alias(&mut self) -> Result<Content> {
        let value = self.anchor_name().map(|name| self.anchors.get(name).cloned())?;
        value.map(Content::Alias).ok_or_else(|| self.cursor.error("no anchor of this name ends before the alias"))
    }

    /// Reads `&name` or `*name`.
    fn anchor_name(&mut self) -> Result<&'a str> {
        self.cursor.take(1);
        let name = self.cursor.take_while(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        if name.is_empty() || self.cursor.peek().is_some_and(|next| !" \t\n?:,]}".contains(next)) {
            return Err(self.cursor.error("an anchor's name may have only letters, digits, - and _"));
        }
        Ok(name)
    }

    /// Adds those that come next on this line.
    fn properties(&mut self, mut properties: Properties<'a>) -> Result<Properties<'a>> {
        loop {
            let next = match self.cursor.peek() {
                Some('&') => Properties { anchor: Some(self.anchor_name()?), tag: None },
                Some('!') => {
                    let tag = self.cursor.take_while(|c| !c.is_whitespace());
                    let verbatim = || tag.strip_circumfix("!<tag:yaml.org,2002:", '>');
                    Properties { anchor: None, tag: tag.strip_prefix("!!").or_else(verbatim).or(Some(tag)) }
                }
                _ => return Ok(properties),
            };
            // An alias inside its own anchor must not find an earlier one of that name.
            self.anchors.remove(next.anchor.unwrap_or_default());
            properties = self.combined(properties, next)?;
            self.cursor.take_while(is_blank);
        }
    }

    fn combined(&self, a: Properties<'a>, b: Properties<'a>) -> Result<Properties<'a>> {
        if a.anchor.and(b.anchor).or(a.tag.and(b.tag)).is_some() {
            return Err(self.cursor.error("a value can have only one anchor and one tag"));
        }
        Ok(Properties { anchor: a.anchor.or(b.anchor), tag: a.tag.or(b.tag) })
    }

    /// The peers forget a key's anchor, and take no alias as a key.
    fn key(&mut self, properties: Properties<'a>, content: Content) -> Result<Value> {
        match content {
            Content::Alias(_) => Err(self.cursor.error("a key cannot be an alias")),
            _ => self.value(Properties { anchor: None, ..properties }, content),
        }
    }

    fn value(&mut self, properties: Properties<'a>, content: Content) -> Result<Value> {
        self.count(1)?;
        let resolve = |text: &str, style| {
            scalar::resolve(text, properties.tag, style).map_err(|problem| self.cursor.quoting_error(&problem))
        };
        let value = match (content, properties.tag) {
            (Content::Empty, _) => resolve("", Style::Plain)?,
            (Content::Scalar { text, style }, _) => resolve(&text, style)?,
            (Content::Alias(value), None) if properties.anchor.is_none() => value,
            (Content::Alias(_), _) => return Err(self.cursor.error("an alias can have no anchor or tag")),
            (Content::Collection(value), None) => value,
            (Content::Collection(value), Some("seq")) if value.items().is_some() => value,
            (Content::Collection(value), Some("map")) if value.entries().is_some() => value,
            _ => return Err(self.cursor.error("the only tags for collections are !!seq and !!map")),
        };
        self.anchors.extend(properties.anchor.map(|anchor| (anchor, value.clone())));
        Ok(value)
    }
}

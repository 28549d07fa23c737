//! Source text, and places in it.

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use unicode_segmentation::UnicodeSegmentation;

use crate::{Body, Diagnostics, Name, parse_file, quote};

/// A file in [`Sources`]. The default stands for no file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

/// A range of bytes in a file. The default is nowhere, for things that no file declares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `other`.
    pub fn to(self, other: Span) -> Span {
        Span { end: other.end.max(self.start), ..self }
    }

    pub fn is_nowhere(self) -> bool {
        self.file == FileId::default()
    }

    pub fn contains(self, other: Span) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A place as people count it: from 1, with columns in grapheme clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    pub byte: usize,
}

#[derive(Debug)]
pub struct SourceFile {
    pub id: FileId,
    /// The name that messages show, usually a path relative to the working folder.
    pub name: Name,
    pub text: String,
    /// Built on first use, since most files never appear in a message.
    line_starts: OnceLock<Vec<usize>>,
    outline: OnceLock<Option<Body>>,
}

impl SourceFile {
    /// A file outside any [`Sources`], for text whose errors need no snippet. Its spans are nowhere.
    pub fn detached(text: impl Into<String>) -> SourceFile {
        SourceFile::new(FileId::default(), Name::default(), text.into())
    }

    fn new(id: FileId, name: Name, text: String) -> SourceFile {
        SourceFile { id, name, text, line_starts: OnceLock::new(), outline: OnceLock::new() }
    }

    pub fn is_json(&self) -> bool {
        self.name.ends_with(".json")
    }

    pub fn position(&self, byte: u32) -> Position {
        let byte = self.text.floor_char_boundary(byte as usize);
        let line = self.line_starts().partition_point(|&start| start <= byte);
        let before = &self.text[self.line_starts()[line - 1]..byte];
        Position { line, column: before.trim_start_matches('\u{feff}').graphemes(true).count() + 1, byte }
    }

    /// The offset at which a line (counted from 1) starts.
    pub fn line_start(&self, line: usize) -> usize {
        self.line_starts().get(line.saturating_sub(1)).copied().unwrap_or(self.text.len())
    }

    /// The text of a line (counted from 1), without its ending.
    pub fn line(&self, line: usize) -> &str {
        self.text[self.line_start(line)..].lines().next().unwrap_or("")
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or("")
    }

    /// The header of the top-level block around `span`, such as `resource "aws_vpc" "main"`.
    pub fn enclosing_block(&self, span: Span) -> Option<String> {
        let outline = self.outline.get_or_init(|| (!self.is_json()).then(|| parse_file(self, &mut Diagnostics::new())));
        let content = outline.as_ref()?.content(&|_| None);
        let block = content.blocks[..content.blocks.partition_point(|block| block.span.start <= span.start)].last()?;
        let words = std::iter::once(block.name.to_string()).chain(block.labels.iter().map(|label| quote(&label.text)));
        (span.start < block.body.span().end).then(|| words.collect::<Vec<_>>().join(" "))
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1)).collect()
        })
    }
}

/// Every file that a run has read. Clones share one append-only list.
#[derive(Clone, Debug, Default)]
pub struct Sources(Arc<RwLock<Vec<Arc<SourceFile>>>>);

impl Sources {
    pub fn new() -> Sources {
        Sources::default()
    }

    pub fn add(&self, name: impl Into<Name>, text: impl Into<String>) -> Arc<SourceFile> {
        let mut files = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let id = FileId(files.len() as u32 + 1);
        let file = Arc::new(SourceFile::new(id, name.into(), text.into()));
        files.push(file.clone());
        file
    }

    pub fn get(&self, id: FileId) -> Option<Arc<SourceFile>> {
        let index = id.0.checked_sub(1)? as usize;
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(index).cloned()
    }

    /// The text that `span` covers.
    pub fn text(&self, span: Span) -> String {
        self.get(span.file).map(|file| file.slice(span).to_owned()).unwrap_or_default()
    }

    /// `main.tf:3`, for naming a second place in a message.
    pub fn locate(&self, span: Span) -> String {
        match self.get(span.file) {
            Some(file) => format!("{}:{}", file.name, file.position(span.start).line),
            None => "an unknown place".to_owned(),
        }
    }
}

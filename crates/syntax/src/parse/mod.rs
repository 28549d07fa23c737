//! The parsers.

use crate::{Body, Diagnostics, Expr, SourceFile, Span, Traversal};

/// Parses a whole file: as JSON if its name ends in `.json`. After errors, the body holds what could be read.
pub fn parse_file(_file: &SourceFile, _diagnostics: &mut Diagnostics) -> Body {
    todo!()
}

/// Parses text that is one expression in native syntax.
pub fn parse_expression(_file: &SourceFile) -> Result<Expr, Diagnostics> {
    todo!()
}

/// Parses text that is one template without quotes, as `templatefile` reads.
pub fn parse_template(_file: &SourceFile) -> Result<Expr, Diagnostics> {
    todo!()
}

/// Parses text that is one static reference.
pub fn parse_traversal(_file: &SourceFile) -> Result<Traversal, Diagnostics> {
    todo!()
}

/// Parses text that is one JSON value.
pub fn parse_json(_file: &SourceFile) -> Result<Expr, Diagnostics> {
    todo!()
}

pub(crate) fn embedded_expression(_text: &str, _span: Span) -> Expr {
    todo!()
}

pub(crate) fn enclosing_block(_file: &SourceFile, _span: Span) -> Option<String> {
    todo!()
}

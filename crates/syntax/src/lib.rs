//! Source files, spans, diagnostics, the HCL parsers and the formatter.
//!
//! Both syntaxes parse to one tree of [`Body`] and [`Expr`], which is immutable, cheap to clone, and never deeper than
//! [`MAX_DEPTH`], so code that walks it may recurse.

mod body;
mod diagnostic;
mod expr;
mod format;
mod lexer;
mod parse;
mod read;
mod shape;
mod source;
mod text;
mod traversal;
pub mod unicode;

pub use body::{Attribute, Block, Body, Content, Label};
pub use diagnostic::{Details, Diagnostic, Diagnostics, Note, Severity};
pub use expr::{BinaryOp, Call, Expr, ExprKind, For, JsonString, ObjectItem, UnaryOp};
pub use format::format;
pub use lexer::is_unfinished;
pub use parse::{parse_expression, parse_file, parse_json, parse_template, parse_traversal};
pub use read::read_bytes;
pub use shape::{Shape, just_attributes};
pub use source::{FileId, Position, SourceFile, Sources, Span};
pub use text::{did_you_mean, is_identifier, quote, suggest};
pub use traversal::{Step, StepKind, Traversal};

/// A name or other short text that is shared rather than copied.
pub type Name = std::sync::Arc<str>;

/// The deepest tree that the parsers build. Each block, bracket and operator in a chain is one level.
pub const MAX_DEPTH: usize = 500;

/// The largest source text that the parsers accept.
pub const MAX_FILE_BYTES: usize = 32 << 20;

/// The most tokens in one text. A tree takes far more memory than its text, so the size alone does not bound it.
pub const MAX_TOKENS: usize = 4_000_000;

//! Rewrites what versions before 0.12 needed: `"${x}"` as a whole value, quoted types, and bare labels.

use std::ops::Range;

use crate::lexer::{Kind, Lexer};
use crate::{Block, Body, Diagnostics, Expr, ExprKind, SourceFile, parse_file, quote};

type Edits = Vec<(Range<usize>, String)>;

pub(super) fn apply(text: &str, body: &Body) -> String {
    let mut edits = Edits::new();
    collect(text, body, None, &mut edits);
    edits.sort_by_key(|(range, _)| range.start);
    let mut out = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, replacement) in edits {
        out.extend([&text[copied..range.start], &replacement]);
        copied = range.end;
    }
    out + &text[copied..]
}

/// `parent` is the enclosing block's type if that is at the top level, empty deeper down, and absent for the file.
fn collect(text: &str, body: &Body, parent: Option<&str>, edits: &mut Edits) {
    let content = body.content(&|_| None);
    for attribute in &content.attributes {
        let (expr, written) = (&attribute.expr, &text[attribute.expr.span.range()]);
        let replacement = match (parent, &*attribute.name) {
            (Some("variable"), "type") => modern_type(written),
            _ => unwrapped(expr, written),
        };
        edits.extend(replacement.map(|replacement| (expr.span.range(), replacement)));
    }
    for block in &content.blocks {
        edits.extend(quoted_labels(block));
        collect(text, &block.body, Some(if parent.is_none() { &block.name } else { "" }), edits);
    }
}

fn quoted_labels(block: &Block) -> Option<(Range<usize>, String)> {
    let labels: Vec<String> = block.labels.iter().map(|label| quote(&label.text)).collect();
    Some((block.labels.first()?.span.to(block.span).range(), labels.join(" ")))
}

fn modern_type(written: &str) -> Option<String> {
    match written {
        "list" | "map" | "set" => Some(format!("{written}(any)")),
        "\"list\"" | "\"map\"" => Some(format!("{}(string)", written.trim_matches('"'))),
        "\"string\"" => Some("string".to_owned()),
        _ => None,
    }
}

fn unwrapped(expr: &Expr, written: &str) -> Option<String> {
    if !matches!(expr.kind, ExprKind::TemplateWrap(_)) {
        return None;
    }
    let inner = written.strip_circumfix("\"${", "}\"")?.trim_matches('~').trim_matches([' ', '\t', '\r', '\n']);
    let kinds: Vec<Kind> = Lexer::new(inner).tokens().map(|token| token.kind).collect();
    // These need the line ending that was just trimmed.
    if matches!(kinds.last(), Some(Kind::LineComment | Kind::CloseHeredoc)) {
        return None;
    }
    let spans_lines = kinds.iter().any(|kind| matches!(kind, Kind::Newline | Kind::LineComment));
    let is_bracketed = inner.starts_with('(') && inner.ends_with(')');
    let result = if spans_lines && !is_bracketed { format!("({inner})") } else { inner.to_owned() };
    // `(a) +⏎(b)` only looks bracketed, and would no longer parse.
    let mut problems = Diagnostics::new();
    parse_file(&SourceFile::detached(format!("x = {result}")), &mut problems);
    Some(if problems.is_empty() { result } else { format!("({result})") })
}

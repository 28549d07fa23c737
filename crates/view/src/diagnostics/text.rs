//! A diagnostic for people: headline, place, source, values and explanation.

use std::ops::Range;

use terrane_syntax::{Diagnostic, Sources};

use super::group::Group;
use super::{Snippet, describe};
use crate::text::{Style, Text, counted, printable, some_of, wrap};

const MOST_VARIANTS_LISTED: usize = 10;
const MOST_LINES: usize = 12;
/// Of a very long line, such as minified JSON, only this many bytes around the fault are shown.
const MOST_BYTES: usize = 400;

/// `wrap_at` is absent for logs, where a whole line is easier to search.
pub(crate) fn write_group(out: &mut Text, group: &Group<'_>, sources: &Sources, wrap_at: Option<usize>) {
    let problem = group.first;
    let (label, style, edge) = if problem.is_error() {
        ("Error: ", Style::BoldRed, Style::Red)
    } else {
        ("Warning: ", Style::BoldYellow, Style::Yellow)
    };
    let mut body = Text { buf: String::new(), ..*out };
    body.paint(style, label).paint(Style::Bold, printable(&problem.summary)).push("\n");
    write_place(&mut body, problem, sources);
    for prose in [&*printable(problem.detail.trim_end()), &repeats(group)] {
        if !prose.is_empty() {
            body.push("\n").push(&wrap_at.map_or_else(|| prose.to_owned(), |width| wrap(prose, width - 2))).push("\n");
        }
    }
    if !out.color {
        out.push("\n").push(&body.buf);
        return;
    }
    out.paint(edge, "╷").push("\n");
    for line in body.buf.lines() {
        out.paint(edge, "│").push(" ").push(line).push("\n");
    }
    out.paint(edge, "╵").push("\n");
}

fn write_place(out: &mut Text, problem: &Diagnostic, sources: &Sources) {
    let described = describe(problem, sources);
    if described.address.is_some() || described.range.is_some() || !problem.notes.is_empty() {
        out.push("\n");
    }
    if let Some(address) = described.address {
        out.put(format_args!("  with {}{}\n", printable(address), if described.range.is_some() { "," } else { "" }));
    }
    if let Some((range, snippet)) = described.range.zip(described.snippet) {
        out.put(format_args!("  on {} line {}", printable(&range.filename), range.start.line));
        if let Some(context) = &snippet.context {
            out.push(", in ").push(&printable(context));
        }
        out.push(":\n");
        write_source(out, &snippet);
    }
    if !problem.notes.is_empty() {
        out.push("    ").paint(Style::Grey, "├────────────────").push("\n");
    }
    for note in &problem.notes {
        out.push("    ").paint(Style::Grey, "│").push(" ").paint(Style::Bold, printable(&note.subject));
        out.push(" ").push(&printable(&note.statement)).push("\n");
    }
}

fn write_source(out: &mut Text, snippet: &Snippet<'_>) {
    let mut offset = 0;
    for (index, whole) in snippet.code.split('\n').enumerate() {
        if index == MOST_LINES {
            out.push("   …\n");
            break;
        }
        let line = whole.trim_end_matches('\r');
        let within = |at: usize| at.saturating_sub(offset).min(line.len());
        out.put(format_args!("{:4}: ", snippet.start_line + index));
        write_line(out, line, within(snippet.highlight_start_offset)..within(snippet.highlight_end_offset));
        offset += whole.len() + 1;
    }
}

fn write_line(out: &mut Text, line: &str, fault: Range<usize>) {
    let from =
        if line.len() > MOST_BYTES { line.floor_char_boundary(fault.start.saturating_sub(MOST_BYTES / 4)) } else { 0 };
    let to = line.floor_char_boundary(from + MOST_BYTES);
    let fault = fault.start..fault.end.min(to);
    out.push(if from > 0 { "…" } else { "" }).push(&printable(line[from..fault.start].trim_start_matches('\u{feff}')));
    if !fault.is_empty() {
        out.paint(Style::Underline, printable(&line[fault.clone()]));
    }
    out.push(&printable(&line[fault.end..to])).push(if to < line.len() { "…\n" } else { "\n" });
}

/// What stands for the rest of a group.
fn repeats(group: &Group<'_>) -> String {
    let Group { first, others, variants } = group;
    if others.is_empty() {
        return String::new();
    }
    let kind = if first.is_error() { "error" } else { "warning" };
    let mut text = if others.iter().any(|other| other.span != first.span) {
        format!("(and {} elsewhere)", counted(others.len(), &format!("more similar {kind}")))
    } else {
        let addresses = others.iter().filter(|other| other.address != first.address);
        let addresses: Vec<_> = addresses.filter_map(|other| other.address.as_deref()).collect();
        let also = if addresses.is_empty() { String::new() } else { format!(", also with {}", some_of(&addresses, 3)) };
        format!("(This {kind} occurred {} times{also}.)", others.len() + 1)
    };
    for variant in variants.iter().take(MOST_VARIANTS_LISTED) {
        let about = variant.address.as_ref().map(|address| format!("{address}: ")).unwrap_or_default();
        let words = if variant.summary == first.summary { variant.detail.clone() } else { variant.to_string() };
        text += &format!("\n  {about}{}", words.split_whitespace().collect::<Vec<_>>().join(" "));
    }
    if variants.len() > MOST_VARIANTS_LISTED {
        text +=
            &format!("\n  and {} (-json lists all)", counted(variants.len() - MOST_VARIANTS_LISTED, "more wording"));
    }
    printable(&text).into_owned()
}

/// Warnings as headlines alone.
pub(crate) fn write_compact(out: &mut Text, groups: &[Group<'_>], sources: &Sources) {
    out.push("\n").paint(Style::BoldYellow, "Warnings:").push("\n\n");
    for group in groups {
        out.push("- ").push(&printable(&group.first.summary)).push("\n");
        if let Some(range) = describe(group.first, sources).range {
            out.put(format_args!("  on {} line {}", printable(&range.filename), range.start.line));
            if !group.others.is_empty() {
                out.put(format_args!(" (and {} more)", group.others.len()));
            }
            out.push("\n");
        }
    }
    out.push("\nRun without -compact-warnings for the full text.\n");
}

use std::fmt::Write;

use super::types::write_type;
use crate::{Data, Error, Result, Type, Value, convert};

/// Compact JSON, with `{"value":..,"type":..}` where `ty` is dynamic. Converts to `ty` if need be. Marks and unknowns
/// are errors.
pub fn encode(value: &Value, ty: &Type) -> Result<String> {
    Error::refuse_marks(value)?;
    to_text(&convert(value, ty)?, Some(ty))
}

/// Compact JSON with no type information, as `jsonencode` writes it. Marks and unknowns are errors.
pub fn encode_plain(value: &Value) -> Result<String> {
    Error::refuse_marks(value)?;
    to_text(value, None)
}

fn to_text(value: &Value, ty: Option<&Type>) -> Result<String> {
    let mut out = String::with_capacity(value.weight().min(1 << 16) * 24);
    write_value(&mut out, value, ty)?;
    Ok(out)
}

fn write_value(out: &mut String, value: &Value, ty: Option<&Type>) -> Result<()> {
    if ty.is_some_and(Type::is_dynamic) && !value.ty().is_dynamic() {
        out.push_str("{\"value\":");
        write_value(out, value, None)?;
        out.push_str(",\"type\":");
        write_type(out, value.ty());
        out.push('}');
        return Ok(());
    }
    match value.data() {
        Data::Unknown(..) => return Err(Error::new("an unknown value cannot be written as JSON")),
        Data::Number(number) if number.is_infinite() => return Err(Error::new("infinity cannot be written as JSON")),
        Data::Null(_) => out.push_str("null"),
        Data::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
        Data::Number(number) => number.with_text(|text| out.push_str(text)),
        Data::String(text) => write_string(out, text),
        _ => write_children(out, value, ty)?,
    }
    Ok(())
}

fn write_children(out: &mut String, value: &Value, ty: Option<&Type>) -> Result<()> {
    let entries = value.entries();
    out.push(if entries.is_some() { '{' } else { '[' });
    for (position, child) in value.children().enumerate() {
        if position > 0 {
            out.push(',');
        }
        if let Some(entries) = entries {
            write_string(out, &entries[position].0);
            out.push(':');
        }
        write_value(out, child, ty.map(|ty| ty.child(position))).map_err(|it| it.within(value.step_to(position)))?;
    }
    out.push(if entries.is_some() { '}' } else { ']' });
    Ok(())
}

/// Appends a JSON string with Go's escapes, which include those that make it safe inside HTML.
pub fn write_string(out: &mut String, text: &str) {
    // 0xe2 starts the line and paragraph separators.
    let may_need_escape = |byte| matches!(byte, ..b' ' | b'"' | b'\\' | b'<' | b'>' | b'&' | 0xe2);
    out.push('"');
    let mut rest = text;
    while let Some(start) = rest.bytes().position(may_need_escape) {
        out.push_str(&rest[..start]);
        let mut chars = rest[start..].chars();
        match chars.next().unwrap_or_default() {
            c @ ('"' | '\\' | '\n' | '\r' | '\t') => out.extend(c.escape_default()),
            '\x08' => out.push_str("\\b"),
            '\x0c' => out.push_str("\\f"),
            c @ (..='\x7f' | '\u{2028}' | '\u{2029}') => _ = write!(out, "\\u{:04x}", u32::from(c)),
            c => out.push(c),
        }
        rest = chars.as_str();
    }
    out.push_str(rest);
    out.push('"');
}

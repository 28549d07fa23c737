//! The functions of the built-in provider. Their arguments are unmarked and wholly known.

use terrane_syntax::{Diagnostics, SourceFile, is_identifier, parse_file};
use terrane_value::{Value, literal};

use super::check_written_size;

/// The value as an expression.
pub fn encode_expr(value: &Value) -> Result<String, String> {
    check_written_size(value).map_err(|error| error.message)?;
    Ok(literal::expression(value))
}

/// An object's attributes as the text of a `.tfvars` file.
pub fn encode_tfvars(value: &Value) -> Result<String, String> {
    let entries = value.entries().ok_or("an object is required, with an attribute for each variable")?;
    if let Some((name, _)) = entries.iter().find(|(name, _)| !is_identifier(name)) {
        return Err(format!("{name:?} is not a valid name for a variable"));
    }
    check_written_size(value).map_err(|error| error.message)?;
    Ok(literal::arguments(entries))
}

/// The text of a `.tfvars` file as an object.
pub fn decode_tfvars(text: &str) -> Result<Value, String> {
    let file = SourceFile::detached(text);
    let mut diagnostics = Diagnostics::new();
    let body = parse_file(&file, &mut diagnostics);
    let content = body.content(&|_| None);
    let values = content.attributes.iter().filter_map(|attribute| {
        Some((attribute.name.clone(), diagnostics.ok(crate::evaluate_constant(&attribute.expr))?))
    });
    let object = Value::object(values);
    if let Some(error) = diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
        let line = error.span.map_or(1, |span| file.position(span.start).line);
        return Err(format!("invalid tfvars on line {line}: {}: {}", error.summary, error.detail));
    }
    if content.blocks.is_empty() { Ok(object) } else { Err("tfvars may hold only arguments, not blocks".into()) }
}

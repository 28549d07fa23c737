mod codecs;
mod conversion;
mod marks;
mod numbers;
mod properties;
mod schemas;
mod sets;

use terrane_value::{Type, Value, convert, json};

/// A type from its JSON, with `'` for quotes. A primitive needs none.
fn ty(text: &str) -> Type {
    let text = if text.starts_with('[') { text.replace('\'', "\"") } else { format!("\"{text}\"") };
    json::decode_type(&text).unwrap()
}

/// A value from JSON, with `'` for quotes. The string `?` is an unknown of no type, and one that starts with `!` is
/// sensitive.
fn value(text: &str) -> Value {
    json::decode_plain(&text.replace('\'', "\"")).unwrap().transform(|_, value| match value.as_str() {
        Some("?") => Value::DYNAMIC,
        Some(text) if text.starts_with('!') => value.sensitive(),
        _ => value,
    })
}

fn typed(text: &str, type_text: &str) -> Value {
    convert(&value(text), &ty(type_text)).unwrap()
}

fn show(result: terrane_value::Result<Value>) -> String {
    result.map_or_else(|error| format!("error {error}"), |value| format!("{value:?}")).replace('"', "'")
}

//! What a YAML scalar means. The peers mix the rules of YAML 1.1 (`yes` and `off` are bools) and 1.2 (`0o17`).

use terrane_value::{Number, NumberError, Type, Value, convert};

use crate::functions::encoding::from_base64;
use crate::functions::time::timestamp::{Syntax, Timestamp};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    Quoted,
    Block,
}

/// `tag` is the name of a standard tag, such as `int`.
pub(super) fn resolve(text: &str, tag: Option<&str>, style: Style) -> Result<Value, String> {
    let value = interpret(text, tag, style == Style::Quoted)?;
    if style != Style::Block || tag.is_some() {
        return Ok(value);
    }
    // The peers read a block as if it were plain and then make it a string, so an empty one is null and `yes` "true".
    convert(&value, &Type::String).map_err(|error| error.message)
}

fn interpret(text: &str, tag: Option<&str>, is_quoted: bool) -> Result<Value, String> {
    let invalid = |tag| format!("{text:?} is not a valid !!{tag}");
    let may_be_special = text.is_empty() || text.starts_with(|c| "+-.0123456789yYnNtTfFoO~".contains(c));
    match tag {
        Some("str") => return Ok(text.into()),
        Some("binary") => return from_base64(text).map(|_| text.into()).map_err(|_| invalid("binary")),
        None | Some("bool" | "int" | "float" | "null" | "timestamp") => {}
        Some(other) => return Err(format!("the tag {other} is not supported")),
    }
    // In the peers, how a scalar looks takes precedence over its tag.
    if may_be_special {
        if is_quoted {
            return Ok(text.into());
        }
        if let Some(value) = keyword(text) {
            return Ok(value);
        }
        if let Some(time) = matches!(tag, None | Some("timestamp")).then(|| timestamp(text)).flatten() {
            return Ok(time);
        }
        match number(text) {
            Err(NumberError::Syntax) => {}
            result => return result.map(Value::from).map_err(|error| error.to_string()),
        }
    }
    match tag {
        None if matches!(text, ".nan" | ".NaN" | ".NAN") => Err("the language has no value for NaN".into()),
        None => Ok(text.into()),
        Some("null") => Ok(Value::NULL),
        Some(tag @ ("int" | "float")) => {
            tagged_number(&text.replace('_', "")).map(Value::from).ok_or_else(|| invalid(tag))
        }
        Some(tag) => Err(invalid(tag)),
    }
}

fn keyword(text: &str) -> Option<Value> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some(Value::TRUE),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Some(Value::FALSE),
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::NULL),
        _ if matches!(text.trim_prefix(['+', '-']), ".inf" | ".Inf" | ".INF") => {
            Number::from_f64(if text.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY }).map(Value::from)
        }
        _ => None,
    }
}

fn timestamp(text: &str) -> Option<Value> {
    (text.as_bytes().get(4) == Some(&b'-')).then(|| Some(Timestamp::parse(text, Syntax::Yaml)?.to_string().into()))?
}

fn number(text: &str) -> Result<Number, NumberError> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        _ if text.chars().all(|c| c.is_ascii_digit() || "+-.eE".contains(c)) => return Number::parse(text),
        _ => return Err(NumberError::Syntax),
    };
    if digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix)) {
        return Err(NumberError::Syntax);
    }
    u64::from_str_radix(digits, radix).map(Number::from).map_err(|_| NumberError::Range)
}

/// A tag also allows binary, and a sign before any base.
fn tagged_number(text: &str) -> Option<Number> {
    Number::parse(text).ok().or_else(|| {
        let unsigned = text.trim_prefix(['+', '-']).to_ascii_lowercase();
        let size = match unsigned.strip_prefix("0b") {
            Some(digits) => u64::from_str_radix(digits, 2).ok()?.into(),
            None => number(&unsigned).ok()?,
        };
        Some(if text.starts_with('-') { size.neg() } else { size })
    })
}

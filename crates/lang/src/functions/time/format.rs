//! The format strings of `formatdate`.

use super::timestamp::Timestamp;
use crate::functions::{FunctionError, Result};

pub(super) fn format(format: &str, time: Timestamp) -> Result<String> {
    let (mut rest, mut out) = (format, String::new());
    let mut is_quoted = false;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if rest.starts_with("''") {
            out.push('\'');
            length = 2;
        } else if first == '\'' {
            is_quoted = !is_quoted;
        } else if is_quoted || !first.is_ascii_alphabetic() {
            out.push(first);
        } else {
            length = rest.len() - rest.trim_start_matches(first).len();
            out += &field(&rest[..length], time)?;
        }
        rest = &rest[length..];
    }
    // The peers let a doubled quote at the very end close the text too.
    if is_quoted && !format.trim_start_matches('\'').ends_with("''") {
        return Err(FunctionError::argument(0, "a quote in the format is never closed"));
    }
    Ok(out)
}

fn field(letters: &str, time: Timestamp) -> Result<String> {
    let specifier = match letters {
        "YYYY" => "%Y",
        "YY" => "%y",
        "MMMM" => "%B",
        "MMM" => "%b",
        "MM" => "%m",
        "M" => "%-m",
        "DD" => "%d",
        "D" => "%-d",
        "EEEE" => "%A",
        "EEE" => "%a",
        "hh" => "%H",
        "h" => "%-H",
        "HH" => "%I",
        "H" => "%-I",
        "AA" => "%p",
        "aa" => "%P",
        "mm" => "%M",
        "m" => "%-M",
        "ss" => "%S",
        "s" => "%-S",
        "ZZZZZ" => return Ok(time.zone(":", None)),
        "ZZZZ" => return Ok(time.zone("", None)),
        "ZZZ" => return Ok(time.zone("", Some("UTC"))),
        "Z" => return Ok(time.zone(":", Some("Z"))),
        _ => {
            let message = format!("{letters:?} is not a date field; put literal letters between single quotes");
            return Err(FunctionError::argument(0, message));
        }
    };
    Ok(time.local.format(specifier).to_string())
}

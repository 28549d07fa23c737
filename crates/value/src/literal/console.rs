//! The notation of `console` and `output`, which shows each value's exact type.

use rustc_hash::FxHashSet;

use crate::text::write_quoted;
use crate::{Data, Type, Value};

/// The value as `console` and `output` print it: `tolist([..])`, heredocs, `(sensitive value)`.
pub fn console(value: &Value) -> String {
    let mut out = String::new();
    write_value(&mut out, value, 0);
    out
}

fn write_value(out: &mut String, value: &Value, indent: usize) {
    let (open, close) = match value.data() {
        Data::Unknown(..) => return out.push_str("(known after apply)"),
        _ if value.is_sensitive() => return out.push_str("(sensitive value)"),
        _ if value.is_ephemeral() => return out.push_str("(ephemeral value)"),
        Data::Null(ty) => return out.push_str(&null(ty)),
        Data::Bool(value) => return out.push_str(&value.to_string()),
        Data::Number(number) => return number.with_text(|text| out.push_str(text)),
        Data::String(text) => return write_string(out, text, indent),
        Data::List(_) => ("tolist([", "])"),
        Data::Set(_) => ("toset([", "])"),
        Data::Tuple(_) => ("[", "]"),
        Data::Map(_) => ("tomap({", "})"),
        Data::Object(_) => ("{", "}"),
    };
    out.push_str(open);
    for item in value.items().unwrap_or_default() {
        new_line(out, indent + 2);
        write_value(out, item, indent + 2);
        out.push(',');
    }
    for (key, child) in value.entries().unwrap_or_default() {
        new_line(out, indent + 2);
        write_string(out, key, indent + 2);
        out.push_str(" = ");
        write_value(out, child, indent + 2);
    }
    if value.count() != Some(0) {
        new_line(out, indent);
    }
    out.push_str(close);
}

fn new_line(out: &mut String, indent: usize) {
    out.push('\n');
    out.extend(std::iter::repeat_n(' ', indent));
}

fn null(ty: &Type) -> String {
    match ty {
        Type::Dynamic => "null".into(),
        Type::Bool | Type::Number | Type::String => format!("to{ty}(null)"),
        Type::List(element) => format!("tolist(null) /* of {element} */"),
        Type::Set(element) => format!("toset(null) /* of {element} */"),
        Type::Map(element) => format!("tomap(null) /* of {element} */"),
        Type::Tuple(_) | Type::Object(_) => format!("null /* {ty} */"),
    }
}

fn write_string(out: &mut String, text: &str, indent: usize) {
    if !text.contains('\n') {
        return write_quoted(out, text);
    }
    let taken: FxHashSet<_> = text.split('\n').map(str::trim).filter(|line| line.starts_with("EOT")).collect();
    let mut marker = String::from("EOT");
    while taken.contains(&*marker) {
        marker.push('_');
    }
    out.push_str(if indent > 0 { "<<-" } else { "<<" });
    out.push_str(&marker);
    for line in text.split('\n').chain([&*marker]) {
        new_line(out, indent);
        out.push_str(line);
    }
}

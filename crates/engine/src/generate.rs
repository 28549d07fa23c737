//! Writes a resource block for an imported object, for `plan -generate-config-out`.

use terrane_config::address::InstanceAddr;
use terrane_syntax::{Sources, quote};
use terrane_value::schema::{Attribute, Block, NestedBlock, Nesting};
use terrane_value::{Value, json, literal};

/// `value` has its sensitive marks. What they cover is written as null.
pub(crate) fn resource(addr: &InstanceAddr, provider: Option<&str>, schema: &Block, value: &Value) -> String {
    let mut text = format!("resource {} {} {{\n", quote(&addr.resource.type_name), quote(&addr.resource.name));
    if let Some(provider) = provider {
        text += &format!("provider = {provider}\n");
    }
    // The legacy SDK declares `id` as optional, and refuses it.
    body(&mut text, schema, value, &|name, attribute| name != "id" || !attribute.computed);
    text.push('}');
    let formatted = terrane_syntax::format("generated.tf", text.as_bytes(), &Sources::new());
    formatted.map_or(text, |bytes| String::from_utf8_lossy(&bytes).trim_end().to_string())
}

fn body(text: &mut String, schema: &Block, value: &Value, is_wanted: &dyn Fn(&str, &Attribute) -> bool) {
    let part = |name: &str| value.get(name).map_or(Value::NULL, |part| part.clone().with_marks(value.marks()));
    for (name, attribute) in &schema.attributes {
        if (attribute.required || attribute.optional) && is_wanted(name, attribute) {
            *text += &format!("{name} = ");
            argument(text, attribute, &part(name));
            text.push('\n');
        }
    }
    for (name, nested) in &schema.blocks {
        for (label, member) in members(nested, &part(name)) {
            *text += &format!("{name} {}{{\n", label.map(|label| quote(label) + " ").unwrap_or_default());
            body(text, &nested.block, &member, &|_, _| true);
            *text += "}\n";
        }
    }
}

fn argument(text: &mut String, attribute: &Attribute, value: &Value) {
    match attribute.nested.as_deref() {
        _ if value.is_marked() || (attribute.nested.is_none() && value.contains_marks()) => *text += "null # sensitive",
        Some(nested) if !value.is_null() => {
            let (open, close) = match nested.nesting {
                Nesting::Single | Nesting::Group => ("", ""),
                Nesting::List | Nesting::Set => ("[\n", "]"),
                Nesting::Map => ("{\n", "}"),
            };
            *text += open;
            for (label, member) in members(nested, value) {
                *text += &format!("{}{{\n", label.map(|label| quote(label) + " = ").unwrap_or_default());
                body(text, &nested.block, &member, &|_, _| true);
                *text += if close == "]" {
                    "},\n"
                } else if close.is_empty() {
                    "}"
                } else {
                    "}\n"
                };
            }
            *text += close;
        }
        _ => match value.as_str() {
            // The legacy SDK stores an unset argument as the empty string, and may refuse that as an argument.
            Some("") if attribute.optional => *text += "null",
            Some(document)
                if document.starts_with(['{', '['])
                    && let Ok(decoded) = json::decode_plain(document) =>
            {
                *text += &format!("jsonencode({})", literal::expression(&decoded));
            }
            _ => *text += &literal::expression(value),
        },
    }
}

/// The objects of a nested block or attribute, each with its key if it is in a map.
fn members<'v>(nested: &NestedBlock, value: &'v Value) -> Vec<(Option<&'v str>, Value)> {
    let marked = |member: &Value| member.clone().with_marks(value.marks());
    match nested.nesting {
        _ if value.is_null() => Vec::new(),
        Nesting::Single | Nesting::Group => vec![(None, value.clone())],
        Nesting::List | Nesting::Set => value.children().map(|member| (None, marked(member))).collect(),
        Nesting::Map => {
            value.entries().unwrap_or_default().iter().map(|(key, member)| (Some(&**key), marked(member))).collect()
        }
    }
}

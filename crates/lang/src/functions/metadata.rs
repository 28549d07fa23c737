//! The signatures of the built-in functions, as editors read them.

use serde_json::{Map, Value as Json, json};
use terrane_value::Type;

use super::{Function, Param};

/// What `metadata functions -json` prints.
pub fn metadata_json() -> String {
    let named = super::all().into_iter().flat_map(|function| {
        ["", "core::"].map(|namespace| (format!("{namespace}{}", function.name), signature(function)))
    });
    json!({ "format_version": "1.0", "function_signatures": named.collect::<Map<_, _>>() }).to_string()
}

fn signature(function: &Function) -> Json {
    let signature = &function.signature;
    let mut json = json!({ "description": function.description, "return_type": type_json(&signature.returns) });
    if !signature.params.is_empty() {
        json["parameters"] = signature.params.iter().map(parameter).collect();
    }
    if let Some(variadic) = &signature.variadic {
        json["variadic_parameter"] = parameter(variadic);
    }
    json
}

fn parameter(param: &Param) -> Json {
    let mut json = json!({ "name": param.name, "type": type_json(&param.ty) });
    if param.allow_null {
        json["is_nullable"] = true.into();
    }
    json
}

fn type_json(ty: &Type) -> Json {
    terrane_value::json::encode_type(ty).parse().expect("a type encodes as valid JSON")
}

//! The functions under `provider::terraform::`.

use std::collections::BTreeMap;

use terrane_lang::functions::{decode_tfvars, encode_expr, encode_tfvars};
use terrane_provider::{Function, FunctionError, Parameter};
use terrane_value::{Type, Value};

pub fn signatures() -> BTreeMap<String, Function> {
    let function = |name: &str, parameter: &str, ty: Type, returns, summary: &str| {
        let (allows_null, description) = (ty.is_dynamic(), String::new());
        let parameters =
            vec![Parameter { name: parameter.into(), ty, allows_null, allows_unknown: false, description }];
        let (description, deprecation) = Default::default();
        (
            name.to_owned(),
            Function { parameters, variadic: None, returns, summary: summary.into(), description, deprecation },
        )
    };
    BTreeMap::from([
        function("decode_tfvars", "src", Type::String, Type::Dynamic, "Reads the text of a .tfvars file as an object."),
        function("encode_expr", "value", Type::Dynamic, Type::String, "Writes a value as an expression."),
        function(
            "encode_tfvars",
            "value",
            Type::Dynamic,
            Type::String,
            "Writes an object as the text of a .tfvars file.",
        ),
    ])
}

pub fn call(name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
    let result = match (name, arguments) {
        (_, [value]) if !value.is_wholly_known() => {
            Ok(Value::unknown(if name == "decode_tfvars" { Type::Dynamic } else { Type::String }))
        }
        ("decode_tfvars", [text]) => decode_tfvars(text.as_str().unwrap_or_default()),
        ("encode_expr", [value]) => encode_expr(value).map(Value::from),
        ("encode_tfvars", [value]) => encode_tfvars(value).map(Value::from),
        _ => {
            return Err(FunctionError {
                message: format!("there is no function {name:?} of one argument"),
                argument: None,
            });
        }
    };
    result.map_err(|message| FunctionError { message, argument: Some(0) })
}

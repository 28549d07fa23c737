//! `yamlencode` and `yamldecode`.

mod cursor;
mod decode;
mod encode;
mod scalar;
mod strings;

use terrane_value::{Type, Value};

use super::encoding::check_written_size;
use super::{Call, Function, Param, Result};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "yamlencode",
            "Writes a value as YAML in block style.",
            [Param::any("value").null().dynamic()],
            Type::String,
            yaml_encode,
        )
        .nullable(),
        Function::new("yamldecode", "Reads one YAML document.", [Param::string("src")], Type::Dynamic, |call| {
            decode::document(call.str(0))
        })
        .nullable(),
    ]
}

fn yaml_encode(call: &Call) -> Result<Value> {
    if !call.args[0].is_wholly_known() {
        return Ok(call.unknown());
    }
    check_written_size(&call.args[0])?;
    Ok(encode::document(&call.args[0])?.into())
}

use crate::{Result, Type, Value};
/// Compact JSON, with `{"value":..,"type":..}` where `ty` is dynamic. Marks and unknowns are errors.
pub fn encode(_value: &Value, _ty: &Type) -> Result<String> {
    todo!()
}
/// Compact JSON with no type information, as `jsonencode` writes it. Marks and unknowns are errors.
pub fn encode_plain(_value: &Value) -> Result<String> {
    todo!()
}
/// Missing attributes become null; unexpected ones are errors.
pub fn decode(_json: &str, _ty: &Type) -> Result<Value> {
    todo!()
}
/// As [`decode`], but drops attributes that the type lacks.
pub fn decode_lenient(_json: &str, _ty: &Type) -> Result<Value> {
    todo!()
}
/// Arrays become tuples and objects objects, as in `jsondecode`.
pub fn decode_plain(_json: &str) -> Result<Value> {
    todo!()
}
pub fn encode_type(_ty: &Type) -> String {
    todo!()
}
pub fn decode_type(_json: &str) -> Result<Type> {
    todo!()
}
/// Appends a JSON string with Go's escapes.
pub fn write_string(_out: &mut String, _text: &str) {
    todo!()
}

use crate::{Result, Type, Value};
/// Converts to `ty` if need be. A marked value is an error.
pub fn encode(_value: &Value, _ty: &Type) -> Result<Vec<u8>> {
    todo!()
}
pub fn decode(_bytes: &[u8], _ty: &Type) -> Result<Value> {
    todo!()
}

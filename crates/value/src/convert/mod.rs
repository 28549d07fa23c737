use crate::{Result, Type, Value};
/// Converts as the language does, including conversions that can fail, such as string to number. Keeps marks.
pub fn convert(_value: &Value, _to: &Type) -> Result<Value> {
    todo!()
}
/// Makes only the conversions that succeed for every value of the type.
pub fn convert_safe(_value: &Value, _to: &Type) -> Result<Value> {
    todo!()
}
/// Whether [`convert`] can succeed for some value of the type `from`.
pub fn can_convert(_from: &Type, _to: &Type) -> bool {
    todo!()
}
/// The type that all of `types` convert to, as a conditional or `tolist` finds it (cty's `UnifyUnsafe`).
pub fn unify(_types: &[Type]) -> Option<Type> {
    todo!()
}
/// As [`unify`], with only the conversions that cannot fail.
pub fn unify_safe(_types: &[Type]) -> Option<Type> {
    todo!()
}

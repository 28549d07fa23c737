use crate::Value;
/// The value as `console` and `output` print it: `tolist([..])`, heredocs, `(sensitive value)`.
pub fn console(_value: &Value) -> String {
    todo!()
}
/// The value as formatted HCL source, as `encode_expr` writes it. Looks through marks.
pub fn expression(_value: &Value) -> String {
    todo!()
}

use crate::{Marks, Value};
pub(crate) fn arrange(_items: &mut Vec<Value>) -> Marks {
    todo!()
}
pub(crate) fn position(_items: &[Value], _element: &Value) -> Option<usize> {
    todo!()
}
impl Value {
    /// Whether a set has the member: a bool that may be unknown, with the marks of both. O(log n).
    pub fn has_element(&self, _element: &Value) -> Value {
        todo!()
    }
}

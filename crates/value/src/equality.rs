use crate::Value;
impl Value {
    /// The language's `==`: a bool that may be unknown, with the marks found anywhere in either side.
    pub fn equals(&self, _other: &Value) -> Value {
        todo!()
    }
    /// The language's `==`, ignoring marks; `None` if it is not known yet.
    pub fn known_equal(&self, _other: &Value) -> Option<bool> {
        todo!()
    }
}

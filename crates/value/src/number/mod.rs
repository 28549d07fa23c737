use dashu_int::IBig;
use std::cmp::Ordering;
/// A binary float of up to 512 bits. `Display` is the peers' conversion to a string.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number(i64);
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("a number is required")]
    Syntax,
    #[error("the number is too large or too small")]
    Range,
    #[error("the result is not a number")]
    Undefined,
}
impl Number {
    /// Decimal text, at 512 bits.
    pub fn parse(_text: &str) -> Result<Number, NumberError> {
        todo!()
    }
    /// At 53 bits. `None` for NaN.
    pub fn from_f64(_value: f64) -> Option<Number> {
        todo!()
    }
    pub fn from_integer(_value: IBig) -> Number {
        todo!()
    }
    /// `None` unless whole and in range.
    pub fn to_i64(&self) -> Option<i64> {
        Some(self.0)
    }
    pub fn to_u64(&self) -> Option<u64> {
        todo!()
    }
    pub fn to_usize(&self) -> Option<usize> {
        todo!()
    }
    /// `None` unless whole.
    pub fn to_integer(&self) -> Option<IBig> {
        todo!()
    }
    pub fn to_f64(&self) -> f64 {
        todo!()
    }
    pub fn is_integer(&self) -> bool {
        todo!()
    }
    pub fn is_infinite(&self) -> bool {
        todo!()
    }
    pub fn is_zero(&self) -> bool {
        todo!()
    }
    /// -1, 0 or 1.
    pub fn signum(&self) -> i64 {
        todo!()
    }
    /// Exact, whereas `==` holds for fractions that print the same.
    pub fn compare(&self, _other: &Number) -> Ordering {
        todo!()
    }
    pub fn add(&self, _other: &Number) -> Result<Number, NumberError> {
        todo!()
    }
    pub fn sub(&self, _other: &Number) -> Result<Number, NumberError> {
        todo!()
    }
    pub fn mul(&self, _other: &Number) -> Result<Number, NumberError> {
        todo!()
    }
    /// Division by zero gives an infinity, and 0/0 an error.
    pub fn div(&self, _other: &Number) -> Result<Number, NumberError> {
        todo!()
    }
    /// The `%` operator.
    pub fn rem(&self, _other: &Number) -> Result<Number, NumberError> {
        todo!()
    }
    pub fn neg(&self) -> Number {
        todo!()
    }
    pub fn abs(&self) -> Number {
        todo!()
    }
    pub fn floor(&self) -> Number {
        todo!()
    }
    pub fn ceil(&self) -> Number {
        todo!()
    }
    /// As Go's `big.Float.Text`: `verb` is one of `eEfgG`, and no precision means the shortest exact form.
    pub fn format(&self, _verb: char, _precision: Option<usize>) -> String {
        todo!()
    }
}
impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}", self.0)
    }
}
impl From<i32> for Number {
    fn from(value: i32) -> Number {
        Number(value.into())
    }
}
impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number(value)
    }
}
impl From<u64> for Number {
    fn from(value: u64) -> Number {
        Number(value as i64)
    }
}
impl From<usize> for Number {
    fn from(value: usize) -> Number {
        Number(value as i64)
    }
}

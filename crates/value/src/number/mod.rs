//! Numbers as the peers have them: binary floats that carry their own precision.
//!
//! Text parses at 512 bits, counts and a provider's integers have 64, and doubles 53. An operation rounds to the larger
//! precision of its operands, so `length(a) / length(b)` prints fewer digits than `1 / 3`.

mod decimal;
mod float;

use core::fmt::NumBuffer;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use dashu_int::IBig;
use dashu_int::ops::BitTest;

use float::Float;

const TEXT_PRECISION: u32 = 512;
const INTEGER_PRECISION: u32 = 64;
const DOUBLE_PRECISION: u32 = 53;

/// `Display` is the language's conversion to a string, and `==` its equality.
#[derive(Clone)]
pub struct Number(Repr);

#[derive(Clone)]
enum Repr {
    /// Below `2^precision` in size, so all its digits are significant. Never negative zero.
    Small {
        value: i64,
        precision: u32,
    },
    Big(Arc<Big>),
}

struct Big {
    float: Float,
    text: OnceLock<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("a number is required")]
    Syntax,
    #[error("the number is too large or too close to zero; the limits are about 1e39456 and 1e-39456")]
    Range,
    #[error("the result is not a number")]
    Undefined,
}

type Result<T> = std::result::Result<T, NumberError>;

impl Big {
    fn text(&self) -> &str {
        self.text.get_or_init(|| decimal::format(&self.float, 'f', None))
    }
}

// The arithmetic can fail, so it can't be the operator traits.
#[allow(clippy::should_implement_trait)]
impl Number {
    fn small(value: i64, precision: u32) -> Option<Number> {
        (precision >= 64 || value.unsigned_abs() >> precision == 0).then_some(Number(Repr::Small { value, precision }))
    }

    fn new(float: Float) -> Number {
        let small = float.to_i64().filter(|value| *value != 0 || !float.negative);
        small
            .and_then(|value| Number::small(value, float.precision))
            .unwrap_or_else(|| Number(Repr::Big(Arc::new(Big { float, text: OnceLock::new() }))))
    }

    fn checked(float: Float) -> Result<Number> {
        if float.is_in_range() { Ok(Number::new(float)) } else { Err(NumberError::Range) }
    }

    fn float(&self) -> Float {
        match &self.0 {
            Repr::Small { value, precision } => Float::new(*value < 0, value.unsigned_abs().into(), 0, *precision),
            Repr::Big(big) => big.float.clone(),
        }
    }

    fn big(&self) -> Option<&Float> {
        if let Repr::Big(big) = &self.0 { Some(&big.float) } else { None }
    }

    fn precision(&self) -> u32 {
        match &self.0 {
            Repr::Small { precision, .. } => *precision,
            Repr::Big(big) => big.float.precision,
        }
    }

    /// About how many digits of its text are due to a very large or very small size.
    pub(crate) fn extra_digits(&self) -> usize {
        self.big().map_or(0, |float| float.scale().unsigned_abs() as usize * 3 / 10)
    }

    /// An integer written in source, which has the precision of text.
    pub const fn literal(value: i64) -> Number {
        Number(Repr::Small { value, precision: TEXT_PRECISION })
    }

    /// Decimal text, at 512 bits.
    pub fn parse(text: &str) -> Result<Number> {
        match text.parse::<i64>() {
            Ok(value) if value != 0 || !text.starts_with('-') => Ok(Number::literal(value)),
            _ => Number::checked(decimal::parse(text, TEXT_PRECISION)?),
        }
    }

    /// At 53 bits. `None` for NaN.
    pub fn from_f64(value: f64) -> Option<Number> {
        (!value.is_nan()).then(|| Number::new(Float::from_f64(value, DOUBLE_PRECISION)))
    }

    /// Exact, whatever its size.
    pub fn from_integer(value: IBig) -> Number {
        let (sign, magnitude) = value.into_parts();
        let precision = u32::try_from(magnitude.bit_len()).unwrap_or(u32::MAX).max(INTEGER_PRECISION);
        Number::new(Float::new(sign == dashu_int::Sign::Negative, magnitude, 0, precision))
    }

    /// `None` unless whole and in range.
    pub fn to_i64(&self) -> Option<i64> {
        match &self.0 {
            Repr::Small { value, .. } => Some(*value),
            Repr::Big(big) => big.float.to_i64(),
        }
    }

    pub fn to_usize(&self) -> Option<usize> {
        self.to_i64()?.try_into().ok()
    }

    /// `None` unless whole.
    pub fn to_integer(&self) -> Option<IBig> {
        self.is_integer().then(|| self.float().to_signed(0))
    }

    /// The nearest double.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Repr::Small { value, .. } => *value as f64,
            Repr::Big(big) => big.float.to_f64(),
        }
    }

    pub fn is_integer(&self) -> bool {
        self.big().is_none_or(Float::is_integer)
    }

    pub fn is_infinite(&self) -> bool {
        self.big().is_some_and(|float| float.infinite)
    }

    pub fn is_zero(&self) -> bool {
        self.signum() == 0
    }

    /// True for negative zero too.
    pub fn is_sign_negative(&self) -> bool {
        self.big().map_or(self.signum() < 0, |float| float.negative)
    }

    /// -1, 0 or 1.
    pub fn signum(&self) -> i64 {
        match &self.0 {
            Repr::Small { value, .. } => value.signum(),
            Repr::Big(big) => big.float.signum(),
        }
    }

    /// Exact, whereas `==` also holds for fractions of different precision that print the same.
    pub fn compare(&self, other: &Number) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Small { value: a, .. }, Repr::Small { value: b, .. }) => a.cmp(b),
            _ => self.float().compare(&other.float()),
        }
    }

    /// Tries `small` on two small integers, and otherwise calls `big` with the precision to round to.
    fn operate(
        &self,
        other: &Number,
        small: impl Fn(i64, i64) -> Option<i64>,
        big: impl Fn(Float, Float, u32) -> Option<Float>,
    ) -> Result<Number> {
        let precision = self.precision().max(other.precision());
        if let (Repr::Small { value: a, .. }, Repr::Small { value: b, .. }) = (&self.0, &other.0)
            && let Some(result) = small(*a, *b).and_then(|value| Number::small(value, precision))
        {
            return Ok(result);
        }
        Number::checked(big(self.float(), other.float(), precision).ok_or(NumberError::Undefined)?)
    }

    pub fn add(&self, other: &Number) -> Result<Number> {
        self.operate(other, i64::checked_add, |a, b, precision| a.sum(&b, precision))
    }

    pub fn sub(&self, other: &Number) -> Result<Number> {
        self.operate(other, i64::checked_sub, |a, b, precision| a.sum(&b.negated(), precision))
    }

    /// Unlike the other operations, a product gains the precision that it needs, up to 512 bits.
    pub fn mul(&self, other: &Number) -> Result<Number> {
        let small = |a: i64, b: i64| a.checked_mul(b).filter(|product| *product != 0 || (a < 0) == (b < 0));
        self.operate(other, small, |a, b, precision| Some(a.product(&b, TEXT_PRECISION)?.shrunk_towards(precision)))
    }

    /// Division by zero gives an infinity, and 0/0 an error.
    pub fn div(&self, other: &Number) -> Result<Number> {
        let small = |a: i64, b: i64| (a != 0 && a.checked_rem(b)? == 0).then(|| a / b);
        self.operate(other, small, |a, b, precision| a.quotient(&b, precision))
    }

    /// The `%` operator: the result has the sign and the precision of `self`, and `x % 0` is `x`.
    pub fn rem(&self, other: &Number) -> Result<Number> {
        if other.is_zero() {
            return Ok(self.clone());
        }
        if let (&Repr::Small { value, precision }, Repr::Small { value: divisor, .. }) = (&self.0, &other.0) {
            return Ok(Number(Repr::Small { value: value.wrapping_rem(*divisor), precision }));
        }
        self.operate(other, |_, _| None, |a, b, precision| a.remainder(&b, precision))
    }

    pub fn neg(&self) -> Number {
        match self.0 {
            Repr::Small { value, precision } if value != 0 && value != i64::MIN => {
                Number(Repr::Small { value: -value, precision })
            }
            _ => Number::new(self.float().negated()),
        }
    }

    pub fn abs(&self) -> Number {
        if self.is_sign_negative() { self.neg() } else { self.clone() }
    }

    pub fn floor(&self) -> Number {
        self.big().map_or_else(|| self.clone(), |float| Number::new(float.whole(float.negative)))
    }

    pub fn ceil(&self) -> Number {
        self.big().map_or_else(|| self.clone(), |float| Number::new(float.whole(!float.negative)))
    }

    /// As Go formats a float: `verb` is one of `eEfgG`, and no precision means the fewest digits that identify it.
    pub fn format(&self, verb: char, precision: Option<usize>) -> String {
        decimal::format(&self.float(), verb, precision)
    }

    /// Calls `with` on the text that `Display` gives, without allocating.
    pub fn with_text<T>(&self, with: impl FnOnce(&str) -> T) -> T {
        match &self.0 {
            Repr::Small { value, .. } => with(value.format_into(&mut NumBuffer::new())),
            Repr::Big(big) => with(big.text()),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Number) -> bool {
        match (&self.0, &other.0) {
            (Repr::Big(a), Repr::Big(b)) if !self.is_integer() && !other.is_integer() => a.text() == b.text(),
            _ => self.compare(other).is_eq(),
        }
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match (self.to_i64(), &self.0) {
            (None, Repr::Big(big)) if !self.is_integer() => big.text().hash(state),
            (None, _) => self.to_integer().hash(state),
            (Some(value), _) => value.hash(state),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.with_text(|text| f.pad(text))
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number(Repr::Small { value, precision: INTEGER_PRECISION })
    }
}

impl From<i32> for Number {
    fn from(value: i32) -> Number {
        i64::from(value).into()
    }
}

impl From<u64> for Number {
    fn from(value: u64) -> Number {
        i64::try_from(value).map_or_else(|_| Number::from_integer(value.into()), Number::from)
    }
}

impl From<usize> for Number {
    fn from(value: usize) -> Number {
        (value as u64).into()
    }
}

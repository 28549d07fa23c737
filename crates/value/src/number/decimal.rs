//! Reading and writing numbers in decimal.

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::NumberError;
use super::float::{Float, MAX_EXPONENT};

/// Accepts what the peers' `tonumber` does: `.5`, `5.`, `1e3`, a binary exponent as in `1p3`, and `Inf`.
pub(super) fn parse(text: &str, precision: u32) -> Result<Float, NumberError> {
    let negative = text.starts_with('-');
    let text = text.trim_prefix(['-', '+']);
    if matches!(text, "Inf" | "inf") {
        return Ok(Float::infinity(negative, precision));
    }
    let (mantissa, exponent) = text.split_once(['e', 'E', 'p', 'P']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let exponent: i64 = exponent.parse().map_err(|_| NumberError::Syntax)?;
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(NumberError::Syntax);
    }
    if digits.bytes().all(|byte| byte == b'0') {
        return Ok(Float::new(negative, UBig::ZERO, 0, precision));
    }
    if exponent.unsigned_abs().max(digits.len() as u64) > MAX_EXPONENT as u64 {
        return Err(NumberError::Range);
    }
    let digits: UBig = digits.parse().map_err(|_| NumberError::Syntax)?;
    let twos = exponent - fraction.len() as i64;
    let fives = if text.contains(['p', 'P']) { twos - exponent } else { twos };
    Ok(match fives {
        0.. => Float::new(negative, digits * power_of_five(fives), twos, precision),
        _ => Float::ratio(negative, &digits, &power_of_five(-fives), twos, precision),
    })
}

fn power_of_five(exponent: i64) -> UBig {
    UBig::from(5u8).pow(exponent as usize)
}

pub(super) fn format(float: &Float, verb: char, precision: Option<usize>) -> String {
    if float.infinite {
        return if float.negative { "-Inf" } else { "+Inf" }.into();
    }
    let mut decimal = Decimal::exact(&float.mantissa, float.exponent);
    match (verb, precision) {
        (_, None) => decimal.shorten(float),
        ('e' | 'E', Some(places)) => decimal.round(places as i64 + 1),
        ('g' | 'G', Some(digits)) => decimal.round(digits.max(1) as i64),
        (_, Some(places)) => decimal.round(decimal.point + places as i64),
    }
    let count = decimal.digits.len() as i64;
    let (scientific, places) = match verb {
        'e' | 'E' => (true, precision),
        'g' | 'G' => (!(-4..precision.map_or(6, |digits| digits.max(1) as i64)).contains(&decimal.power()), None),
        _ => (false, precision),
    };
    let point = if scientific { 1 } else { decimal.point };
    let places = places.map_or((count - point).max(0), |places| places as i64);
    let mut text = String::from(if float.negative { "-" } else { "" });
    text.extend((point.min(1) - 1..point).map(|index| char::from(decimal.digit(index))));
    if places > 0 {
        text.push('.');
        text.extend((point..point + places).map(|index| char::from(decimal.digit(index))));
    }
    if scientific {
        let letter = if verb.is_ascii_uppercase() { 'E' } else { 'e' };
        text += &format!("{letter}{:+03}", decimal.power());
    }
    text
}

/// `0.digits * 10^point`, with no zero at either end of the digits.
struct Decimal {
    digits: Vec<u8>,
    point: i64,
}

impl Decimal {
    fn exact(mantissa: &UBig, exponent: i64) -> Decimal {
        let scaled = if exponent >= 0 { mantissa << exponent as usize } else { mantissa * power_of_five(-exponent) };
        let digits = scaled.to_string().into_bytes();
        let mut decimal = Decimal { point: digits.len() as i64 + exponent.min(0), digits };
        decimal.truncate(usize::MAX);
        decimal
    }

    /// The exponent in scientific notation.
    fn power(&self) -> i64 {
        if self.digits.is_empty() { 0 } else { self.point - 1 }
    }

    fn digit(&self, index: i64) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index)).copied().unwrap_or(b'0')
    }

    fn truncate(&mut self, count: usize) {
        self.digits.truncate(count);
        while self.digits.pop_if(|digit| *digit == b'0').is_some() {}
        if self.digits.is_empty() {
            self.point = 0;
        }
    }

    fn round_up(&mut self, count: usize) {
        if count >= self.digits.len() {
            return;
        }
        self.digits.truncate(count);
        while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
        match self.digits.last_mut() {
            Some(last) => *last += 1,
            None => *self = Decimal { digits: vec![b'1'], point: self.point + 1 },
        }
    }

    /// Keeps `count` digits, ties to even.
    fn round(&mut self, count: i64) {
        let is_tie = self.digit(count) == b'5' && count + 1 == self.digits.len() as i64;
        let up = if is_tie { self.digit(count - 1) % 2 == 1 } else { self.digit(count) >= b'5' };
        match usize::try_from(count) {
            Ok(count) if up => self.round_up(count),
            count => self.truncate(count.unwrap_or(0)),
        }
    }

    /// Keeps the fewest digits that stay within half a unit in the last place of `float`.
    ///
    /// The peers line the bounds up with the value by their first digits, whatever their decimal points, and the digits
    /// that users see depend on it.
    fn shorten(&mut self, float: &Float) {
        // A decimal digit is worth less than four bits, so this few are all significant.
        if self.digits.len() * 4 < float.precision as usize {
            return;
        }
        let spare = float.precision as usize + 1 - float.mantissa.bit_len();
        let (halves, exponent) = (&float.mantissa << spare, float.exponent - spare as i64);
        let (low, high) = (Decimal::exact(&(&halves - 1u8), exponent), Decimal::exact(&(&halves + 1u8), exponent));
        // A bound reads back as this float only if the tie goes its way.
        let bounds_count = !halves.bit(1);
        for count in 1..=self.digits.len() {
            let index = count as i64 - 1;
            let (digit, top) = (self.digit(index), high.digit(index));
            let may_fall = low.digit(index) != digit || bounds_count && low.digits.len() == count;
            let may_rise = top != digit && (bounds_count || top > digit + 1 || high.digits.len() > count);
            match (may_fall, may_rise) {
                (true, true) => return self.round(count as i64),
                (true, false) => return self.truncate(count),
                (false, true) => return self.round_up(count),
                (false, false) => {}
            }
        }
    }
}

//! Logarithms and powers that round as the peers' do on x86-64.
//!
//! The system's routines are more exact, and so differ in the last digit, which would show as a change in a plan. These
//! use the same published methods as the peers: fdlibm's logarithm, Shibata's exponential, and repeated squaring.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

/// `x` as a fraction in [0.5, 1) and a power of two. `x` is finite and not zero.
fn split(x: f64) -> (f64, i64) {
    const EXPONENT: u64 = 0x7ff << 52;
    let (x, scaled_by) = if x.is_subnormal() { (x * 2f64.powi(52), 52) } else { (x, 0) };
    let exponent = ((x.to_bits() & EXPONENT) >> 52) as i64 - 1022 - scaled_by;
    (f64::from_bits(x.to_bits() & !EXPONENT | 1022 << 52), exponent)
}

/// `fraction` times two to the power of `exponent`, in two steps so that neither factor overflows.
fn scale(fraction: f64, exponent: i64) -> f64 {
    let exponent = exponent.clamp(-2000, 2000) as i32;
    fraction * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

pub(super) fn ln(x: f64) -> f64 {
    const LN2_HIGH: f64 = f64::from_bits(0x3fe6_2e42_fee0_0000);
    const LN2_LOW: f64 = f64::from_bits(0x3dea_39ef_3579_3c76);
    const ODD: [u64; 4] = [0x3fe5_5555_5555_5593, 0x3fd2_4924_9422_9359, 0x3fc7_4664_96cb_03de, 0x3fc2_f112_df3e_5244];
    const EVEN: [u64; 3] = [0x3fd9_9999_9997_fa04, 0x3fcc_71c5_1d8e_78af, 0x3fc3_9a09_d078_c69f];
    if !x.is_finite() || x <= 0.0 {
        return x.ln();
    }
    let (fraction, exponent) = split(x);
    let (fraction, k) = if fraction < FRAC_1_SQRT_2 { (fraction * 2.0, exponent - 1) } else { (fraction, exponent) };
    let (f, k) = (fraction - 1.0, k as f64);
    let s = f / (2.0 + f);
    let (s2, s4) = (s * s, (s * s) * (s * s));
    let series = |terms: &[u64]| terms.iter().rev().fold(0.0, |sum, term| f64::from_bits(*term) + s4 * sum);
    let (rest, half_square) = (s2 * series(&ODD) + s4 * series(&EVEN), 0.5 * f * f);
    k * LN2_HIGH - ((half_square - (s * (half_square + rest) + k * LN2_LOW)) - f)
}

/// For `x` well inside the range of doubles.
fn exp(x: f64) -> f64 {
    const LN2_HIGH: f64 = 0.693_147_180_559_663;
    const LN2_LOW: f64 = 2.823_529_056_303_157_7e-13;
    const FACTORIALS: [f64; 8] = [40320.0, 5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0];
    let k = (x * LOG2_E).round_ties_even();
    let sixteenth = (-k).mul_add(LN2_LOW, (-k).mul_add(LN2_HIGH, x)) / 16.0;
    let mut less_one =
        sixteenth * FACTORIALS.iter().fold(0.0, |sum: f64, factorial| sum.mul_add(sixteenth, 1.0 / factorial));
    for _ in 0..3 {
        less_one *= less_one + 2.0;
    }
    scale(less_one.mul_add(less_one + 2.0, 1.0), k as i64)
}

pub(super) fn power(x: f64, y: f64) -> f64 {
    let is_ordinary = x.is_finite() && x != 0.0 && y.abs() < 2f64.powi(63) && (x > 0.0 || y.fract() == 0.0);
    if !is_ordinary {
        return x.powf(y);
    }
    if y.abs() == 0.5 {
        return if y > 0.0 { x.sqrt() } else { 1.0 / x.sqrt() };
    }
    let whole = if y.abs().fract() > 0.5 { y.abs().ceil() } else { y.abs().floor() };
    let part = y.abs() - whole;
    let (mut product, mut exponent) = (if part == 0.0 { 1.0 } else { exp(part * ln(x)) }, 0i64);
    let (mut square, mut square_exponent) = split(x);
    let mut bits = whole as u64;
    while bits != 0 {
        if bits & 1 == 1 {
            product *= square;
            exponent = exponent.saturating_add(square_exponent);
        }
        let (fraction, carry) = split(square * square);
        (square, square_exponent) = (fraction, square_exponent.saturating_mul(2).saturating_add(carry));
        bits >>= 1;
    }
    if y < 0.0 { scale(1.0 / product, exponent.saturating_neg()) } else { scale(product, exponent) }
}

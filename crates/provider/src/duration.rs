//! Lengths of time as users write them in arguments and flags.

use std::time::Duration;

/// Reads Go's notation, such as `90s` or `1h30m`.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    if text == "0" {
        return Some(Duration::ZERO);
    }
    let (mut rest, mut seconds) = (text, 0.0);
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let scale = match unit {
            "ns" => 1e-9,
            "us" | "µs" => 1e-6,
            "ms" => 1e-3,
            "s" => 1.0,
            "m" => 60.0,
            "h" => 3600.0,
            _ => return None,
        };
        seconds += number.parse::<f64>().ok()? * scale;
        if tail.is_empty() {
            // Go's durations end at 292 years, and a deadline further off than that could overflow a clock.
            return Duration::try_from_secs_f64(seconds).ok().filter(|length| length.as_nanos() <= i64::MAX as u128);
        }
        rest = tail;
    }
}

use std::ops::Range;

use fastrand::Rng;

/// Separated by spaces.
const PIECES: &str = "null 0 -1 0.5 1e999999 9223372036854775807 -9223372036854775808 18446744073709551616 true \"\" [] {} \
    [null] var.any var.string var.set sensitive(\"é\") [ ] { } ( ) \" ' ${ %{ ~} <<A\n \\u \\ . , : ? * - # é e\u{301} \
    😀 \u{feff} \0 \n \r\n \t";

pub fn mutant(rng: &mut Rng, seeds: &[Vec<u8>]) -> Vec<u8> {
    let mut input = rng.choice(seeds).unwrap().clone();
    for _ in 0..rng.usize(1..4) {
        let (range, other) = (part(rng, &input), rng.choice(seeds).unwrap());
        let new = match rng.u8(..12) {
            0 => Vec::new(),
            1 => vec![rng.u8(..)],
            2 => input[range.clone()].repeat(if rng.u8(..20) == 0 { 700 } else { 2 }),
            3..7 => rng.choice(PIECES.split(' ').collect::<Vec<_>>()).unwrap().into(),
            7..9 => input[part(rng, &input)].to_vec(),
            _ => other[part(rng, other)].to_vec(),
        };
        input.splice(range, new);
        input.truncate(if rng.u8(..40) == 0 { rng.usize(..=input.len()) } else { 1 << 16 });
    }
    input
}

/// Mostly a whole word, string, bracket or line, so that many mutants are still well-formed.
fn part(rng: &mut Rng, input: &[u8]) -> Range<usize> {
    let at = rng.usize(..=input.len());
    let run = |is_inside: fn(&u8) -> bool| {
        let before = input[..at].iter().rev().take_while(|byte| is_inside(byte)).count();
        at - before..at + input[at..].iter().take_while(|byte| is_inside(byte)).count()
    };
    match rng.u8(..8) {
        0 => at..input.len().min(at + rng.usize(..4)),
        1 => run(|byte| *byte != b'\n'),
        2 | 3 => run(|byte| byte.is_ascii_alphanumeric() || *byte == b'_'),
        4 | 5 => run(|byte| !b" \n,:()[]{}".contains(byte)),
        _ => {
            let start = input[..at].iter().rposition(|byte| b"([{".contains(byte)).unwrap_or(0);
            let mut depth = 0;
            let closes = |byte: &u8| {
                depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
                depth == 0
            };
            start..input[start..].iter().position(closes).map_or(input.len(), |length| start + length + 1)
        }
    }
}

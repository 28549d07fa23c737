//! Turning input into blocks of literals and back-references.
//!
//! Every constant here shows in the output.

const WINDOW: usize = 32 * 1024;
const MIN_MATCH: usize = 4;
const MAX_MATCH: usize = 258;
/// A match of the least length is used only this close.
const NEAR: usize = 4096;
/// A match this long is taken without trying the next position for a longer one.
const LONG_ENOUGH_TO_TAKE: usize = 16;
/// A match this long ends the search at its position.
const LONG_ENOUGH_TO_STOP: usize = 128;
const MAX_CANDIDATES: usize = 128;
const TOKENS_PER_BLOCK: usize = 1 << 14;
const HASH_BITS: u32 = 17;
const HASH_MULTIPLIER: u32 = 0x1e35_a7bd;

#[derive(Clone, Copy)]
pub(super) enum Token {
    Literal(u8),
    Repeat(Match),
}

#[derive(Clone, Copy)]
pub(super) struct Match {
    pub length: usize,
    pub distance: usize,
}

/// Calls `block` with each block's tokens, and with its text if it may be stored uncompressed.
pub(super) fn for_each_block(input: &[u8], mut block: impl FnMut(&[Token], Option<&[u8]>)) {
    let mut finder = Finder::new(input);
    let mut tokens = Vec::new();
    let (mut start, mut position) = (0, 0);
    let mut found = finder.search(0);
    while position < input.len() {
        // The search runs one position ahead, and a match gives way to a longer one that starts there.
        let next = match found {
            Some(Match { length: LONG_ENOUGH_TO_TAKE.., .. }) => None,
            _ => finder.search(position + 1),
        };
        finder.reach(position + 1);
        let taken = found.filter(|found| next.is_none_or(|next| next.length <= found.length));
        tokens.push(taken.map_or(Token::Literal(input[position]), Token::Repeat));
        position += taken.map_or(1, |taken| taken.length);
        if tokens.len() == TOKENS_PER_BLOCK || position == input.len() {
            block(&tokens, (start >= finder.oldest).then(|| &input[start..position]));
            tokens.clear();
            start = position;
        }
        found = if taken.is_some() { finder.search(position) } else { next };
    }
}

/// Chains together the positions whose first four bytes hash alike. Links are positions plus one, so 0 ends a chain.
struct Finder<'a> {
    input: &'a [u8],
    latest: Vec<u32>,
    earlier: Vec<u32>,
    /// The positions before this are in the chains.
    indexed: usize,
    /// The peers read through a buffer of two windows. What it has dropped can be neither matched nor stored.
    oldest: usize,
}

impl<'a> Finder<'a> {
    fn new(input: &'a [u8]) -> Finder<'a> {
        Finder { input, latest: vec![0; 1 << HASH_BITS], earlier: vec![0; input.len()], indexed: 0, oldest: 0 }
    }

    /// Drops the older window if `position` is too near the buffer's end and there is more to read.
    fn reach(&mut self, position: usize) {
        let end = self.oldest + 2 * WINDOW;
        if position + MIN_MATCH + MAX_MATCH > end && end < self.input.len() {
            self.oldest += WINDOW;
        }
    }

    fn index_through(&mut self, last: usize) {
        for (position, bytes) in (self.indexed..=last).zip(self.input[self.indexed..].array_windows::<MIN_MATCH>()) {
            let hash = u32::from_be_bytes(*bytes).wrapping_mul(HASH_MULTIPLIER) >> (32 - HASH_BITS);
            self.earlier[position] = std::mem::replace(&mut self.latest[hash as usize], position as u32 + 1);
        }
        self.indexed = last + 1;
    }

    /// The longest match at `position`, and of those the nearest.
    fn search(&mut self, position: usize) -> Option<Match> {
        self.reach(position);
        let wanted = &self.input[position..self.input.len().min(position + MAX_MATCH)];
        if wanted.len() < MIN_MATCH {
            return None;
        }
        self.index_through(position);
        let before = |position: &usize| (self.earlier[*position] as usize).checked_sub(1);
        let limit = self.oldest.max(position.saturating_sub(WINDOW));
        let chain = std::iter::successors(before(&position), before).take_while(|candidate| *candidate >= limit);
        let mut best = Match { length: MIN_MATCH - 1, distance: 0 };
        for candidate in chain.take(MAX_CANDIDATES) {
            // Most candidates already differ at the byte that would make them better.
            if self.input[candidate + best.length] != wanted[best.length] {
                continue;
            }
            let length = wanted.iter().zip(&self.input[candidate..]).take_while(|(a, b)| a == b).count();
            let distance = position - candidate;
            if length > best.length && (length > MIN_MATCH || distance <= NEAR) {
                best = Match { length, distance };
                if length >= LONG_ENOUGH_TO_STOP.min(wanted.len()) {
                    break;
                }
            }
        }
        (best.length >= MIN_MATCH).then_some(best)
    }
}

//! Writing each block in the smallest of deflate's three forms (RFC 1951, section 3.2).

use std::iter::repeat_n;

use super::huffman::Code;
use super::matches::{Match, Token};

const LITERALS: usize = 286;
const DISTANCES: usize = 30;
const END_OF_BLOCK: usize = 256;
/// The order in which a header lists the code that the rest of it uses.
const HEADER_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// A symbol and the plain bits that follow its code.
#[derive(Clone, Copy)]
struct Symbol {
    index: usize,
    extra: usize,
    extra_bits: usize,
}

impl Symbol {
    fn plain(index: usize) -> Symbol {
        Symbol { index, extra: 0, extra_bits: 0 }
    }

    /// Lengths and distances are small floats: the symbol holds an exponent and the `kept` bits after the leading one.
    fn scaled(first_index: usize, value: usize, kept: usize) -> Symbol {
        let extra_bits = ((value | 1).ilog2() as usize).saturating_sub(kept);
        let index = first_index + (extra_bits << kept) + (value >> extra_bits);
        Symbol { index, extra: value & ((1 << extra_bits) - 1), extra_bits }
    }
}

/// A symbol of the literal code, and for a match one of the distance code.
fn symbols(token: &Token) -> (Symbol, Option<Symbol>) {
    match *token {
        Token::Literal(byte) => (Symbol::plain(byte.into()), None),
        Token::Repeat(Match { length, distance }) => {
            let length = if length == 258 { Symbol::plain(LITERALS - 1) } else { Symbol::scaled(257, length - 3, 2) };
            (length, Some(Symbol::scaled(0, distance - 1, 1)))
        }
    }
}

struct Tally {
    counts: Vec<usize>,
    extra_bits: usize,
}

impl Tally {
    fn new(alphabet: usize, symbols: impl Iterator<Item = Symbol>) -> Tally {
        let mut tally = Tally { counts: vec![0; alphabet], extra_bits: 0 };
        for symbol in symbols {
            tally.counts[symbol.index] += 1;
            tally.extra_bits += symbol.extra_bits;
        }
        tally
    }

    fn cost(&self, code: &Code) -> usize {
        code.cost(&self.counts) + self.extra_bits
    }
}

struct Codes {
    literals: Code,
    distances: Code,
}

impl Codes {
    fn fixed() -> Codes {
        let runs = [(8, 144), (9, 112), (7, 24), (8, 8)];
        let literals = runs.into_iter().flat_map(|(length, count)| repeat_n(length, count)).collect();
        Codes { literals: Code::from_lengths(literals), distances: Code::from_lengths(vec![5; DISTANCES]) }
    }
}

/// How a block describes codes of its own: their lengths, run-length encoded and then coded.
struct Header {
    runs: Vec<Symbol>,
    code: Code,
    /// How much of `HEADER_ORDER` is written.
    listed: usize,
    cost: usize,
}

impl Header {
    fn new(codes: &Codes) -> Header {
        let lengths = [codes.literals.used_lengths(), codes.distances.used_lengths()].concat();
        let mut runs = Vec::new();
        for run in lengths.chunk_by(|a, b| a == b) {
            let mut left = run.len();
            while left > 0 {
                let (index, least, extra_bits) = match (run[0], left) {
                    (0, 11..) => (18, 11, 7),
                    (0, 3..) => (17, 3, 3),
                    (1.., 3..) if left < run.len() => (16, 3, 2),
                    (length, _) => (length.into(), 1, 0),
                };
                let extra = (left - least).min((1 << extra_bits) - 1);
                runs.push(Symbol { index, extra, extra_bits });
                left -= least + extra;
            }
        }
        let tally = Tally::new(HEADER_ORDER.len(), runs.iter().copied());
        let code = Code::fitted(&tally.counts, 7);
        let listed = HEADER_ORDER.iter().rposition(|symbol| tally.counts[*symbol] > 0).unwrap_or(0).max(3) + 1;
        Header { cost: 5 + 5 + 4 + 3 * listed + tally.cost(&code), runs, code, listed }
    }
}

pub(super) struct Writer {
    bytes: Vec<u8>,
    pending: usize,
    pending_bits: usize,
}

impl Writer {
    pub fn after(bytes: Vec<u8>) -> Writer {
        Writer { bytes, pending: 0, pending_bits: 0 }
    }

    /// Call after a stored block, which ends on a whole byte.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    fn bits(&mut self, value: usize, count: usize) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += count;
        while self.pending_bits >= 8 {
            self.bytes.push(self.pending as u8);
            self.pending >>= 8;
            self.pending_bits -= 8;
        }
    }

    fn symbol(&mut self, code: &Code, symbol: Symbol) {
        self.bits(code.bits[symbol.index].into(), code.lengths[symbol.index].into());
        self.bits(symbol.extra, symbol.extra_bits);
    }

    pub fn stored(&mut self, text: &[u8], is_last: bool) {
        self.bits(is_last.into(), 3);
        self.bits(0, (8 - self.pending_bits) % 8);
        self.bits(text.len(), 16);
        self.bits(text.len() ^ 0xffff, 16);
        self.bytes.extend(text);
    }

    /// On a tie, fixed codes beat fitted ones, and either beats storing the text.
    pub fn block(&mut self, tokens: &[Token], text: Option<&[u8]>) {
        let mut coded: Vec<_> = tokens.iter().map(symbols).collect();
        coded.push((Symbol::plain(END_OF_BLOCK), None));
        let literals = Tally::new(LITERALS, coded.iter().map(|(literal, _)| *literal));
        let mut distances = Tally::new(DISTANCES, coded.iter().filter_map(|(_, distance)| *distance));
        // A code needs a symbol, and the peers count this made-up one in every cost.
        if distances.counts.iter().all(|count| *count == 0) {
            distances.counts[0] = 1;
        }
        let cost = |codes: &Codes| 3 + literals.cost(&codes.literals) + distances.cost(&codes.distances);
        let fixed = Codes::fixed();
        let fitted =
            Codes { literals: Code::fitted(&literals.counts, 15), distances: Code::fitted(&distances.counts, 15) };
        let header = Header::new(&fitted);
        let least = cost(&fixed).min(cost(&fitted) + header.cost);
        if let Some(text) = text.filter(|text| text.len() <= 0xffff && (text.len() + 5) * 8 < least) {
            self.stored(text, false);
        } else if least == cost(&fixed) {
            self.bits(0b010, 3);
            self.body(&fixed, &coded);
        } else {
            self.bits(0b100, 3);
            self.header(&header, &fitted);
            self.body(&fitted, &coded);
        }
    }

    fn header(&mut self, header: &Header, codes: &Codes) {
        self.bits(codes.literals.used_lengths().len() - 257, 5);
        self.bits(codes.distances.used_lengths().len() - 1, 5);
        self.bits(header.listed - 4, 4);
        HEADER_ORDER[..header.listed].iter().for_each(|symbol| self.bits(header.code.lengths[*symbol].into(), 3));
        header.runs.iter().for_each(|run| self.symbol(&header.code, *run));
    }

    fn body(&mut self, codes: &Codes, coded: &[(Symbol, Option<Symbol>)]) {
        for (literal, distance) in coded {
            self.symbol(&codes.literals, *literal);
            if let Some(distance) = distance {
                self.symbol(&codes.distances, *distance);
            }
        }
    }
}

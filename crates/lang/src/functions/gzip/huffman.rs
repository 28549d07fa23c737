//! Canonical Huffman codes of limited length.

pub(super) struct Code {
    /// In bits, by symbol; 0 for a symbol that isn't used.
    pub lengths: Vec<u8>,
    /// By symbol, reversed so that they can be written lowest bit first.
    pub bits: Vec<u16>,
}

impl Code {
    pub fn from_lengths(lengths: Vec<u8>) -> Code {
        let mut symbols: Vec<_> = (0..lengths.len()).filter(|symbol| lengths[*symbol] > 0).collect();
        symbols.sort_by_key(|symbol| lengths[*symbol]);
        let mut bits = vec![0; lengths.len()];
        // With its first bit at the top, each code is the last one plus one unit of the last one's length.
        let mut next = 0u16;
        for symbol in symbols {
            bits[symbol] = next.reverse_bits();
            next = next.wrapping_add(1 << (16 - lengths[symbol]));
        }
        Code { lengths, bits }
    }

    /// The best code for the counts, by package-merge. Of the equally good ones, it is the one that the peers pick: a
    /// package goes before a symbol of the same weight, and of equally common symbols the lower gets the longer code.
    pub fn fitted(counts: &[usize], max_length: usize) -> Code {
        let mut symbols: Vec<_> = (0..counts.len()).filter(|symbol| counts[*symbol] > 0).collect();
        symbols.sort_by_key(|symbol| counts[*symbol]);
        let mut rows: Vec<Vec<Item>> = Vec::new();
        for _ in 0..max_length.min(symbols.len().max(2) - 1) {
            let pairs = rows.last().into_iter().flat_map(|row| row.as_chunks().0);
            let packages = pairs.map(|[left, right]| Item { weight: left.weight + right.weight, is_symbol: false });
            let singles = symbols.iter().map(|symbol| Item { weight: counts[*symbol], is_symbol: true });
            let mut row: Vec<_> = packages.chain(singles).collect();
            row.sort();
            rows.push(row);
        }
        let mut lengths = vec![0; counts.len()];
        let mut wanted = (2 * symbols.len()).saturating_sub(2).max(symbols.len());
        for row in rows.iter().rev() {
            let singles = row[..wanted].iter().filter(|item| item.is_symbol).count();
            symbols[..singles].iter().for_each(|symbol| lengths[*symbol] += 1);
            wanted = 2 * (wanted - singles);
        }
        Code::from_lengths(lengths)
    }

    /// How many bits the symbols take, given how often each occurs.
    pub fn cost(&self, counts: &[usize]) -> usize {
        counts.iter().zip(&self.lengths).map(|(count, length)| count * usize::from(*length)).sum()
    }

    /// The lengths up to the last symbol in use.
    pub fn used_lengths(&self) -> &[u8] {
        &self.lengths[..self.lengths.iter().rposition(|length| *length > 0).map_or(0, |last| last + 1)]
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Item {
    weight: usize,
    is_symbol: bool,
}

//! Cuts a command's output into lines as it arrives.

use std::collections::VecDeque;

use terrane_provider::Output;

/// A longer line is passed on in pieces, so that a command without newlines cannot fill our memory.
const MAX_LINE: usize = 1 << 20;
/// How much of the end an error message repeats.
const TAIL: usize = 8 << 10;

pub struct Lines<'a> {
    output: Output<'a>,
    unfinished: Vec<u8>,
    tail: VecDeque<u8>,
}

impl<'a> Lines<'a> {
    pub fn new(output: Output<'a>) -> Self {
        Self { output, unfinished: Vec::new(), tail: VecDeque::new() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.tail.extend(bytes);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.unfinished.extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.unfinished.len() >= MAX_LINE {
                self.emit();
            }
        }
    }

    /// Passes on a last line that has no newline, and returns the end of the output.
    pub fn finish(mut self) -> String {
        if !self.unfinished.is_empty() {
            self.emit();
        }
        String::from_utf8_lossy(self.tail.make_contiguous()).into_owned()
    }

    fn emit(&mut self) {
        (self.output)(String::from_utf8_lossy(&self.unfinished).trim_end_matches(['\n', '\r']));
        self.unfinished.clear();
    }
}

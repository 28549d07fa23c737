//! Standard output and standard error. Writing never fails, so a closed pipe cannot interrupt an apply.

use std::io::{self, BufWriter, ErrorKind, Write};

pub(crate) type Stream = Box<dyn Write + Send>;

pub(crate) struct Screen {
    out: BufWriter<Stream>,
    err: Stream,
    /// The first failure to write to `out`, after which the rest is discarded.
    lost: Option<io::Error>,
    /// The number of lines of live display below the ordinary output.
    live_lines: usize,
}

impl Screen {
    pub fn new(out: Stream, err: Stream) -> Screen {
        Screen { out: BufWriter::with_capacity(1 << 16, out), err, lost: None, live_lines: 0 }
    }

    fn attempt(&mut self, action: impl FnOnce(&mut BufWriter<Stream>) -> io::Result<()>) {
        if self.lost.is_none() {
            self.lost = action(&mut self.out).err();
        }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.erase_live();
        self.attempt(|out| out.write_all(bytes));
    }

    pub fn write_error(&mut self, text: &str) {
        self.erase_live();
        self.flush();
        // There is nowhere left to report a failure to.
        let _ = self.err.write_all(text.as_bytes());
    }

    pub fn flush(&mut self) {
        self.attempt(Write::flush);
    }

    /// Replaces the live display. Wrapping is off meanwhile, so each line takes one row however wide it is.
    pub fn show_live(&mut self, lines: &str) {
        self.erase_live();
        if !lines.is_empty() {
            self.attempt(|out| write!(out, "\x1b[?7l{lines}\x1b[?7h"));
            self.live_lines = lines.lines().count();
        }
    }

    pub fn erase_live(&mut self) {
        let lines = std::mem::take(&mut self.live_lines);
        if lines > 0 {
            self.attempt(|out| write!(out, "\r\x1b[{lines}A\x1b[J"));
        }
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.erase_live();
        self.flush();
        self.lost.take().filter(|error| error.kind() != ErrorKind::BrokenPipe).map_or(Ok(()), Err)
    }
}

/// The columns of the terminal on standard output, if there is one.
pub(crate) fn terminal_width() -> Option<usize> {
    const NARROWEST: u16 = 40;
    rustix::termios::tcgetwinsize(io::stdout())
        .ok()
        .filter(|size| size.ws_col > 0)
        .map(|size| size.ws_col.max(NARROWEST).into())
}

//! Standard output and standard error. Writing never fails, so that a closed pipe can't interrupt an apply.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

struct Buffer {
    writer: BufWriter<io::Stdout>,
    /// The first failure, after which the rest is discarded.
    error: Option<io::Error>,
}

static BUFFER: LazyLock<Mutex<Buffer>> =
    LazyLock::new(|| Mutex::new(Buffer { writer: BufWriter::with_capacity(1 << 16, io::stdout()), error: None }));

fn buffer() -> MutexGuard<'static, Buffer> {
    BUFFER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn attempt(action: impl FnOnce(&mut BufWriter<io::Stdout>) -> io::Result<()>) {
    let mut buffer = buffer();
    if buffer.error.is_none() {
        buffer.error = action(&mut buffer.writer).err();
    }
}

/// Sends what is buffered. Call it before anything slow.
pub fn flush() {
    attempt(Write::flush);
}

/// Flushes, and says whether output was lost for any reason but the reader having left, such as a full disk.
pub fn finish() -> io::Result<()> {
    flush();
    buffer().error.take().filter(|error| error.kind() != ErrorKind::BrokenPipe).map_or(Ok(()), Err)
}

/// Buffered standard output.
#[derive(Clone, Copy)]
pub struct Stdout;

impl Stdout {
    pub fn print(self, bytes: impl AsRef<[u8]>) {
        attempt(|writer| writer.write_all(bytes.as_ref()));
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.print(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        flush();
        Ok(())
    }
}

/// Writes to standard error, after whatever was printed before it.
pub fn print_error(text: &str) {
    flush();
    // There is nowhere left to report a failure to.
    let _ = io::stderr().write_all(text.as_bytes());
}

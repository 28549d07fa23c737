//! All that the command line needs from the operating system beyond the standard library.

use std::fs::OpenOptions;
use std::io;
use std::os::unix::fs::OpenOptionsExt;

use futures::{Stream, stream};
use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcsetattr};
use tokio::signal::unix::{SignalKind, signal};

/// One item for each Ctrl-C or SIGTERM from now on. Call it within a runtime.
pub fn stop_requests() -> io::Result<impl Stream<Item = ()> + Send + Unpin> {
    let mut signals = [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
    Ok(stream::poll_fn(move |cx| {
        let mut polls = signals.iter_mut().map(|signal| signal.poll_recv(cx));
        polls.find(std::task::Poll::is_ready).unwrap_or(std::task::Poll::Pending)
    }))
}

/// While it lives, the terminal doesn't show what is typed.
pub struct HiddenTyping(Termios);

impl HiddenTyping {
    /// None if standard input is not a terminal.
    pub fn begin() -> Option<HiddenTyping> {
        let before = tcgetattr(io::stdin()).ok()?;
        let mut hidden = before.clone();
        hidden.local_modes.remove(LocalModes::ECHO);
        tcsetattr(io::stdin(), OptionalActions::Now, &hidden).ok()?;
        Some(HiddenTyping(before))
    }
}

impl Drop for HiddenTyping {
    fn drop(&mut self) {
        _ = tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }
}

/// A file that is new gets permissions for the user alone.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    options
}

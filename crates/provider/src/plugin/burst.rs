//! A second connection to a plugin, for calls that follow each other closely.
//!
//! Passing each call to the thread that drives the first connection, and its reply back, costs more than the call
//! itself. The callers' own thread drives this one. That thread also stops for questions and for provider functions,
//! so the first connection stays, for whatever has to be answered meanwhile.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use tokio::net::UnixStream;
use tokio::runtime::Handle;

use super::grpc::Channel;
use super::lock;

/// Fewer would not earn back the cost of connecting.
pub const CALLS_BEFORE_CONNECTING: usize = 64;
/// After a pause the plugin may have hung up unnoticed, because nobody answered its pings.
pub const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub struct Bursts {
    callers: Handle,
    socket: PathBuf,
    current: Mutex<Burst>,
}

struct Burst {
    calls: usize,
    last_call: Instant,
    channel: Arc<OnceLock<Channel>>,
}

impl Burst {
    fn new() -> Self {
        Self { calls: 0, last_call: Instant::now(), channel: Arc::default() }
    }
}

impl Bursts {
    pub fn new(callers: Handle, socket: PathBuf) -> Self {
        Self { callers, socket, current: Mutex::new(Burst::new()) }
    }

    /// Counts a call, and gives the connection for it if it is part of a burst.
    pub fn channel(&self) -> Option<Channel> {
        let (mut burst, now) = (lock(&self.current), Instant::now());
        if now - burst.last_call > LONGEST_PAUSE {
            *burst = Burst::new();
        }
        (burst.calls, burst.last_call) = (burst.calls + 1, now);
        if burst.calls == CALLS_BEFORE_CONNECTING {
            let (socket, slot) = (self.socket.clone(), burst.channel.clone());
            // If this fails, the first connection goes on taking every call.
            self.callers.spawn(async move {
                let stream = UnixStream::connect(socket).await.ok()?;
                slot.set(Channel::over(stream).await.ok()?).ok()
            });
        }
        burst.channel.get().filter(|channel| channel.is_open()).cloned()
    }
}

//! Providers that run as plugins: separate programs that speak protocol 5 or 6 over gRPC.

mod cache;
mod catalog;
mod client;
mod codec;
mod connection;
mod environment;
mod grpc;
mod handshake;
mod launch;
mod logs;
mod output;
mod package;
mod process;
#[cfg(test)]
mod tests;
mod tether;
mod tls;
mod wire;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use handshake::Reattached;
pub use launch::{Locate, Options, Plugins};
pub use package::Package;
pub use process::tie_to_this_process;

/// What these locks guard stays valid at every step, so a panic elsewhere does not spoil it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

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
mod process;
#[cfg(test)]
mod tests;
mod tls;
mod wire;

pub use handshake::Reattached;
pub use launch::{Locate, Options, Package, Plugins};

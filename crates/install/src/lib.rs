//! Finds, downloads and verifies providers and modules, in the folders and files that the peers use.
//!
//! Nothing is put in its place before it has been checked: a package is unpacked aside, and renamed in last.

mod archive;
mod error;
mod files;
mod hcl1;
pub mod modules;
mod net;
mod os;
mod platform;
pub mod providers;
mod settings;
#[cfg(test)]
mod tests;

pub use error::Error;
pub use modules::Manifest;
pub use net::{Client, Tls, login};
pub use platform::Platform;
pub use providers::{Installed, LockFile, Locked, Package, Requirements};
pub use settings::{Credentials, Origin, Settings, cache_dir, normal_host};

/// What an installer tells the user while it works.
pub trait Progress {
    fn say(&self, line: &str);

    /// A download begins. The result is called with the number of bytes so far, and dropped at the end.
    fn download(&self, label: &str, total: Option<u64>) -> Box<dyn Fn(u64)>;
}

//! OpenTofu's encryption of states and plans.

mod cipher;
mod config;
mod keys;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use terrane_state::Cipher;

pub use self::cipher::is_sealed;
pub use self::config::Evaluate;

/// What an `encryption` block asks for. No key is fetched or derived until something is read or written with it.
#[derive(Clone, Default)]
pub struct Encryption {
    pub state: Option<Arc<dyn Cipher>>,
    pub plan: Option<Arc<dyn Cipher>>,
    /// For `terraform_remote_state`.
    pub remote_states: Option<Arc<dyn Cipher>>,
}

//! Between states and the bytes that a store holds, which may be encrypted.

use std::sync::Arc;

use terrane_config::Dialect;

use crate::{Error, Result, State, format};

/// Encrypts with the configured method, and decrypts with it or its fallbacks. Calls may block while a key is fetched.
pub trait Cipher: Send + Sync {
    /// False where the configured method is `unencrypted`.
    fn encrypts(&self) -> bool;

    /// `label` is the state that `plain` encodes, whose serial and lineage stay readable.
    fn seal(&self, plain: Vec<u8>, label: Option<&State>) -> Result<Vec<u8>>;

    fn open(&self, sealed: Vec<u8>) -> Result<Opened<Vec<u8>>>;
}

#[derive(Default)]
pub struct Opened<T> {
    pub content: T,
    /// It took a fallback to read this, so it should be written again even if nothing in it changes.
    pub outdated: bool,
}

#[derive(Clone, Default)]
pub struct Codec {
    pub dialect: Dialect,
    pub cipher: Option<Arc<dyn Cipher>>,
}

impl Codec {
    pub fn encode(&self, state: &State) -> Result<Vec<u8>> {
        self.seal(format::encode(state, self.dialect), Some(state))
    }

    /// No bytes give a state that is not [stored](State::is_stored). `location` is for messages.
    pub fn decode(&self, bytes: Vec<u8>, location: &str) -> Result<Opened<State>> {
        if bytes.is_empty() {
            return Ok(Opened::default());
        }
        let decoded = self.open(bytes).and_then(|Opened { content, outdated }| {
            Ok(Opened { content: format::decode(&content)?.unwrap_or_default(), outdated })
        });
        decoded.map_err(|error| Error::Failed(format!("The state in {location} was left as it is. {error}")))
    }

    pub fn seal(&self, plain: Vec<u8>, label: Option<&State>) -> Result<Vec<u8>> {
        match &self.cipher {
            Some(cipher) => cipher.seal(plain, label),
            None => Ok(plain),
        }
    }

    pub fn open(&self, sealed: Vec<u8>) -> Result<Opened<Vec<u8>>> {
        match &self.cipher {
            Some(cipher) => cipher.open(sealed),
            None => Ok(Opened { content: sealed, outdated: false }),
        }
    }

    pub fn encrypts(&self) -> bool {
        self.cipher.as_ref().is_some_and(|cipher| cipher.encrypts())
    }

    /// Fetches the key now, so that a run learns that it can't save before it changes anything.
    pub fn check(&self) -> Result<()> {
        self.seal(Vec::new(), None).map(drop)
    }
}

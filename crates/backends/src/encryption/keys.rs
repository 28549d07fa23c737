//! Where keys come from: a passphrase, or AWS KMS.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};

use aws_lc_rs::pbkdf2;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use terrane_state::{Error, Result, lock};

use crate::arguments::{Settings, Table, number, text};
use crate::aws::kms::Kms;

/// What each key provider needs to find its key again, as JSON by the provider's name.
pub type Metadata = BTreeMap<String, Vec<u8>>;

pub const PBKDF2_ARGUMENTS: Table =
    &[&[text("passphrase"), number("key_length"), number("iterations"), number("salt_length"), text("hash_function")]];

const LEAST_PASSPHRASE: usize = 16;
const LEAST_ITERATIONS: u32 = 200_000;
/// Far above real use. These come from the file being read, which must not be able to hang us.
const MOST_ITERATIONS: u32 = 100_000_000;
const MOST_BYTES: u32 = 1024;

pub struct KeyProvider {
    /// Its name in the metadata: its address, or `encrypted_metadata_alias`.
    name: String,
    source: Source,
    /// Each key costs a third of a second or a request, so none is made twice.
    new: Mutex<Option<(Vec<u8>, Metadata)>>,
    old: Mutex<BTreeMap<Metadata, Vec<u8>>>,
}

pub enum Source {
    Pbkdf2 { secret: Secret, parameters: Parameters, salt_length: usize },
    Kms(Kms),
}

pub enum Secret {
    Passphrase(String),
    /// Another provider's key.
    Chain(Arc<KeyProvider>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Parameters {
    salt: String,
    iterations: u32,
    hash_function: String,
    key_length: u32,
}

#[derive(Serialize, Deserialize)]
struct EncryptedKey {
    ciphertext_blob: String,
}

impl Source {
    pub fn pbkdf2(settings: &Settings, chain: Option<Arc<KeyProvider>>) -> Result<Self> {
        let refuse = |reason: String| Err(Error::Failed(reason));
        let secret = match (settings.text("passphrase"), chain) {
            (Some(passphrase), None) if passphrase.len() >= LEAST_PASSPHRASE => Secret::Passphrase(passphrase),
            (Some(_), None) => return refuse(format!("The passphrase needs at least {LEAST_PASSPHRASE} characters.")),
            (None, Some(chain)) => Secret::Chain(chain),
            _ => return refuse("Set exactly one of \"passphrase\" and \"chain\".".into()),
        };
        let parameters = Parameters {
            salt: String::new(),
            iterations: settings.number("iterations")?.unwrap_or(600_000),
            hash_function: settings.text_or("hash_function", "sha512"),
            key_length: settings.number("key_length")?.unwrap_or(32),
        };
        let salt_length = settings.number("salt_length")?.unwrap_or(32);
        if parameters.iterations < LEAST_ITERATIONS {
            return refuse(format!("Fewer than {LEAST_ITERATIONS} iterations make a passphrase too easy to guess."));
        }
        if !(1..=MOST_BYTES).contains(&salt_length) {
            return refuse(format!("\"salt_length\" must be from 1 to {MOST_BYTES}."));
        }
        parameters.check()?;
        Ok(Self::Pbkdf2 { secret, parameters, salt_length: salt_length as usize })
    }
}

impl Parameters {
    fn check(&self) -> Result<(pbkdf2::Algorithm, NonZeroU32)> {
        let algorithm = match &*self.hash_function {
            "sha256" => pbkdf2::PBKDF2_HMAC_SHA256,
            "sha512" => pbkdf2::PBKDF2_HMAC_SHA512,
            other => return Err(Error::Failed(format!("The hash function is {other:?}, not sha256 or sha512."))),
        };
        let in_range = self.iterations <= MOST_ITERATIONS && (1..=MOST_BYTES).contains(&self.key_length);
        let limits = || format!("The limits are {MOST_ITERATIONS} iterations, and keys of 1 to {MOST_BYTES} bytes.");
        let iterations =
            NonZeroU32::new(self.iterations).filter(|_| in_range).ok_or_else(|| Error::Failed(limits()))?;
        Ok((algorithm, iterations))
    }

    fn derive(&self, secret: &[u8]) -> Result<Vec<u8>> {
        let (algorithm, iterations) = self.check()?;
        let salt = BASE64_STANDARD.decode(&self.salt).map_err(|_| Error::Failed("The salt is damaged.".into()))?;
        let mut key = vec![0; self.key_length as usize];
        pbkdf2::derive(algorithm, iterations, &salt, secret, &mut key);
        Ok(key)
    }
}

impl KeyProvider {
    pub fn new(name: String, source: Source) -> Self {
        Self { name, source, new: Mutex::default(), old: Mutex::default() }
    }

    /// The key that this run writes with.
    pub fn new_key(&self) -> Result<(Vec<u8>, Metadata)> {
        let mut made = lock(&self.new);
        if let Some(made) = &*made {
            return Ok(made.clone());
        }
        let (key, json, mut metadata) = match &self.source {
            Source::Pbkdf2 { secret, parameters, salt_length } => {
                let (secret, metadata) = match secret {
                    Secret::Passphrase(passphrase) => (passphrase.clone().into_bytes(), Metadata::new()),
                    Secret::Chain(provider) => provider.new_key()?,
                };
                let salted = Parameters { salt: BASE64_STANDARD.encode(random(*salt_length)?), ..parameters.clone() };
                (salted.derive(&secret)?, serde_json::json!(salted), metadata)
            }
            Source::Kms(kms) => {
                let (key, ciphertext_blob) = kms.generate()?;
                (key, serde_json::json!(EncryptedKey { ciphertext_blob }), Metadata::new())
            }
        };
        if metadata.insert(self.name.clone(), json.to_string().into_bytes()).is_some() {
            return Err(Error::Failed(format!("Two chained key providers have the metadata name {:?}.", self.name)));
        }
        lock(&self.old).insert(metadata.clone(), key.clone());
        Ok(made.insert((key, metadata)).clone())
    }

    /// The key that something with this metadata was written with.
    pub fn old_key(&self, metadata: &Metadata) -> Result<Vec<u8>> {
        if let Some(key) = lock(&self.old).get(metadata) {
            return Ok(key.clone());
        }
        let other = || Error::Failed(format!("It was not encrypted with {}.", self.name));
        let json = metadata.get(&self.name).ok_or_else(other)?;
        let key = match &self.source {
            Source::Pbkdf2 { secret, .. } => {
                let parameters: Parameters = serde_json::from_slice(json).map_err(|_| other())?;
                match secret {
                    Secret::Passphrase(passphrase) => parameters.derive(passphrase.as_bytes())?,
                    Secret::Chain(provider) => parameters.derive(&provider.old_key(metadata)?)?,
                }
            }
            Source::Kms(kms) => {
                kms.decrypt(&serde_json::from_slice::<EncryptedKey>(json).map_err(|_| other())?.ciphertext_blob)?
            }
        };
        lock(&self.old).insert(metadata.clone(), key.clone());
        Ok(key)
    }
}

pub fn random(length: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| Error::Failed("The system gave no random numbers.".into()))?;
    Ok(bytes)
}

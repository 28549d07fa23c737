//! The encrypted envelope, and AES-GCM.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use aws_lc_rs::aead::{AES_128_GCM, AES_192_GCM, AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use terrane_state::{Cipher, Error, Opened, Result, State};

use super::keys::{KeyProvider, Metadata, random};

const VERSION: &str = "v0";

/// The local history relies on `serial` coming first, as it does in OpenTofu's.
#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    serial: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lineage: Option<Arc<str>>,
    /// Base64 of each key provider's JSON.
    meta: Option<BTreeMap<String, String>>,
    #[serde(borrow)]
    encrypted_data: Cow<'a, str>,
    encryption_version: String,
}

fn envelope(bytes: &[u8]) -> Option<Envelope<'_>> {
    serde_json::from_slice(bytes.trim_prefix(b"\xef\xbb\xbf")).ok()
}

pub fn is_sealed(bytes: &[u8]) -> bool {
    envelope(bytes).is_some()
}

#[derive(Clone)]
pub enum Method {
    Unencrypted,
    AesGcm { name: String, keys: Arc<KeyProvider>, aad: Vec<u8> },
}

/// The method to write with, then its fallbacks.
pub struct Methods(pub Vec<Method>);

impl Cipher for Methods {
    fn encrypts(&self) -> bool {
        matches!(self.0.first(), Some(Method::AesGcm { .. }))
    }

    fn seal(&self, mut data: Vec<u8>, label: Option<&State>) -> Result<Vec<u8>> {
        let Some(Method::AesGcm { keys, aad, .. }) = self.0.first() else { return Ok(data) };
        let (key, metadata) = keys.new_key()?;
        let nonce = random(NONCE_LEN)?;
        let failed = |_| Error::Failed("AES-GCM could not encrypt the data.".into());
        let unique = Nonce::try_assume_unique_for_key(&nonce).map_err(failed)?;
        aes_key(&key)?.seal_in_place_append_tag(unique, Aad::from(aad), &mut data).map_err(failed)?;
        // Twelve bytes are a whole number of base64 groups, so the two parts can be encoded apart.
        let mut encoded = BASE64_STANDARD.encode(nonce);
        BASE64_STANDARD.encode_string(data, &mut encoded);
        let envelope = Envelope {
            serial: label.map(|state| state.serial),
            lineage: label.map(|state| state.lineage.clone()),
            meta: Some(metadata.into_iter().map(|(name, json)| (name, BASE64_STANDARD.encode(json))).collect()),
            encrypted_data: encoded.into(),
            encryption_version: VERSION.into(),
        };
        Ok(serde_json::to_vec(&envelope).expect("the envelope is plain data"))
    }

    fn open(&self, sealed: Vec<u8>) -> Result<Opened<Vec<u8>>> {
        let Some(envelope) = envelope(&sealed) else {
            if self.0.iter().any(|method| matches!(method, Method::Unencrypted)) {
                return Ok(Opened { content: sealed, outdated: self.encrypts() });
            }
            let reason = "It is not encrypted, or it is damaged. To start encrypting what is not yet, \
                          add a fallback whose method is \"unencrypted\".";
            return Err(Error::Failed(reason.into()));
        };
        if envelope.encryption_version != VERSION {
            let version = envelope.encryption_version;
            return Err(Error::Failed(format!(
                "Its encryption has version {version:?}, and we read only {VERSION:?}."
            )));
        }
        let decode = |text: &str| BASE64_STANDARD.decode(text).map_err(|_| Error::Failed("It is damaged.".into()));
        let metadata = envelope.meta.iter().flatten().map(|(name, json)| Ok((name.clone(), decode(json)?)));
        let metadata: Metadata = metadata.collect::<Result<_>>()?;
        let mut failures = String::new();
        for (position, method) in self.0.iter().enumerate() {
            let Method::AesGcm { name, keys, aad } = method else { continue };
            match keys.old_key(&metadata).and_then(|key| decrypt(&key, aad, decode(&envelope.encrypted_data)?)) {
                Ok(content) => return Ok(Opened { content, outdated: position > 0 }),
                Err(error) => failures += &format!("\n  {name}: {error}"),
            }
        }
        Err(Error::Failed(format!("It is encrypted, and no configured method can decrypt it.{failures}")))
    }
}

fn decrypt(key: &[u8], aad: &[u8], mut data: Vec<u8>) -> Result<Vec<u8>> {
    let wrong = |_| Error::Failed("The key is wrong, or the data is damaged.".into());
    let nonce = Nonce::try_assume_unique_for_key(data.get(..NONCE_LEN).unwrap_or_default()).map_err(wrong)?;
    let length = aes_key(key)?.open_within(nonce, Aad::from(aad), &mut data, NONCE_LEN..).map_err(wrong)?.len();
    data.truncate(length);
    Ok(data)
}

fn aes_key(key: &[u8]) -> Result<LessSafeKey> {
    let key = [&AES_128_GCM, &AES_192_GCM, &AES_256_GCM].into_iter().find_map(|size| UnboundKey::new(size, key).ok());
    key.map(LessSafeKey::new).ok_or_else(|| Error::Failed("AES-GCM needs a key of 16, 24 or 32 bytes.".into()))
}

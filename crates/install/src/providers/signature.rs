//! The OpenPGP signature over a release's checksum list.

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey};
use pgp::packet::SignatureType;
use pgp::types::KeyDetails;

use crate::error::{Result, invalid};

/// The id of the key that made the signature. As in the peers, a key that has expired since still counts: releases
/// outlive their keys.
pub fn signer<'a>(document: &[u8], signature: &[u8], armored_keys: impl Iterator<Item = &'a str>) -> Result<String> {
    let (signatures, _) = DetachedSignature::from_reader_many(signature)
        .map_err(|error| invalid!("the signature of its checksums cannot be read ({error})"))?;
    let over_data =
        |it: &DetachedSignature| matches!(it.signature.typ(), Some(SignatureType::Binary | SignatureType::Text));
    let signatures: Vec<_> = signatures.map_while(Result::ok).filter(over_data).collect();
    for armored in armored_keys {
        let (keys, _) = SignedPublicKey::from_string_many(armored.trim())
            .map_err(|error| invalid!("the registry's signing key cannot be read ({error})"))?;
        for key in keys.map_while(Result::ok) {
            if !is_revoked(&key) && signatures.iter().any(|signature| made_by(&key, signature, document)) {
                return Ok(key.legacy_key_id().to_string().to_uppercase());
            }
        }
    }
    Err(invalid!("the signature of its checksums is wrong, or by none of the keys that the registry lists"))
}

fn is_revoked(key: &SignedPublicKey) -> bool {
    key.details.revocation_signatures.iter().any(|revocation| revocation.verify_key(&key.primary_key).is_ok())
}

fn made_by(key: &SignedPublicKey, signature: &DetachedSignature, document: &[u8]) -> bool {
    signature.verify(key, document).is_ok()
        || key.public_subkeys.iter().any(|subkey| {
            let revoked = subkey.signatures.iter().any(|it| it.typ() == Some(SignatureType::SubkeyRevocation));
            !revoked && signature.verify(subkey, document).is_ok() && subkey.verify_bindings(&key.primary_key).is_ok()
        })
}

//! `rsadecrypt`, and bringing the three forms of an RSA key to the one that the library reads.

use aws_lc_rs::rsa::{Pkcs1PrivateDecryptingKey, PrivateDecryptingKey};
use dashu_int::UBig;
use terrane_value::Value;

use crate::functions::encoding::{from_base64, utf8};
use crate::functions::{FunctionError, Result};

pub(super) fn decrypt(ciphertext: &[u8], pem: &str) -> Result<Value> {
    let key = pkcs8(pem)
        .and_then(|der| Pkcs1PrivateDecryptingKey::new(PrivateDecryptingKey::from_pkcs8(&der).ok()?).ok())
        .ok_or(FunctionError::argument(1, "an RSA private key of 2048 to 8192 bits is required, as unencrypted PEM"))?;
    let mut buffer = vec![0; key.min_output_size()];
    let plaintext = key.decrypt(ciphertext, &mut buffer);
    utf8(plaintext.map_err(|_| FunctionError::new("the ciphertext was not encrypted for this key"))?.to_vec())
}

fn pkcs8(pem: &str) -> Option<Vec<u8>> {
    let (label, rest) = pem.split_once("-----BEGIN ")?.1.split_once("-----")?;
    let body = from_base64(&rest.split_once("-----END ")?.0.replace([' ', '\t'], "")).ok()?;
    match label {
        "PRIVATE KEY" => Some(body),
        "RSA PRIVATE KEY" => Some(wrap_pkcs1(&body)),
        "OPENSSH PRIVATE KEY" => Some(wrap_pkcs1(&pkcs1_from_openssh(&body)?)),
        _ => None,
    }
}

const INTEGER: u8 = 0x02;
const OCTET_STRING: u8 = 0x04;
const SEQUENCE: u8 = 0x30;

fn der(tag: u8, content: &[u8]) -> Vec<u8> {
    let length = UBig::from(content.len()).to_be_bytes();
    match content.len() {
        short @ ..0x80 => [&[tag, short as u8], content].concat(),
        _ => [&[tag, 0x80 | length.len() as u8], &*length, content].concat(),
    }
}

fn der_integer(value: &UBig) -> Vec<u8> {
    let bytes = value.to_be_bytes();
    let sign: &[u8] = if bytes.first().is_none_or(|first| *first >= 0x80) { &[0] } else { &[] };
    der(INTEGER, &[sign, &bytes].concat())
}

/// RFC 5208: a version, the algorithm `rsaEncryption` with no parameters, and the key.
fn wrap_pkcs1(key: &[u8]) -> Vec<u8> {
    let algorithm = der(SEQUENCE, b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01\x05\x00");
    der(SEQUENCE, &[der_integer(&UBig::ZERO), algorithm, der(OCTET_STRING, key)].concat())
}

/// Takes a field that starts with its length.
fn field<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_be_bytes(bytes.split_off(..4)?.try_into().ok()?);
    bytes.split_off(..length as usize)
}

fn pkcs1_from_openssh(key: &[u8]) -> Option<Vec<u8>> {
    // No cipher, no key derivation, no options for it, and one key.
    let mut rest = key.strip_prefix(b"openssh-key-v1\0\0\0\0\x04none\0\0\0\x04none\0\0\0\0\0\0\0\x01")?;
    let (_public, private) = (field(&mut rest)?, field(&mut rest)?);
    let mut rest = private.get(8..)?.strip_prefix(b"\0\0\0\x07ssh-rsa")?;
    let mut number = || field(&mut rest).map(UBig::from_be_bytes).filter(|number| *number > UBig::ONE);
    let (n, e, d, q_inverse, p, q) = (number()?, number()?, number()?, number()?, number()?, number()?);
    let (d_mod_p, d_mod_q) = (&d % (&p - 1u8), &d % (&q - 1u8));
    let fields = [UBig::ZERO, n, e, d, p, q, d_mod_p, d_mod_q, q_inverse];
    Some(der(SEQUENCE, &fields.iter().flat_map(der_integer).collect::<Vec<_>>()))
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::encoding::AsDer;
    use aws_lc_rs::rsa::{KeySize, Pkcs1PublicEncryptingKey};

    use super::*;
    use crate::functions::encoding::base64_value;

    #[test]
    fn both_der_forms_of_a_key_decrypt() {
        let key = PrivateDecryptingKey::generate(KeySize::Rsa2048).unwrap();
        let mut ciphertext = [0; 256];
        Pkcs1PublicEncryptingKey::new(key.public_key()).unwrap().encrypt(b"secret", &mut ciphertext).unwrap();
        let pkcs8 = key.as_der().unwrap();
        // At this size, the wrapping before the inner key is 26 bytes.
        for (label, der) in [("PRIVATE KEY", pkcs8.as_ref()), ("RSA PRIVATE KEY", &pkcs8.as_ref()[26..])] {
            let body = base64_value(der).unwrap();
            let pem = format!("-----BEGIN {label}-----\r\n{}\r\n-----END {label}-----", body.as_str().unwrap());
            assert_eq!(decrypt(&ciphertext, &pem).unwrap(), "secret".into());
            assert!(decrypt(&ciphertext[1..], &pem).is_err());
        }
    }
}

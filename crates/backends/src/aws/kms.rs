//! Data keys from AWS KMS.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use terrane_state::{Error, Result};

use super::arguments::SIGN_IN;
use super::session::Session;
use crate::arguments::{Settings, Table, text};
use crate::web::unexpected;

pub const ARGUMENTS: Table = &[&[text("kms_key_id").required(), text("key_spec").required()], SIGN_IN];

pub struct Kms(Settings);

impl Kms {
    pub fn new(settings: Settings) -> Result<Self> {
        match &*settings.text_or("key_spec", "") {
            "AES_128" | "AES_256" => Ok(Self(settings)),
            other => Err(Error::Failed(format!("\"key_spec\" is {other:?}, not AES_128 or AES_256."))),
        }
    }

    /// A new key, and the same key encrypted, in base64.
    pub fn generate(&self) -> Result<(Vec<u8>, String)> {
        let (key, answer) = self.call("GenerateDataKey", json!({"KeySpec": self.0.text("key_spec")}))?;
        Ok((key, answer["CiphertextBlob"].as_str().ok_or_else(|| unexpected("get a key from AWS KMS"))?.into()))
    }

    pub fn decrypt(&self, encrypted: &str) -> Result<Vec<u8>> {
        Ok(self.call("Decrypt", json!({"CiphertextBlob": encrypted}))?.0)
    }

    /// A cipher is called from synchronous code on any thread, the runtime's own included, so this brings its own.
    fn call(&self, operation: &str, mut input: Value) -> Result<(Vec<u8>, Value)> {
        const ACTION: &str = "get a key from AWS KMS";
        input["KeyId"] = self.0.text("kms_key_id").into();
        let ask = async {
            let reply = Session::new(&self.0)?.call("kms", &format!("TrentService.{operation}"), input).await?;
            reply.success(ACTION)?.json::<Value>(ACTION)
        };
        let run = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.map_err(|error| Error::Failed(format!("Cannot {ACTION}: {error}.")))?.block_on(ask)
        };
        let answer = std::thread::scope(|scope| scope.spawn(run).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let key = answer["Plaintext"].as_str().and_then(|key| BASE64_STANDARD.decode(key).ok());
        Ok((key.ok_or_else(|| unexpected(ACTION))?, answer))
    }
}

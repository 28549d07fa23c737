//! Logging in: with the private key, then the password, then the agent's keys.

use russh::client::{Handle, KeyboardInteractiveAuthResponse};
use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::AgentClient;
use russh::keys::{HashAlg, PrivateKeyWithHashAlg, PublicKey};

use super::Result;
use super::connect::Client;
use super::target::{Agent, Host};

/// A server that keeps asking wants something other than the password.
const MAX_PROMPT_ROUNDS: usize = 3;

pub async fn authenticate(handle: &mut Handle<Client>, host: &Host, agent: Option<&Agent>) -> Result<bool> {
    if let Some(key) = &host.private_key {
        let key = PrivateKeyWithHashAlg::new(key.clone(), hash_for(handle, key.public_key()).await?);
        let result = match &host.certificate {
            Some(certificate) => handle.authenticate_openssh_cert(&host.user, key, certificate.clone()).await?,
            None => handle.authenticate_publickey(&host.user, key).await?,
        };
        if result.success() {
            return Ok(true);
        }
    }
    if let Some(password) = &host.password
        && (handle.authenticate_password(&host.user, password).await?.success()
            || answer_prompts(handle, &host.user, password).await?)
    {
        return Ok(true);
    }
    match agent {
        Some(agent) => with_agent(handle, &host.user, agent).await,
        None => Ok(handle.authenticate_none(&host.user).await?.success()),
    }
}

/// An RSA key can sign with several hashes, and servers have dropped the oldest.
async fn hash_for(handle: &Handle<Client>, key: &PublicKey) -> Result<Option<HashAlg>> {
    Ok(if key.algorithm().is_rsa() { handle.best_supported_rsa_hash().await?.flatten() } else { None })
}

async fn answer_prompts(handle: &mut Handle<Client>, user: &str, password: &str) -> Result<bool> {
    let mut response = handle.authenticate_keyboard_interactive_start(user, None).await?;
    for _ in 0..MAX_PROMPT_ROUNDS {
        let KeyboardInteractiveAuthResponse::InfoRequest { prompts, .. } = response else { break };
        response = handle.authenticate_keyboard_interactive_respond(vec![password.to_owned(); prompts.len()]).await?;
    }
    Ok(matches!(response, KeyboardInteractiveAuthResponse::Success))
}

async fn with_agent(handle: &mut Handle<Client>, user: &str, agent: &Agent) -> Result<bool> {
    let unreachable = |error| format!("the SSH agent cannot be used: {error}");
    let mut signer = AgentClient::connect_uds(&agent.socket).await.map_err(unreachable)?;
    let mut identities = signer.request_identities().await.map_err(unreachable)?;
    if let Some(preferred) = &agent.preferred {
        // A server allows only a few tries.
        let from_file = [preferred.clone(), format!("{preferred}.pub")]
            .iter()
            .find_map(|path| PublicKey::read_openssh_file(path).ok());
        let is_preferred = |identity: &AgentIdentity| {
            identity.comment().ends_with(preferred)
                || from_file.as_ref().is_some_and(|key| key.key_data() == identity.public_key().key_data())
        };
        identities.sort_by_key(|identity| !is_preferred(identity));
    }
    for identity in identities {
        let hash = hash_for(handle, &identity.public_key()).await?;
        let result = match identity {
            AgentIdentity::PublicKey { key, .. } => {
                handle.authenticate_publickey_with(user, key, hash, &mut signer).await?
            }
            AgentIdentity::Certificate { certificate, .. } => {
                handle.authenticate_certificate_with(user, certificate, hash, &mut signer).await?
            }
        };
        if result.success() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// OpenSSH checks passwords against the machine's own accounts, so these use a server in this process.
#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use russh::keys::ssh_key::private::Ed25519Keypair;
    use russh::server::{Auth, Config, Handler, Response, run_stream};
    use terrane_value::Value;
    use tokio::net::TcpListener;

    use super::super::connect::Link;
    use super::super::{Result, Target};

    struct Server {
        prompts: bool,
    }

    impl Handler for Server {
        type Error = russh::Error;

        async fn auth_password(&mut self, user: &str, password: &str) -> Result<Auth, Self::Error> {
            Ok(if !self.prompts && (user, password) == ("root", "right") { Auth::Accept } else { Auth::reject() })
        }

        async fn auth_keyboard_interactive<'a>(
            &'a mut self,
            _user: &str,
            _submethods: &str,
            response: Option<Response<'a>>,
        ) -> Result<Auth, Self::Error> {
            Ok(match response.and_then(|mut answers| answers.next()) {
                Some(answer) if answer == "right" => Auth::Accept,
                None if self.prompts => Auth::Partial {
                    name: "".into(),
                    instructions: "".into(),
                    prompts: vec![("?".into(), false)].into(),
                },
                _ => Auth::reject(),
            })
        }
    }

    #[tokio::test]
    async fn a_password_is_sent_or_typed_at_a_prompt() {
        for (prompts, password) in [(false, "right"), (true, "right"), (false, "wrong"), (true, "wrong")] {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let port = i32::from(listener.local_addr().unwrap().port());
            let mut config = Config::default();
            config.keys = vec![Ed25519Keypair::from_seed(&[1; 32]).into()];
            config.auth_rejection_time = Default::default();
            tokio::spawn(
                async move { run_stream(Arc::new(config), listener.accept().await?.0, Server { prompts }).await },
            );

            let block = [
                ("host", "127.0.0.1".into()),
                ("port", port.into()),
                ("password", password.into()),
                ("agent", false.into()),
            ];
            let outcome = Link::attempt(&Target::from_block(&Value::object(block)).unwrap()).await;
            let refusal = (password == "wrong").then(|| format!("SSH authentication failed for root@127.0.0.1:{port}"));
            assert_eq!(outcome.err().map(|error| error.to_string()), refusal);
        }
    }
}

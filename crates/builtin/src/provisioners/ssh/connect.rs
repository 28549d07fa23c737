//! Reaching a machine: through any proxy and bastion, checking host keys, and again until it is up.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use russh::client::{self, ChannelOpenHandle, Config, Handle, Handler, Msg};
use russh::keys::ssh_key::certificate::CertType;
use russh::keys::{Algorithm, HashAlg, PublicKey, PublicKeyOrCertificate};
use russh::{Channel, Preferred};
use terrane_provider::Output;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpStream, UnixStream};
use tokio::time::{sleep, timeout};

use super::target::{Host, Proxy, Target};
use super::{Result, auth};

/// One attempt may take this long, so that a machine that drops packets while it boots is dialled again.
const ATTEMPT: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const MAX_PROXY_REPLY: usize = 16 << 10;

pub struct Link {
    pub handle: Handle<Client>,
    _bastion: Option<Handle<Client>>,
}

impl Link {
    /// A new machine refuses connections, and then logins, until it has booted. So every failure is tried again.
    pub async fn open(target: &Target, output: Output<'_>) -> Result<Self> {
        output(&format!("Connecting to {}@{} over SSH...", target.machine.user, target.machine.address()));
        let mut last_failure = "there was no answer".to_owned();
        let attempts = async {
            let mut pause = Duration::from_millis(250);
            loop {
                match timeout(ATTEMPT, Self::attempt(target)).await {
                    Ok(Ok(link)) => return link,
                    Ok(Err(error)) => last_failure = error.to_string(),
                    Err(_) => {}
                }
                sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
        };
        let link = timeout(target.timeout, attempts).await.map_err(|_| {
            format!(
                "No connection to {} within the timeout of {:?}. Last error: {last_failure}",
                target.machine.address(),
                target.timeout
            )
        })?;
        output("Connected!");
        Ok(link)
    }

    pub async fn attempt(target: &Target) -> Result<Self> {
        let Target { machine, bastion, proxy, .. } = target;
        let first = bastion.as_ref().unwrap_or(machine);
        let stream = match proxy {
            Some(proxy) => tunnel(proxy, first).await?,
            None => TcpStream::connect((&*first.name, first.port)).await?,
        };
        stream.set_nodelay(true)?;
        let handle = log_in(stream, first, target, bastion.is_none()).await?;
        if bastion.is_none() {
            return Ok(Self { handle, _bastion: None });
        }
        let onward = handle.channel_open_direct_tcpip(&machine.name, machine.port.into(), "127.0.0.1", 0).await;
        let onward = onward.map_err(|error| format!("the bastion could not reach the machine: {error}"))?;
        Ok(Self { handle: log_in(onward.into_stream(), machine, target, true).await?, _bastion: Some(handle) })
    }
}

async fn tunnel(proxy: &Proxy, host: &Host) -> Result<TcpStream> {
    let mut stream = TcpStream::connect((&*proxy.name, proxy.port)).await?;
    let login = proxy.login.as_ref().map(|login| format!("Proxy-Authorization: Basic {}\r\n", STANDARD.encode(login)));
    let request = format!("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", host.address(), login.unwrap_or_default());
    stream.write_all(request.as_bytes()).await?;
    // One byte at a time, because what follows the reply belongs to SSH.
    let mut reply = Vec::new();
    while !reply.ends_with(b"\r\n\r\n") && reply.len() < MAX_PROXY_REPLY {
        reply.push(stream.read_u8().await?);
    }
    let reply = String::from_utf8_lossy(&reply);
    let status = reply.lines().next().unwrap_or_default();
    match status.split(' ').nth(1) {
        Some(code) if code.starts_with('2') => Ok(stream),
        _ => Err(format!("the proxy answered {status:?}").into()),
    }
}

async fn log_in(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    host: &Host,
    target: &Target,
    forward_agent: bool,
) -> Result<Handle<Client>> {
    let mut config = Config::default();
    config.preferred = preferences(host.trusted_key.as_ref());
    config.keepalive_interval = Some(Duration::from_secs(10));
    config.keepalive_max = 12;
    let client = Client {
        host_name: host.name.clone(),
        trusted_key: host.trusted_key.clone(),
        agent_socket: target.agent.as_ref().filter(|_| forward_agent).map(|agent| agent.socket.clone()),
    };
    let mut handle = client::connect_stream(Arc::new(config), stream, client).await.map_err(|error| match error {
        russh::Error::UnknownKey => format!("{} does not have the expected host key", host.address()),
        error => format!("the SSH handshake with {} failed: {error}", host.address()),
    })?;
    match auth::authenticate(&mut handle, host, target.agent.as_ref()).await? {
        true => Ok(handle),
        false => Err(format!("SSH authentication failed for {}@{}", host.user, host.address()).into()),
    }
}

/// A host has keys of several kinds, and shows the kind that we ask for first.
fn preferences(trusted_key: Option<&PublicKey>) -> Preferred {
    let mut preferred = Preferred::default();
    if let Some(trusted) = trusted_key.map(PublicKey::algorithm) {
        let is_trusted_kind =
            |kind: &Algorithm| *kind == trusted || (kind.clone().is_rsa() && trusted.clone().is_rsa());
        preferred.key.to_mut().sort_by_key(|kind| !is_trusted_kind(kind));
        preferred.host_key_certificates = preferred.key.clone();
    }
    preferred
}

pub struct Client {
    host_name: String,
    trusted_key: Option<PublicKey>,
    agent_socket: Option<PathBuf>,
}

impl Handler for Client {
    type Error = russh::Error;

    /// Without `host_key` any host is accepted, as in the peers: a new machine's key is not known to anyone yet.
    async fn check_server_key(&mut self, presented: &PublicKeyOrCertificate) -> Result<bool, Self::Error> {
        let Some(trusted) = &self.trusted_key else { return Ok(true) };
        Ok(match presented {
            PublicKeyOrCertificate::PublicKey { key, .. } => key.key_data() == trusted.key_data(),
            PublicKeyOrCertificate::Certificate(certificate) if certificate.public_key() == trusted.key_data() => true,
            PublicKeyOrCertificate::Certificate(certificate) => {
                let names = certificate.valid_principals();
                certificate.cert_type() == CertType::Host
                    && certificate.critical_options().is_empty()
                    && (names.is_empty() || names.contains(&self.host_name))
                    && certificate.validate([&trusted.fingerprint(HashAlg::Sha256)]).is_ok()
            }
        })
    }

    async fn server_channel_open_agent_forward(
        &mut self,
        channel: Channel<Msg>,
        reply: ChannelOpenHandle,
        _session: &mut client::Session,
    ) -> Result<(), Self::Error> {
        // Dropping the reply refuses the channel.
        if let Some(socket) = &self.agent_socket
            && let Ok(mut agent) = UnixStream::connect(socket).await
        {
            reply.accept().await;
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut channel.into_stream(), &mut agent).await });
        }
        Ok(())
    }
}

//! Starts a plugin and connects to it, and turns every failure of a call into a problem that says what happened.

use std::error::Error;
use std::io;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use prost::Message;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};
use tokio::time::timeout;

use super::environment;
use super::grpc::{Channel, Failure, UNIMPLEMENTED};
use super::handshake::{Address, Endpoint};
use super::logs::LOGS;
use super::output::Output;
use super::package::LazyPackage;
use super::process::{DYING, Process, Roster};
use super::tls::Credentials;
use super::wire::{self, Method, Protocol};
use crate::{Origin, Problem};

pub struct Connection {
    source: String,
    pub protocol: Protocol,
    channel: Channel,
    /// `None` for a reattached provider.
    process: Option<Process>,
}

impl Connection {
    pub async fn launch(
        source: &str,
        package: &LazyPackage,
        patience: Duration,
        roster: &Arc<Roster>,
    ) -> Result<Self, Problem> {
        let launched = Self::start_and_open(source, package, patience, roster).await;
        // If the package is the problem, that is the error to give.
        let executable = package.get().await?.executable;
        launched.map_err(|reason| cannot_start(format!("{source} ({})", executable.display()), reason))
    }

    /// An error is the reason, as sentences.
    async fn start_and_open(
        source: &str,
        package: &LazyPackage,
        patience: Duration,
        roster: &Arc<Roster>,
    ) -> Result<Self, String> {
        // A Unix socket in a private folder needs no TLS. A plugin that wants more is started again for it.
        let (process, endpoint) = start(source, package, None, patience, roster).await?;
        if matches!(endpoint, Endpoint { address: Address::Unix(_), certificate: None, .. }) {
            return Self::open(source, endpoint, None, Some(process), patience).await;
        }
        drop(process);
        let credentials = Credentials::generate().map_err(|error| error.to_string())?;
        let certificate = Some(credentials.certificate_pem());
        let (process, endpoint) = start(source, package, certificate, patience, roster).await?;
        if endpoint.certificate.is_none() && !environment::is_set("TF_DISABLE_PLUGIN_TLS") {
            return Err("It listens on TCP without TLS, where any local user could call it. \
                        Set TF_DISABLE_PLUGIN_TLS=1 to accept that."
                .into());
        }
        Self::open(source, endpoint, Some(credentials), Some(process), patience).await
    }

    pub async fn reattach(source: &str, endpoint: &Endpoint, patience: Duration) -> Result<Self, Problem> {
        Self::open(source, endpoint.clone(), None, None, patience)
            .await
            .map_err(|reason| cannot_start(format!("{source} (from TF_REATTACH_PROVIDERS)"), reason))
    }

    async fn open(
        source: &str,
        endpoint: Endpoint,
        credentials: Option<Credentials>,
        process: Option<Process>,
        patience: Duration,
    ) -> Result<Self, String> {
        let tls = credentials.zip(endpoint.certificate);
        let connect = async {
            match &endpoint.address {
                Address::Unix(path) => channel_over(UnixStream::connect(path).await?, tls).await,
                Address::Tcp(address) => {
                    let stream = TcpStream::connect(address).await?;
                    stream.set_nodelay(true)?;
                    channel_over(stream, tls).await
                }
            }
        };
        let channel = match timeout(patience, connect).await.unwrap_or_else(|elapsed| Err(elapsed.into())) {
            Ok(channel) => channel,
            Err(error) => {
                let obituary = obituary(process.as_ref()).await.unwrap_or_default();
                return Err(format!("Connecting to it failed: {error}. {obituary}"));
            }
        };
        if let Some(process) = &process {
            tokio::spawn(drain_printed(channel.clone(), process.output.clone()));
        }
        Ok(Self { source: source.to_owned(), protocol: endpoint.protocol, channel, process })
    }

    pub fn is_alive(&self) -> bool {
        self.channel.is_open() && !self.process.as_ref().is_some_and(Process::has_exited)
    }

    pub async fn call<R: Message + Default>(&self, method: Method, request: &impl Message) -> Result<R, Problem> {
        let reply = self.call_undecoded(method, request).await?;
        R::decode(reply).map_err(|error| self.malformed(format!("its reply to {}: {error}", method.name())))
    }

    pub async fn call_undecoded(&self, method: Method, request: &impl Message) -> Result<Bytes, Problem> {
        self.call_if_implemented(method, request).await?.ok_or_else(|| {
            let detail = format!("The provider {} does not implement {}.", self.source, method.name());
            Problem::error("Unsupported by the provider", detail).with_origin(Origin::NotSent)
        })
    }

    /// The undecoded reply, or `None` from a provider that is older than the method.
    pub async fn call_if_implemented(&self, method: Method, request: &impl Message) -> Result<Option<Bytes>, Problem> {
        let reply = match self.is_alive() {
            true => self.channel.call(method.path(self.protocol), request).await,
            false => Err(Failure::Closed),
        };
        match reply {
            Ok(reply) => Ok(Some(reply)),
            Err(Failure::Status { code: UNIMPLEMENTED, .. }) => Ok(None),
            Err(failure) => Err(Box::pin(self.explain(method, failure)).await),
        }
    }

    async fn explain(&self, method: Method, failure: Failure) -> Problem {
        let (source, method) = (&self.source, method.name());
        let obituary = match failure {
            Failure::Closed | Failure::Broken(_) => obituary(self.process.as_ref()).await,
            Failure::Status { .. } | Failure::Garbled(_) => None,
        };
        let (origin, summary, detail) = match (&failure, obituary) {
            (Failure::Closed, obituary) => {
                let detail =
                    format!("The provider {source} was gone before {method}. {}", obituary.unwrap_or_default());
                (Origin::NotSent, "Provider is no longer running", detail)
            }
            (_, Some(obituary)) => {
                (Origin::Crashed, "Provider crashed", format!("The provider {source} died during {method}. {obituary}"))
            }
            _ => {
                (Origin::Transport, "Provider call failed", format!("Calling {method} on {source} failed: {failure}."))
            }
        };
        Problem::error(summary, detail).with_origin(origin)
    }

    pub fn malformed(&self, what: impl std::fmt::Display) -> Problem {
        let detail = format!("The provider {} has a bug. terrane cannot use {what}.", self.source);
        Problem::error("Provider returned an invalid reply", detail).with_origin(Origin::Malformed)
    }
}

pub fn cannot_start(provider: impl std::fmt::Display, reason: String) -> Problem {
    Problem::error("Provider failed to start", format!("terrane could not start {provider}. {}", reason.trim_end()))
        .with_origin(Origin::NotSent)
}

async fn obituary(process: Option<&Process>) -> Option<String> {
    process?.obituary().await
}

async fn start(
    source: &str,
    package: &LazyPackage,
    certificate: Option<String>,
    patience: Duration,
    roster: &Arc<Roster>,
) -> Result<(Process, Endpoint), String> {
    let logs = LOGS.as_ref().map_err(|error| format!("TF_LOG_PATH cannot be opened: {error}."))?.as_ref();
    let name = source.rsplit('/').next().unwrap_or(source).to_owned();
    let output = Output::new(&format!("provider.{name}"), logs);
    let package = package.clone();
    let command = move || {
        let package = package.get_blocking().map_err(|problem| io::Error::other(problem.summary))?;
        let mut command = Command::new(package.executable);
        environment::prepare(&mut command, &name, certificate.as_deref(), logs.is_some());
        Ok(command)
    };
    let spawned = Process::spawn(command, output, roster.clone()).await;
    let (process, mut first_line) = spawned.map_err(|error| format!("Running it failed: {error}."))?;

    let announced = async {
        tokio::select! {
            biased;
            line = &mut first_line => line.unwrap_or_default(),
            // The line may still be in the pipe, or a child of the plugin may be holding that open.
            _ = process.exited() => timeout(DYING, first_line).await.map(Result::unwrap_or_default).unwrap_or_default(),
        }
    };
    let endpoint = match timeout(patience, announced).await {
        Ok(line) if line.is_empty() => {
            return Err(process.obituary().await.unwrap_or_else(|| "It printed no handshake line.".into()));
        }
        Ok(line) => Endpoint::from_line(&line),
        Err(_) => Err(format!("It did not answer within {} s.", patience.as_secs())),
    };
    let endpoint = endpoint.map_err(|reason| reason + &process.output.last_words())?;
    Ok((process, endpoint))
}

async fn channel_over(
    io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    tls: Option<(Credentials, Vec<u8>)>,
) -> Result<Channel, Box<dyn Error + Send + Sync>> {
    Ok(match tls {
        Some((credentials, certificate)) => Channel::over(credentials.connect(io, certificate).await?).await?,
        None => Channel::over(io).await?,
    })
}

/// Go plugins send what their own code prints over this stream, and block in the middle of a call if nobody reads it.
/// Other plugins don't implement it.
async fn drain_printed(channel: Channel, output: Arc<Output>) -> Result<(), Failure> {
    let mut pieces = channel.stream("/plugin.GRPCStdio/StreamStdio", &()).await?;
    while let Some(piece) = pieces.next().await? {
        if let Ok(printed) = wire::Printed::decode(piece) {
            output.log(None, printed.data.trim_ascii_end());
        }
    }
    Ok(())
}

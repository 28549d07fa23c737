//! Getting a token from a host: OAuth's authorization code grant with PKCE, or a page where the user makes one.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use url::Url;

use super::{Client, connection, endpoint, read_document, resolve, shown};
use crate::error::{Error, Result, invalid};
use crate::os;

/// How a host hands out tokens.
pub enum Flow {
    Browser(Grant),
    /// The user makes a token on a page, and pastes it.
    Paste(TokenPage),
}

pub struct Grant {
    base: Url,
    service: LoginService,
}

pub struct TokenPage {
    api: Url,
}

#[derive(Deserialize)]
struct LoginService {
    client: String,
    grant_types: Option<Vec<String>>,
    authz: String,
    token: String,
    ports: Option<(u16, u16)>,
    #[serde(default)]
    scopes: Vec<String>,
}

pub async fn flow(client: &Client<'_>, host: &str) -> Result<Flow> {
    let services = client.services(host).await?;
    let service = services.by_id.get("login.v1").and_then(|service| LoginService::deserialize(service).ok());
    let has_code = |grants: &Vec<String>| grants.iter().any(|grant| grant == "authz_code");
    match service.filter(|service| service.grant_types.as_ref().is_none_or(has_code)) {
        Some(service) => Ok(Flow::Browser(Grant { base: services.base, service })),
        None => match services.url("tfe.v2")? {
            Some(api) => Ok(Flow::Paste(TokenPage { api })),
            None => Err(invalid!("it does not offer the login protocol with the authorization code grant")),
        },
    }
}

impl Grant {
    /// Sends the user to the host, waits for the browser to come back, and trades its code for a token.
    pub async fn run(&self, client: &Client<'_>) -> Result<String> {
        let (listener, port) = listen(self.service.ports).await?;
        let redirect = format!("http://localhost:{port}/login");
        let (state, verifier) = (random_text()?, random_text()?);
        let mut page = resolve(&self.base, &self.service.authz)?;
        page.query_pairs_mut()
            .extend_pairs([("client_id", &*self.service.client), ("response_type", "code"), ("state", &state)])
            .append_pair("redirect_uri", &redirect)
            .append_pair("code_challenge_method", "S256")
            .append_pair("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes())))
            .extend_pairs((!self.service.scopes.is_empty()).then(|| ("scope", self.service.scopes.join(" "))));
        show_page(client, &page);
        let code = wait_for_code(&listener, &state).await?;

        #[derive(Deserialize)]
        struct Granted {
            access_token: String,
        }
        let url = resolve(&self.base, &self.service.token)?;
        let request = client.http(&url)?.post(url.clone()).form(&[
            ("grant_type", "authorization_code"),
            ("client_id", &self.service.client),
            ("code", &code),
            ("redirect_uri", &redirect),
            ("code_verifier", &verifier),
        ]);
        Ok(read_document(send(request, &url).await?).await?.json::<Granted>()?.access_token)
    }
}

impl TokenPage {
    pub fn show(&self, client: &Client<'_>) -> Result<()> {
        resolve(&self.api, "/app/settings/tokens?source=terraform-login").map(|page| show_page(client, &page))
    }

    /// Asks the host whether it knows the token.
    pub async fn check(&self, client: &Client<'_>, token: &str) -> Result<()> {
        let url = endpoint(&self.api, &["account", "details"]);
        send(client.http(&url)?.get(url.clone()).bearer_auth(token), &url).await.map(drop)
    }
}

async fn send(request: reqwest::RequestBuilder, url: &Url) -> Result<reqwest::Response> {
    let response = request.send().await.map_err(|error| connection(url, error))?;
    let status = response.status();
    if status.is_success() { Ok(response) } else { Err(Error::Status { url: shown(url), status }) }
}

fn show_page(client: &Client<'_>, page: &Url) {
    client.progress.say(&format!("Open this page, if your browser has not already done so:\n    {page}\n"));
    if let Err(error) = os::open_browser(page.as_str()) {
        tracing::debug!("cannot open a browser: {error}");
    }
}

fn random_text() -> Result<String> {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| invalid!("the system gave no random numbers"))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

async fn listen(ports: Option<(u16, u16)>) -> Result<(TcpListener, u16)> {
    let (first, last) = ports.unwrap_or((0, 0));
    for port in first..=last {
        if let Ok(listener) = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await
            && let Ok(address) = listener.local_addr()
        {
            return Ok((listener, address.port()));
        }
    }
    Err(invalid!("no port from {first} to {last} is free for the browser to come back to"))
}

/// Other requests, such as for an icon or with a forged `state`, are turned away and the wait goes on.
async fn wait_for_code(listener: &TcpListener, state: &str) -> Result<String> {
    loop {
        let (mut stream, _) =
            listener.accept().await.map_err(|error| invalid!("the browser cannot connect: {error}"))?;
        // Browsers open spare connections and send nothing on them.
        let query = tokio::time::timeout(Duration::from_secs(2), read_query(&mut stream)).await.ok().flatten();
        let query = query.filter(|query| query.get("state").is_some_and(|sent| sent == state));
        let (status, text) = match &query {
            Some(_) => ("200 OK", "You can close this page and go back to the terminal."),
            None => ("400 Bad Request", "This is not the reply that terrane is waiting for."),
        };
        let head = format!("HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {}", text.len());
        stream.write_all(format!("{head}\r\nConnection: close\r\n\r\n{text}").as_bytes()).await.ok();
        if let Some(mut query) = query {
            let refusal = query.remove("error_description").or(query.remove("error")).unwrap_or_default();
            return query.remove("code").ok_or_else(|| invalid!("it refused the login: {refusal:?}"));
        }
    }
}

async fn read_query(stream: &mut TcpStream) -> Option<HashMap<String, String>> {
    let mut lines = BufReader::new(stream.take(64 << 10)).lines();
    let request = lines.next_line().await.ok()??;
    while !lines.next_line().await.ok()??.is_empty() {}
    let (_, query) = request.split(' ').nth(1)?.split_once('?')?;
    Some(url::form_urlencoded::parse(query.as_bytes()).into_owned().collect())
}

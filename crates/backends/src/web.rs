//! HTTP for all stores: time limits, retries, and errors that hold no secrets.

use std::fmt::Display;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use chrono::{DateTime, TimeDelta, Utc};
use http::header::{AUTHORIZATION, CONTENT_TYPE, DATE, RETRY_AFTER};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::redirect::Policy;
use reqwest::{ClientBuilder, NoProxy, Proxy};
use serde::de::DeserializeOwned;
use terrane_state::{Error, Result};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};
use url::Url;

use crate::arguments::variable;
use crate::tls::Tls;

/// How long a server may say nothing. It is well inside a lease, so one hung call doesn't cost the lock.
const SILENCE: Duration = Duration::from_secs(20);
/// An upload gets more time for its size, at this many bytes a second.
const SLOWEST_UPLOAD: u64 = 100_000;

const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct Web {
    client: reqwest::Client,
    pub retries: Retries,
    /// The server's clock less ours, in seconds.
    skew: AtomicI64,
}

#[derive(Clone, Copy)]
pub struct Retries {
    pub count: u32,
    pub shortest: Duration,
    pub longest: Duration,
    pub silence: Duration,
}

/// A request that can be sent more than once.
#[derive(Clone)]
pub struct Call {
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// Follows only the redirects that keep the method: a write that became a GET would look as if it had worked.
pub fn builder(tls: &Tls) -> Result<ClientBuilder> {
    let keeps_method = |status| matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let policy = Policy::custom(move |attempt| {
        let same_origin = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
        let follow = keeps_method(attempt.status()) && same_origin && attempt.previous().len() < 10;
        if follow { attempt.follow() } else { attempt.stop() }
    });
    let agent = concat!("terrane/", env!("CARGO_PKG_VERSION"));
    let builder = reqwest::Client::builder().user_agent(agent).connect_timeout(Duration::from_secs(10));
    with_proxies(builder.redirect(policy).tls_backend_preconfigured(tls.for_https()?), |_| None)
}

/// Uses the proxies that `given` names, or else the environment's. As in Go, loopback is never proxied; nor are the
/// addresses where containers and instances get their credentials.
pub fn with_proxies(builder: ClientBuilder, given: impl Fn(&str) -> Option<String>) -> Result<ClientBuilder> {
    const LOCAL: &str = "localhost,127.0.0.0/8,::1,169.254.0.0/16,fd00:ec2::/32";
    let setting = |name: &str| given(name).or_else(|| variable(&name.to_uppercase())).or_else(|| variable(name));
    let direct = NoProxy::from_string(&format!("{LOCAL},{}", setting("no_proxy").unwrap_or_default()));
    let mut builder = builder.no_proxy();
    for (name, proxy) in [("http_proxy", Proxy::http as fn(String) -> _), ("https_proxy", Proxy::https)] {
        if let Some(url) = setting(name) {
            let proxy = proxy(url).map_err(|_| Error::Failed(format!("The setting {name} is not a URL.")))?;
            builder = builder.proxy(proxy.no_proxy(direct.clone()));
        }
    }
    Ok(builder)
}

impl Web {
    pub fn new(builder: ClientBuilder) -> Result<Self> {
        let client =
            builder.build().map_err(|error| Error::Failed(format!("Cannot set up HTTP: {}.", causes(&error))))?;
        let (shortest, longest) = (Duration::from_millis(250), Duration::from_secs(2));
        Ok(Self { client, retries: Retries { count: 3, shortest, longest, silence: SILENCE }, skew: 0.into() })
    }

    pub fn usual() -> Result<Self> {
        Self::new(builder(&Tls::default())?)
    }

    /// For this machine's own metadata service, which no proxy can reach for us.
    pub fn direct() -> Result<Self> {
        Self::new(builder(&Tls::default())?.no_proxy())
    }

    /// The time by the server's clock, which all who share a lock can agree on.
    pub fn now(&self) -> DateTime<Utc> {
        Utc::now() + TimeDelta::seconds(self.skew.load(Ordering::Relaxed))
    }

    /// Any status is `Ok`. One that asks for another try is returned once the tries are used up.
    pub async fn send(&self, call: &Call) -> Result<Reply> {
        let Retries { count, shortest, longest, .. } = self.retries;
        for attempt in 0..count {
            let asked = match self.send_once(call).await {
                Err(Error::Unavailable(_)) => None,
                Ok(reply) if reply.is_transient() => {
                    reply.header(RETRY_AFTER.as_str()).and_then(|text| text.parse().ok())
                }
                other => return other,
            };
            let pause = shortest.saturating_mul(2_u32.saturating_pow(attempt)).min(longest);
            sleep(asked.map_or(pause, |seconds| Duration::from_secs(seconds).min(SILENCE))).await;
        }
        self.send_once(call).await
    }

    pub async fn send_once(&self, call: &Call) -> Result<Reply> {
        // The rest of a URL can hold a password or a signature.
        let server = call.url.origin().ascii_serialization();
        let silent = |_| Error::Unavailable(format!("{server} gave no answer in time."));
        let failed = |error: reqwest::Error| {
            let kind = if error.is_builder() { Error::Failed } else { Error::Unavailable };
            kind(format!("Cannot reach {server}: {}.", causes(&error.without_url())))
        };
        let mut request = self.client.request(call.method.clone(), call.url.clone()).headers(call.header_map()?);
        if !call.body.is_empty() {
            request = request.body(call.body.clone());
        } else if matches!(call.method, Method::PUT | Method::POST) {
            request = request.header(http::header::CONTENT_LENGTH, 0);
        }
        let silence = self.retries.silence;
        let allowed = silence + Duration::from_secs(call.body.len() as u64 / SLOWEST_UPLOAD);
        let mut response = timeout(allowed, request.send()).await.map_err(silent)?.map_err(failed)?;
        let date = response.headers().get(DATE).and_then(|date| DateTime::parse_from_rfc2822(date.to_str().ok()?).ok());
        if let Some(date) = date {
            self.skew.store((date.to_utc() - Utc::now()).num_seconds(), Ordering::Relaxed);
        }
        let mut body = Vec::new();
        while let Some(chunk) = timeout(silence, response.chunk()).await.map_err(silent)?.map_err(failed)? {
            body.extend_from_slice(&chunk);
        }
        Ok(Reply { status: response.status(), headers: std::mem::take(response.headers_mut()), body })
    }

    /// For a call whose success is a JSON document. `action` completes "Cannot …".
    pub async fn json<T: DeserializeOwned>(&self, call: &Call, action: &str) -> Result<T> {
        self.send(call).await?.success(action)?.json(action)
    }
}

impl Call {
    pub fn new(method: Method, url: Url) -> Self {
        Self { method, url, headers: Vec::new(), body: Bytes::new() }
    }

    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.into()));
        self
    }

    pub fn headers(mut self, headers: impl IntoIterator<Item = (String, String)>) -> Self {
        self.headers.extend(headers);
        self
    }

    pub fn bearer(self, token: &str) -> Self {
        self.header(AUTHORIZATION.as_str(), format!("Bearer {token}"))
    }

    /// Adds to the query, with a space as `%20`, which is what signatures expect.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        let before = self.url.query().map(|query| format!("{query}&")).unwrap_or_default();
        self.url.set_query(Some(&format!("{before}{}", form(&[(name, value)]))));
        self
    }

    pub fn query_if(self, name: &str, value: Option<&str>) -> Self {
        value.into_iter().fold(self, |call, value| call.query(name, value))
    }

    pub fn body(self, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..self.header(CONTENT_TYPE.as_str(), content_type) }
    }

    pub fn json(self, body: impl Into<Bytes>) -> Self {
        self.body("application/json", body)
    }

    pub fn form(self, fields: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        self.body("application/x-www-form-urlencoded", form(fields).replace("%20", "+"))
    }

    fn header_map(&self) -> Result<HeaderMap> {
        let checked = self.headers.iter().map(|(name, value)| {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            header.ok_or_else(|| Error::Failed(format!("The header {name:?} has characters that HTTP doesn't allow.")))
        });
        checked.collect()
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<String> {
        Some(self.headers.get(name)?.to_str().ok()?.to_owned())
    }

    fn is_transient(&self) -> bool {
        matches!(self.status.as_u16(), 408 | 429 | 500 | 502..=504)
    }

    pub fn says(&self, code: &str) -> bool {
        String::from_utf8_lossy(&self.body).contains(code)
    }

    /// `action` completes "Cannot …".
    pub fn success(self, action: &str) -> Result<Self> {
        if self.status.is_success() {
            return Ok(self);
        }
        let kind = if self.is_transient() { Error::Unavailable } else { Error::Failed };
        Err(kind(
            format!("Cannot {action}: the server answered {}. {}", self.status, self.explanation()).trim_end().into(),
        ))
    }

    /// Only the fields meant for people: the rest of an error can repeat the request, tokens and all.
    fn explanation(&self) -> String {
        let text = String::from_utf8_lossy(&self.body);
        let json: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
        let in_json = ["/__type", "/message", "/Message", "/error", "/error/message", "/error_description"]
            .map(|pointer| json.pointer(pointer).and_then(|field| field.as_str()));
        let in_xml = ["Code", "Message"].map(|tag| Some(text.split_once(&format!("<{tag}>"))?.1.split_once('<')?.0));
        let joined = in_json.into_iter().chain(in_xml).flatten().collect::<Vec<_>>().join(": ");
        joined.replace(char::is_control, " ").chars().take(600).collect()
    }

    pub fn json<T: DeserializeOwned>(&self, action: &str) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|_| unexpected(action))
    }

    pub fn xml<T: DeserializeOwned>(&self, action: &str) -> Result<T> {
        quick_xml::de::from_reader(&self.body[..]).map_err(|_| unexpected(action))
    }
}

pub fn unexpected(action: &str) -> Error {
    Error::Failed(format!("Cannot {action}: the server's answer is not in the expected form."))
}

pub fn causes(error: &(impl std::error::Error + ?Sized)) -> String {
    let chain = std::iter::successors(error.source(), |cause| cause.source());
    chain.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}

/// `what` names the setting, since the text may hold a password.
pub fn parse_url(text: &str, what: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::Failed(format!("{what} is not an HTTP or HTTPS URL.")))
}

pub fn escape(text: &str) -> impl Display {
    utf8_percent_encode(text, UNRESERVED)
}

pub fn form(fields: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
    let pairs = fields.iter().map(|(name, value)| format!("{}={}", escape(name.as_ref()), escape(value.as_ref())));
    pairs.collect::<Vec<_>>().join("&")
}

/// `base` with a key after it, whose slashes stay. A URL can't keep `.` or `..`, so it would name another object.
pub fn join(base: &Url, key: &str) -> Result<Url> {
    if key.split('/').any(|segment| matches!(segment, "." | "..")) {
        return Err(Error::Failed(format!("The key {key:?} has \".\" or \"..\" as a part, which is not supported.")));
    }
    let mut url = base.clone();
    url.set_path(&format!("{}/{}", base.path().trim_end_matches('/'), escape(key).to_string().replace("%2F", "/")));
    Ok(url)
}

/// Credentials, fetched again shortly before they expire, so that a long run can still save.
pub struct Expiring<T>(Mutex<Option<(T, Option<SystemTime>)>>);

impl<T> Default for Expiring<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> Expiring<T> {
    /// `fetch` is only run if needed.
    pub async fn get(&self, fetch: impl Future<Output = Result<(T, Option<SystemTime>)>>) -> Result<T> {
        let mut cached = self.0.lock().await;
        let soon = SystemTime::now() + Duration::from_secs(120);
        if let Some((value, _)) = cached.as_ref().filter(|(_, expiry)| expiry.is_none_or(|expiry| expiry > soon)) {
            return Ok(value.clone());
        }
        Ok(cached.insert(fetch.await?).0.clone())
    }
}

/// An OAuth 2 server's answer.
#[derive(serde::Deserialize)]
pub struct Token {
    access_token: String,
    /// A number, or in Azure a string.
    #[serde(default)]
    expires_in: serde_json::Value,
}

impl Token {
    pub fn with_expiry(self) -> (String, Option<SystemTime>) {
        let seconds = self.expires_in.as_u64().or_else(|| self.expires_in.as_str()?.parse().ok()).unwrap_or(300);
        (self.access_token, SystemTime::now().checked_add(Duration::from_secs(seconds)))
    }
}

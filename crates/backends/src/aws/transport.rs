//! One HTTP client for all calls to AWS, so that the proxy and TLS arguments also cover the SDK's sign-in.

use std::fmt;
use std::sync::Arc;

use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use bytes::Bytes;
use terrane_state::Result;

use crate::arguments::{Settings, read_file, variable};
use crate::tls::Tls;
use crate::web::{self, Call, Web, parse_url};

pub fn web(settings: &Settings) -> Result<Web> {
    let roots = settings.text("custom_ca_bundle").map(|path| read_file(&path)).transpose()?;
    let tls = Tls { roots, ..Tls::default() }.insecure(settings.flag("insecure"));
    let mut web = Web::new(web::with_proxies(web::builder(&tls)?, |name| settings.text(name))?)?;
    let from_env = || variable("AWS_MAX_ATTEMPTS")?.parse().ok();
    web.retries.count = settings.number("max_retries")?.or_else(from_env).unwrap_or(5_u32).saturating_sub(1);
    Ok(web)
}

pub fn for_sdk(web: Arc<Web>) -> SharedHttpClient {
    http_client_fn(move |limits, _| {
        let limit = limits.connect_timeout().zip(limits.read_timeout()).map(|(connect, read)| connect + read);
        SharedHttpConnector::new(Connector { web: web.clone(), limit })
    })
}

struct Connector {
    web: Arc<Web>,
    /// Short for the metadata service, which most machines don't have.
    limit: Option<std::time::Duration>,
}

impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Connector")
    }
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let (web, limit) = (self.web.clone(), self.limit.unwrap_or(self.web.retries.silence));
        HttpConnectorFuture::new(async move {
            let sent = tokio::time::timeout(limit, forward(&web, request)).await;
            sent.map_err(|late| ConnectorError::timeout(late.into()))?.map_err(ConnectorError::io)
        })
    }
}

async fn forward(web: &Web, request: HttpRequest) -> Result<HttpResponse, Box<dyn std::error::Error + Send + Sync>> {
    let mut call = Call::new(request.method().parse()?, parse_url(request.uri(), "An AWS endpoint")?);
    call.headers = request.headers().iter().map(|(name, value)| (name.into(), value.into())).collect();
    call.headers.retain(|(name, _)| name != "content-length");
    call.body = Bytes::copy_from_slice(request.body().bytes().unwrap_or_default());
    let reply = web.send_once(&call).await?;
    let mut response = HttpResponse::new(reply.status.as_u16().try_into()?, reply.body.into());
    *response.headers_mut() = reply.headers.try_into()?;
    Ok(response)
}

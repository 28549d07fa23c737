//! Service discovery: from a host's name to the URLs of its protocols.

use serde_json::{Map, Value};
use url::Url;

use super::{Client, Login, resolve};
use crate::error::{Result, if_found, invalid};
use crate::hcl1::Node;
use crate::normal_host;

#[derive(Clone)]
pub struct Services {
    /// The discovery document, which its links are relative to.
    pub base: Url,
    pub by_id: Map<String, Value>,
}

impl Services {
    pub fn url(&self, id: &str) -> Result<Option<Url>> {
        self.by_id.get(id).and_then(Value::as_str).map(|link| resolve(&self.base, link)).transpose()
    }
}

impl Client<'_> {
    /// The base URL of a service such as `providers.v1`.
    pub(crate) async fn service(&self, host: &str, id: &str) -> Result<Url> {
        self.services(host).await?.url(id)?.ok_or_else(|| invalid!("the host {host} does not offer the service {id}"))
    }

    /// Concurrent callers share one request.
    pub(super) async fn services(&self, host: &str) -> Result<Services> {
        let host = normal_host(host)?;
        let cell = self.services.borrow_mut().entry(host.clone()).or_default().clone();
        cell.get_or_try_init(|| self.discover(&host)).await.cloned()
    }

    async fn discover(&self, host: &str) -> Result<Services> {
        let url = Url::parse(&format!("https://{host}/.well-known/terraform.json"));
        let base = url.map_err(|error| invalid!("{host}: {error}"))?;
        if let Some(services) = self.settings.hosts.get(host) {
            let by_id = services.iter().map(|(id, node)| (id.clone(), to_json(node))).collect();
            return Ok(Services { base, by_id });
        }
        Ok(match if_found(self.document(&base, Login::Token(host)).await)? {
            Some(document) => Services { by_id: document.json()?, base: document.url },
            None => Services { base, by_id: Map::new() },
        })
    }
}

fn to_json(node: &Node) -> Value {
    match node {
        Node::Text(text) => text.parse::<u16>().map_or_else(|_| text.as_str().into(), Value::from),
        Node::List(items) => items.iter().map(to_json).collect(),
        Node::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), to_json(value))).collect(),
    }
}

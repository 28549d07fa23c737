//! The `provider_installation` block: where each provider may come from.

use std::path::PathBuf;

use terrane_config::address::ProviderSource;
use url::Url;

use super::Settings;
use crate::error::{Result, invalid};
use crate::hcl1::Node;

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// The registry that the provider's own address names.
    Registry,
    Folder(PathBuf),
    Mirror(Url),
    OciMirror,
}

impl Origin {
    pub fn mirror(url: &str) -> Result<Self> {
        match Url::parse(&format!("{}/", url.trim_end_matches('/'))) {
            Ok(url) if url.scheme() == "https" => Ok(Self::Mirror(url)),
            _ => Err(invalid!("a network mirror needs an https: URL")),
        }
    }
}

#[derive(Clone)]
pub struct Method {
    pub origin: Origin,
    pub download_retries: Option<u32>,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

impl From<Origin> for Method {
    fn from(origin: Origin) -> Self {
        Self { origin, download_retries: None, include: Vec::new(), exclude: Vec::new() }
    }
}

/// Host, namespace and name, each of which may be `*`.
#[derive(Clone)]
struct Pattern([String; 3]);

impl Pattern {
    fn parse(text: &str, default_host: &str) -> Result<Self> {
        let lower = text.to_lowercase();
        let parts = match lower.split('/').collect::<Vec<_>>()[..] {
            [namespace, name] => [default_host, namespace, name],
            [host, namespace, name] if host != "*" || namespace == "*" => [host, namespace, name],
            _ => [""; 3],
        };
        let whole = parts.iter().all(|part| *part == "*" || !(part.is_empty() || part.contains('*')));
        if !whole || (parts[1] == "*" && parts[2] != "*") {
            return Err(invalid!("{text:?} is not a pattern like example.com/*/*, hashicorp/* or hashicorp/aws"));
        }
        Ok(Self(parts.map(str::to_owned)))
    }

    fn matches(&self, source: &ProviderSource) -> bool {
        let parts = [&source.host, &source.namespace, &source.name];
        self.0.iter().zip(parts).all(|(pattern, part)| pattern == "*" || **pattern == **part)
    }
}

impl Settings {
    /// The places to look for a provider, in order.
    pub(crate) fn methods_for(&self, source: &ProviderSource) -> Vec<Method> {
        let Some(methods) = &self.methods else {
            // A provider that the user has put on the disk is never looked up in its registry.
            let holds = |dir: &&PathBuf| crate::providers::provider_dir(dir, source).is_dir();
            let mirrors = self.implied_mirrors.iter().filter(holds);
            let mirrors: Vec<_> = mirrors.map(|dir| Origin::Folder(dir.clone()).into()).collect();
            return if mirrors.is_empty() { vec![Origin::Registry.into()] } else { mirrors };
        };
        let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(source));
        let applies = |method: &&Method| (method.include.is_empty() || any(&method.include)) && !any(&method.exclude);
        methods.iter().filter(applies).cloned().collect()
    }

    /// The same settings, but every provider comes from these places.
    pub fn with_origins(&self, origins: impl IntoIterator<Item = Origin>) -> Self {
        Self { methods: Some(origins.into_iter().map(Method::from).collect()), ..self.clone() }
    }

    pub(super) fn read_installation_block(&mut self, block: &Node) -> Result<()> {
        if self.methods.is_some() {
            return Err(invalid!("only one provider_installation block is allowed"));
        }
        let mut methods = Vec::new();
        for (kind, bodies) in block.fields("provider_installation")? {
            for body in bodies.blocks() {
                if kind == "dev_overrides" {
                    self.read_overrides(body)?;
                } else {
                    methods.push(self.read_method(kind, body)?);
                }
            }
        }
        self.methods = Some(methods);
        Ok(())
    }

    fn read_overrides(&mut self, body: &Node) -> Result<()> {
        for (address, dir) in body.fields("dev_overrides")? {
            let source = ProviderSource::parse(address, self.dialect)
                .map_err(|_| invalid!("{address:?} in dev_overrides is not a provider address"))?;
            self.dev_overrides.insert(source, dir.text(address)?.into());
        }
        Ok(())
    }

    fn read_method(&self, kind: &str, body: &Node) -> Result<Method> {
        let fields = body.fields(kind)?;
        let field = |name: &str| fields.iter().find(|(key, _)| *key == name).map(|(_, value)| *value);
        let required = |name| field(name).ok_or_else(|| invalid!("{kind} needs a {name}"))?.text(name);
        let patterns = |name| -> Result<Vec<Pattern>> {
            let texts = field(name).map(|list| list.texts(name)).transpose()?.unwrap_or_default();
            texts.iter().map(|text| Pattern::parse(text, self.dialect.default_host())).collect()
        };
        let origin = match kind {
            "direct" => Origin::Registry,
            "filesystem_mirror" => Origin::Folder(required("path")?.into()),
            "network_mirror" => Origin::mirror(required("url")?)?,
            "oci_mirror" => Origin::OciMirror,
            _ => return Err(invalid!("{kind} is not a provider installation method")),
        };
        let download_retries = field("download_retry_count").map(|n| n.parsed("download_retry_count")).transpose()?;
        Ok(Method { origin, download_retries, include: patterns("include")?, exclude: patterns("exclude")? })
    }
}

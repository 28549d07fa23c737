//! Where a plugin listens: from the line that it prints at start, or from `TF_REATTACH_PROVIDERS`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde::Deserialize;

use super::output::printable;
use super::wire::Protocol;

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    Unix(PathBuf),
    Tcp(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    pub protocol: Protocol,
    pub address: Address,
    pub certificate: Option<Vec<u8>>,
}

impl Endpoint {
    /// Reads `1|VERSION|NETWORK|ADDRESS|grpc|CERTIFICATE`.
    pub fn from_line(line: &str) -> Result<Self, String> {
        let fields: Vec<&str> = line.split('|').collect();
        let &["1", version, network, address, ref rest @ ..] = fields.as_slice() else {
            let line = printable(line.as_bytes());
            return Err(format!("It printed this instead of a plugin's handshake line:\n  {line}"));
        };
        let mut endpoint =
            Self::new(version.parse().unwrap_or(0), network, address, rest.first().unwrap_or(&"netrpc"))?;
        // Very old plugins put other short data in this field.
        if let Some(encoded) = rest.get(1).filter(|encoded| encoded.len() > 50) {
            let decoded = STANDARD_NO_PAD.decode(encoded.trim_end_matches('='));
            endpoint.certificate = Some(decoded.map_err(|error| format!("Its certificate is not base64: {error}."))?);
        }
        Ok(endpoint)
    }

    fn new(version: u64, network: &str, address: &str, transport: &str) -> Result<Self, String> {
        let protocol = Protocol::from_number(version)
            .ok_or_else(|| format!("It speaks plugin protocol {version}, and terrane speaks 5 and 6."))?;
        if transport != "grpc" {
            return Err(format!("It uses the transport {transport:?}, and terrane only gRPC."));
        }
        let address = match network {
            "unix" => Address::Unix(address.into()),
            "tcp" => Address::Tcp(address.into()),
            _ => return Err(format!("It listens on a network of the unknown kind {network:?}.")),
        };
        Ok(Self { protocol, address, certificate: None })
    }
}

/// Providers that someone else has started, usually in a debugger or a provider's own tests.
#[derive(Default)]
pub struct Reattached(BTreeMap<String, Endpoint>);

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    protocol: String,
    #[serde(default)]
    protocol_version: u64,
    addr: EntryAddress,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct EntryAddress {
    network: String,
    string: String,
}

impl Reattached {
    /// Reads `TF_REATTACH_PROVIDERS`.
    pub fn from_env() -> Result<Self, String> {
        match std::env::var("TF_REATTACH_PROVIDERS") {
            Ok(text) if !text.trim().is_empty() => Self::parse(&text),
            _ => Ok(Self::default()),
        }
    }

    pub fn parse(json: &str) -> Result<Self, String> {
        let entries: BTreeMap<String, Entry> =
            serde_json::from_str(json).map_err(|error| format!("TF_REATTACH_PROVIDERS is not valid: {error}."))?;
        let endpoints = entries.into_iter().map(|(source, entry)| {
            // SDKs from before protocol 6 leave the version out.
            let version = if entry.protocol_version == 0 { 5 } else { entry.protocol_version };
            let endpoint = Endpoint::new(version, &entry.addr.network, &entry.addr.string, &entry.protocol)
                .map_err(|reason| format!("TF_REATTACH_PROVIDERS has an unusable entry for {source}. {reason}"))?;
            let prefix = if source.contains('/') { "" } else { "hashicorp/" };
            Ok((format!("{prefix}{}", source.to_lowercase()), endpoint))
        });
        endpoints.collect::<Result<_, _>>().map(Self)
    }

    pub fn contains(&self, source: &str) -> bool {
        self.endpoint(source).is_some()
    }

    /// An entry without a host stands for the provider on any registry.
    pub(super) fn endpoint(&self, source: &str) -> Option<&Endpoint> {
        self.0.get(source).or_else(|| self.0.get(source.split_once('/')?.1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn handshake_lines() {
        let unix = Endpoint { protocol: Protocol::V5, address: Address::Unix("/s".into()), certificate: None };
        assert_eq!(Endpoint::from_line("1|5|unix|/s|grpc|"), Ok(unix.clone()));
        assert_eq!(Endpoint::from_line("1|5|unix|/s|grpc"), Ok(unix));
        let tls = Endpoint::from_line(&format!("1|6|tcp|127.0.0.1:1|grpc|{}AA==", "A".repeat(52))).unwrap();
        assert_eq!((tls.protocol, tls.certificate), (Protocol::V6, Some(vec![0; 40])));
        for (line, reason) in [
            ("usage: foo", "instead of a plugin's handshake"),
            ("2|5|unix|/s|grpc|", "instead of a plugin's handshake"),
            ("1|4|unix|/s|netrpc", "protocol 4"),
            ("1|5|unix|/s", "only gRPC"),
            ("1|5|pipe|/s|grpc|", "unknown kind"),
        ] {
            assert!(Endpoint::from_line(line).unwrap_err().contains(reason), "{line}");
        }
    }

    #[test]
    fn reattached_sources_may_be_short() {
        let entry = r#"{"Protocol":"grpc","Pid":1,"Test":true,"Addr":{"Network":"unix","String":"/s"}}"#;
        let reattached = Reattached::parse(&format!(r#"{{"null":{entry},"a.example/B/c":{entry}}}"#)).unwrap();
        assert!(reattached.contains("registry.opentofu.org/hashicorp/null") && reattached.contains("a.example/b/c"));
        assert!(!reattached.contains("other.example/b/c"));
    }
}

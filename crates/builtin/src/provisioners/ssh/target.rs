//! What a `connection` block asks for, checked before anything is dialled.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use russh::keys::{Certificate, PrivateKey, PublicKey, decode_secret_key};
use terrane_provider::parse_duration;
use terrane_value::Value;

use super::Result;
use crate::attribute;

pub struct Target {
    pub machine: Host,
    pub bastion: Option<Host>,
    pub proxy: Option<Proxy>,
    pub agent: Option<Agent>,
    pub platform: Platform,
    /// How long to keep trying to connect.
    pub timeout: Duration,
    script_path: String,
}

pub struct Host {
    pub name: String,
    pub port: u16,
    pub user: String,
    pub password: Option<String>,
    pub private_key: Option<Arc<PrivateKey>>,
    pub certificate: Option<Certificate>,
    /// The host's key, or that of the authority that signed its certificate.
    pub trusted_key: Option<PublicKey>,
}

pub struct Proxy {
    pub name: String,
    pub port: u16,
    /// `USER:PASSWORD`.
    pub login: Option<String>,
}

pub struct Agent {
    pub socket: PathBuf,
    /// The comment or the file of the key to try first.
    pub preferred: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Platform {
    Unix,
    Windows,
}

/// An empty string means that the argument is not set.
fn text<'a>(block: &'a Value, name: &str) -> Option<&'a str> {
    attribute(block, name).as_str().filter(|text| !text.is_empty())
}

fn port(block: &Value, name: &str) -> Result<Option<u16>> {
    let Some(number) = attribute(block, name).as_number() else { return Ok(None) };
    let port = number.to_i64().and_then(|port| u16::try_from(port).ok());
    Ok(Some(port.ok_or_else(|| format!("{name} must be a whole number up to 65535."))?).filter(|port| *port != 0))
}

impl Target {
    pub fn from_block(block: &Value) -> Result<Self> {
        match text(block, "type").unwrap_or("ssh") {
            "ssh" => {}
            "winrm" => {
                return Err("terrane does not support WinRM. Use SSH, with target_platform = \"windows\".".into());
            }
            other => return Err(format!("There is no connection type {other:?}; the only one is \"ssh\".").into()),
        }
        let platform = match text(block, "target_platform").unwrap_or("unix") {
            "unix" => Platform::Unix,
            "windows" => Platform::Windows,
            _ => return Err("target_platform must be \"unix\" or \"windows\".".into()),
        };
        let default_script = match platform {
            Platform::Unix => "/tmp/terraform_%RAND%.sh",
            Platform::Windows => "C:/windows/temp/terraform_%RAND%.cmd",
        };
        Ok(Self {
            machine: Host::from_block(block, "")?.ok_or("The connection's host is empty.")?,
            bastion: Host::from_block(block, "bastion_")?,
            proxy: Proxy::from_block(block)?,
            agent: Agent::from_block(block)?,
            platform,
            timeout: parse_duration(text(block, "timeout").unwrap_or("5m"))
                .ok_or("timeout must be a duration such as \"30s\".")?,
            script_path: text(block, "script_path").unwrap_or(default_script).to_owned(),
        })
    }

    pub fn new_script_path(&self) -> String {
        self.script_path.replace("%RAND%", &fastrand::u32(..).to_string())
    }
}

impl Host {
    /// A bastion's settings default to the machine's, apart from its name and its host key.
    fn from_block(block: &Value, prefix: &str) -> Result<Option<Self>> {
        let own = |name: &str| text(block, &format!("{prefix}{name}"));
        let inherited = |name| own(name).or_else(|| text(block, name));
        let Some(name) = own("host") else { return Ok(None) };
        if name.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(format!("{prefix}host must not contain spaces or line breaks.").into());
        }
        let unreadable = |name: &str, error: &dyn std::fmt::Display| format!("{prefix}{name} cannot be read: {error}.");
        let private_key = inherited("private_key").map(|pem| {
            // A key that is indented in a heredoc is still a key.
            let pem: Vec<&str> = pem.trim().lines().map(str::trim).collect();
            let hint = " It must be the text of a key that has no passphrase.";
            decode_secret_key(&pem.join("\n"), None)
                .map(Arc::new)
                .map_err(|error| unreadable("private_key", &error) + hint)
        });
        let certificate = inherited("certificate")
            .map(|text| Certificate::from_openssh(text.trim()).map_err(|error| unreadable("certificate", &error)));
        let trusted_key = own("host_key")
            .map(|text| PublicKey::from_openssh(text.trim()).map_err(|error| unreadable("host_key", &error)));
        Ok(Some(Self {
            name: name.trim_matches(['[', ']']).to_owned(),
            port: port(block, &format!("{prefix}port"))?.or(port(block, "port")?).unwrap_or(22),
            user: inherited("user").unwrap_or("root").to_owned(),
            password: inherited("password").map(String::from),
            private_key: private_key.transpose()?,
            certificate: certificate.transpose()?,
            trusted_key: trusted_key.transpose()?,
        }))
    }

    pub fn address(&self) -> String {
        let Self { name, port, .. } = self;
        if name.contains(':') { format!("[{name}]:{port}") } else { format!("{name}:{port}") }
    }
}

impl Proxy {
    fn from_block(block: &Value) -> Result<Option<Self>> {
        let Some(name) = text(block, "proxy_host") else { return Ok(None) };
        if text(block, "proxy_scheme").is_some_and(|scheme| scheme != "http") {
            return Err("terrane supports only \"http\" as proxy_scheme.".into());
        }
        let password = text(block, "proxy_user_password").unwrap_or_default();
        Ok(Some(Self {
            name: name.to_owned(),
            port: port(block, "proxy_port")?.ok_or("proxy_host needs proxy_port.")?,
            login: text(block, "proxy_user_name").map(|user| format!("{user}:{password}")),
        }))
    }
}

impl Agent {
    fn from_block(block: &Value) -> Result<Option<Self>> {
        let socket = std::env::var_os("SSH_AUTH_SOCK").filter(|socket| !socket.is_empty());
        match (attribute(block, "agent").as_bool(), socket) {
            (Some(true), None) => Err("agent is true, but SSH_AUTH_SOCK is not set.".into()),
            (Some(false), _) | (None, None) => Ok(None),
            (_, Some(socket)) => {
                Ok(Some(Self { socket: socket.into(), preferred: text(block, "agent_identity").map(String::from) }))
            }
        }
    }
}

impl Platform {
    /// A path as one word of a remote command line, which no shell expands and no program takes for an option.
    pub fn quote_path(self, path: &str) -> Result<String> {
        // Commands start in the home folder.
        let path = if path == "~" { "." } else { path.trim_prefix("~/") };
        let path: Cow<str> = match self {
            Platform::Unix if !path.starts_with('/') => format!("./{path}").into(),
            _ => path.into(),
        };
        match self {
            Platform::Unix => Ok(shlex::try_quote(&path)?.into_owned()),
            Platform::Windows
                if path.starts_with('-') || path.contains(|c: char| c.is_control() || "\"%$`".contains(c)) =>
            {
                Err(format!("The path {path:?} cannot be passed safely to a Windows shell.").into())
            }
            Platform::Windows if path.chars().all(|c| c.is_alphanumeric() || ":/\\._-".contains(c)) => {
                Ok(path.into_owned())
            }
            Platform::Windows => Ok(format!("\"{}\"", path.trim_end_matches('\\'))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(arguments: &[(&str, Value)]) -> Result<Target> {
        Target::from_block(&Value::object(
            [("host", "::1".into()), ("agent", false.into())].iter().chain(arguments).cloned(),
        ))
    }

    #[test]
    fn a_bastion_inherits_the_login() {
        let target = target(&[("user", "me".into()), ("port", 2222.into()), ("bastion_host", "jump".into())]).unwrap();
        let bastion = target.bastion.unwrap();
        assert_eq!([target.machine.address(), bastion.address(), bastion.user], ["[::1]:2222", "jump:2222", "me"]);
    }

    #[test]
    fn mistakes_are_named_before_connecting() {
        for (name, value, reason) in [
            ("type", "winrm".into(), "does not support WinRM"),
            ("host", "".into(), "host is empty"),
            ("host", "a\r\nb".into(), "line breaks"),
            ("port", 70000.into(), "port must be"),
            ("timeout", "soon".into(), "timeout must be"),
            ("private_key", "~/.ssh/id_rsa".into(), "text of a key"),
            ("proxy_host", "proxy".into(), "needs proxy_port"),
        ] {
            let error = target(&[(name, value)]).err().unwrap().to_string();
            assert!(error.contains(reason), "{error}");
        }
    }

    #[test]
    fn paths_stay_text() {
        for (path, word) in [("/a b/$(c);'", "/a b/$(c);'"), ("-r", "./-r"), ("~/x", "./x")] {
            assert_eq!(shlex::split(&Platform::Unix.quote_path(path).unwrap()).unwrap(), [word]);
        }
        assert_eq!(Platform::Windows.quote_path("C:/a & b").unwrap(), "\"C:/a & b\"");
        assert!(Platform::Windows.quote_path("C:/%PATH%").is_err());
    }
}

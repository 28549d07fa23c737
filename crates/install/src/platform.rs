use std::env::consts::{ARCH, OS};
use std::fmt;
use std::str::FromStr;

use crate::error::{Error, invalid};

/// An operating system and processor, by Go's names: `linux_amd64`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Platform {
    pub os: String,
    pub arch: String,
}

impl Platform {
    pub fn current() -> Self {
        let arch = match ARCH {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            "x86" => "386",
            same => same,
        };
        Self { os: if OS == "macos" { "darwin" } else { OS }.to_owned(), arch: arch.to_owned() }
    }
}

impl FromStr for Platform {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let word = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
        match text.split_once('_') {
            Some((os, arch)) if word(os) && word(arch) => Ok(Self { os: os.to_owned(), arch: arch.to_owned() }),
            _ => Err(invalid!("{text:?} is not a platform like linux_amd64")),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.os, self.arch)
    }
}

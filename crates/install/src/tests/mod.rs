//! A home folder, archives and a web server for the tests to install from.

mod archives;
mod downloads;
mod modules;
mod providers;
mod settings;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use terrane_config::Dialect;
use terrane_syntax::Diagnostics;

use crate::providers::{Installation, Installer};
use crate::settings::Environment;
use crate::{Client, LockFile, Progress, Requirements, Settings};

struct Home {
    dir: tempfile::TempDir,
    said: RefCell<String>,
}

impl Progress for Home {
    fn say(&self, line: &str) {
        self.said.borrow_mut().extend([line, "\n"]);
    }

    fn download(&self, _label: &str, _total: Option<u64>) -> Box<dyn Fn(u64)> {
        Box::new(drop)
    }
}

impl Home {
    fn new() -> Self {
        Self { dir: tempfile::Builder::new().prefix("höme ").tempdir().unwrap(), said: RefCell::default() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// `~` stands for this folder, in the file and in the variables.
    fn load(&self, tofurc: &str, variables: &[(&str, &str)]) -> (Settings, Diagnostics) {
        let expand = |text: &str| text.replace('~', self.dir.path().to_str().unwrap());
        self.write(".tofurc", expand(tofurc));
        let variables = [("HOME", "~")].iter().chain(variables).map(|(name, value)| (name.to_string(), expand(value)));
        Settings::load_from(&Environment(variables.collect()), Dialect::OpenTofu, self.dir.path())
    }

    fn settings(&self, tofurc: &str) -> Settings {
        let (settings, problems) = self.load(tofurc, &[]);
        assert_eq!(problems.to_string(), "");
        settings
    }

    fn client<'a>(&'a self, settings: &'a Settings) -> Client<'a> {
        Client::new(settings, self, || {
            let builder =
                rustls::ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
            let builder = builder.with_safe_default_protocol_versions().unwrap();
            Ok(builder.with_root_certificates(rustls::RootCertStore::empty()).with_no_client_auth())
        })
    }

    async fn install(&self, settings: &Settings, work: &str, wanted: &Requirements, lock: &LockFile) -> Installation {
        Installer::new(&self.client(settings), &self.path(work), false).install(wanted, lock).await
    }

    fn files_under(&self, name: &str) -> usize {
        walkdir::WalkDir::new(self.path(name)).into_iter().flatten().filter(|entry| !entry.file_type().is_dir()).count()
    }
}

fn requiring(source: &str, constraints: &str) -> Requirements {
    Requirements::from([(source.parse().unwrap(), constraints.parse().unwrap())])
}

/// Contents that begin with `-> ` make a link.
fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    for (name, contents) in entries {
        match contents.strip_prefix("-> ") {
            Some(target) => zip.add_symlink(*name, target, options).unwrap(),
            None => zip.start_file(*name, options).map(|()| zip.write_all(contents.as_bytes()).unwrap()).unwrap(),
        }
    }
    zip.finish().unwrap().into_inner()
}

#[track_caller]
fn assert_mentions(text: impl ToString, part: &str) {
    assert!(text.to_string().contains(part), "{part:?} is not in {:?}", text.to_string());
}

/// Plain HTTP on loopback. A path's replies are given in turn, and the last one again and again.
#[derive(Clone, Default)]
struct Server {
    url: String,
    replies: Arc<Mutex<BTreeMap<String, Vec<Vec<u8>>>>>,
    /// Each request's path, followed by its authorization if it had any.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), ..Self::default() };
        let shared = server.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap();
                let login = head.iter().find_map(|line| line.strip_prefix("authorization:")).unwrap_or_default();
                shared.requests.lock().unwrap().push(format!("{path}{login}"));
                let reply = match shared.replies.lock().unwrap().get_mut(path) {
                    Some(replies) if replies.len() > 1 => replies.remove(0),
                    Some(replies) => replies[0].clone(),
                    None => b"HTTP/1.1 404 Not Found\r\nConnection: close\r\n\r\n".to_vec(),
                };
                stream.write_all(&reply).ok();
            }
        });
        server
    }

    /// `head` is a status, then any header lines.
    fn reply(&self, path: &str, head: &str, body: impl AsRef<[u8]>) {
        let head = format!("HTTP/1.1 {}\r\nConnection: close\r\n\r\n", head.replace('\n', "\r\n"));
        self.replies
            .lock()
            .unwrap()
            .entry(path.to_owned())
            .or_default()
            .push([head.as_bytes(), body.as_ref()].concat());
    }

    fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

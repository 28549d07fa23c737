//! The client against a gRPC server with canned replies, and against scripts that fail to start.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use tempfile::TempDir;
use terrane_value::{Type, Value, msgpack};
use tokio::net::UnixListener;
use tokio::runtime::Handle;

use super::*;
use crate::{Applied, ApplyRequest, Kind, Launcher, Object, Origin, Problem, Reply};

const SOURCE: &str = "example.test/lab/fake";

/// Encodes one length-delimited field, so that these tests state the field numbers apart from `wire`.
fn field(number: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoded = Vec::new();
    prost::encoding::bytes::encode(number, &content.as_ref().to_vec(), &mut encoded);
    encoded
}

fn flag(number: u8) -> Vec<u8> {
    vec![number << 3, 1]
}

/// A reply to the schema call with the one resource type `thing`.
fn schema_reply(attributes: &[Vec<u8>]) -> Vec<u8> {
    let block: Vec<u8> = attributes.iter().flat_map(|attribute| field(2, attribute)).collect();
    [field(2, [field(1, "thing"), field(2, field(2, block))].concat()), field(6, flag(2))].concat()
}

fn string_attribute(name: &str) -> Vec<u8> {
    [field(1, name), field(2, "\"string\""), flag(5)].concat()
}

#[derive(Clone)]
enum Answer {
    Message(Vec<u8>),
    Status(u32),
    HangUp,
}

struct Server {
    folder: TempDir,
    answers: Arc<Mutex<Vec<(&'static str, Answer)>>>,
}

impl Server {
    fn start(schemas: Vec<u8>) -> Self {
        let server = Self { folder: tempfile::tempdir().unwrap(), answers: Arc::default() };
        server.answer("Schema", Answer::Message(schemas));
        let (listener, answers) = (UnixListener::bind(server.folder.path().join("s")).unwrap(), server.answers.clone());
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(stream, answers.clone()));
            }
        });
        server
    }

    /// Sets the answer to every method whose name ends so.
    fn answer(&self, method: &'static str, answer: Answer) {
        self.answers.lock().unwrap().insert(0, (method, answer));
    }

    /// A launcher whose plugin is this shell script.
    fn launcher_of(&self, script: &str) -> Plugins {
        // A new file each time, written by another process: one that any of our threads has open cannot be run.
        let executable = tempfile::NamedTempFile::new_in(&self.folder).unwrap().into_temp_path().to_path_buf();
        let mut write = std::process::Command::new("sh");
        write.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0""#]).arg(&executable).arg(script).status().unwrap();
        std::fs::set_permissions(&executable, std::fs::Permissions::from_mode(0o700)).unwrap();
        let locate = move |_: &str| Ok(Package { executable: executable.clone(), hash: Some("h1:a".into()) });
        let schema_cache = Some(self.folder.path().join("cache"));
        let options =
            Options { schema_cache, start_timeout: Duration::from_secs(600), ..Options::new(Box::new(locate)) };
        Plugins::new(Handle::current(), options)
    }

    fn launcher(&self, protocol: u32) -> Plugins {
        self.launcher_of(&format!("echo '1|{protocol}|unix|{}/s|grpc|'; exec sleep 600", self.folder.path().display()))
    }
}

async fn serve(stream: tokio::net::UnixStream, answers: Arc<Mutex<Vec<(&str, Answer)>>>) -> Result<(), h2::Error> {
    let mut connection = h2::server::handshake(stream).await?;
    while let Some((request, mut respond)) = connection.accept().await.transpose()? {
        let known = answers.lock().unwrap().iter().find(|(method, _)| request.uri().path().ends_with(method)).cloned();
        let status = |code: u32| http::HeaderMap::from_iter([("grpc-status".parse().unwrap(), code.into())]);
        let mut response = http::Response::new(());
        match known.map_or(Answer::Status(grpc::UNIMPLEMENTED), |(_, answer)| answer) {
            Answer::Message(message) => {
                let mut body = respond.send_response(response, false)?;
                body.send_data(
                    Bytes::from([&[0], &(message.len() as u32).to_be_bytes()[..], &message].concat()),
                    false,
                )?;
                body.send_trailers(status(0))?;
            }
            Answer::Status(code) => {
                *response.headers_mut() = status(code);
                respond.send_response(response, true)?;
            }
            Answer::HangUp => break,
        }
    }
    Ok(())
}

async fn apply(answer: Answer) -> Reply<Applied> {
    let server = Server::start(schema_reply(&[string_attribute("id")]));
    server.answer("ApplyResourceChange", answer);
    let launcher = server.launcher(6);
    let (schemas, provider) = (launcher.schemas(SOURCE).await.unwrap(), launcher.start(SOURCE).await.unwrap());
    let (schema, nothing) = (schemas.get(Kind::Managed, "thing").unwrap(), Object::new(Value::NULL));
    provider
        .apply(ApplyRequest { schema, prior: &nothing.value, planned: &nothing, config: &nothing.value, meta: None })
        .await
}

fn state(id: Value) -> Vec<u8> {
    let object = Value::object([("id", id)]);
    field(1, field(1, msgpack::encode(&object, object.ty()).unwrap()))
}

#[tokio::test]
async fn an_error_keeps_the_state_that_came_with_it() {
    let diagnostic = [flag(1), field(2, b"bad \xff byte"), field(4, field(1, field(1, "id")))].concat();
    let reply = apply(Answer::Message([state("7".into()), field(2, "private"), field(3, diagnostic)].concat())).await;
    let Object { value, private, .. } = reply.result.unwrap().object;
    assert_eq!((value.get("id"), &private[..]), (Some(&"7".into()), &b"private"[..]));
    let [Problem { origin: Origin::Provider, summary, path, .. }] = &reply.problems[..] else { panic!() };
    assert_eq!((summary.as_str(), path.to_string().as_str()), ("bad \u{fffd} byte", ".id"));
}

#[tokio::test]
async fn a_failed_call_says_whether_it_may_have_run() {
    for (answer, origin) in [
        (Answer::Message(state(Value::empty_tuple())), Origin::Malformed),
        (Answer::Message(vec![0xff]), Origin::Malformed),
        (Answer::Status(13), Origin::Transport),
        (Answer::HangUp, Origin::Transport),
        (Answer::Status(grpc::UNIMPLEMENTED), Origin::NotSent),
    ] {
        let reply = apply(answer).await;
        assert_eq!((reply.result.is_none(), reply.problems[0].origin), (true, origin));
    }
}

#[tokio::test]
async fn field_ten_of_an_attribute_depends_on_the_protocol() {
    let list_of_objects = [field(1, string_attribute("inner")), vec![3 << 3, 2]].concat();
    let nested = Type::list(Type::object([("inner", Type::String)]));
    for (protocol, attribute, ty) in [
        (5, [string_attribute("a"), flag(10)].concat(), Type::String),
        (6, [field(1, "a"), field(10, list_of_objects), flag(11)].concat(), nested),
    ] {
        let server = Server::start(schema_reply(&[attribute]));
        let schemas = server.launcher(protocol).schemas(SOURCE).await.unwrap();
        let attribute = &schemas.get(Kind::Managed, "thing").unwrap().block.attributes["a"];
        assert_eq!((&attribute.ty, attribute.write_only), (&ty, true));
    }
}

#[tokio::test]
async fn large_schemas_come_from_the_cache_until_refreshed() {
    let large = |name| schema_reply(&[[string_attribute(name), field(3, "x".repeat(5 << 20))].concat()]);
    let has = async |launcher: &Plugins, name: &str| {
        launcher.schemas(SOURCE).await.unwrap().get(Kind::Managed, "thing").unwrap().block.attributes.contains_key(name)
    };
    let server = Server::start(large("old"));
    assert!(has(&server.launcher(6), "old").await);
    assert!(has(&server.launcher_of("exit 1"), "old").await, "the provider is not even started");

    server.answer("Schema", Answer::Message(large("new")));
    let launcher = server.launcher(6);
    assert!(has(&launcher, "old").await && launcher.refresh_schemas(SOURCE).await.unwrap());
    assert!(has(&launcher, "new").await && !launcher.refresh_schemas(SOURCE).await.unwrap());
}

#[tokio::test]
async fn a_plugin_that_cannot_start_is_explained() {
    let server = Server::start(Vec::new());
    for (script, reason) in [
        ("echo no licence >&2; exit 3", "exited with status 3.\n\nIts last output:\n  no licence"),
        ("echo hello", "handshake line:\n  hello"),
        ("echo '1|4|unix|/s|grpc|'", "protocol 4"),
        ("echo '1|6|tcp|127.0.0.1:9|grpc|'", "TCP without TLS"),
        ("echo '1|6|unix|/no/socket|grpc|'", "Connecting to it failed"),
    ] {
        let problem = server.launcher_of(script).start(SOURCE).await.err().unwrap();
        assert!(problem.origin == Origin::NotSent && problem.detail.contains(reason), "{}", problem.detail);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_plugins_heap_is_held_to_half_of_the_memory() {
    let script = r#"echo "$GOGC $((GOMEMLIMIT >> 10)) $(awk '/MemTotal/ { print $2 }' /proc/meminfo)" >&2"#;
    let problem = Server::start(Vec::new()).launcher_of(script).start(SOURCE).await.err().unwrap();
    let printed = problem.detail.lines().last().unwrap().split_whitespace();
    let [growth, limit, total] = printed.map(|word| word.parse::<u64>().unwrap()).collect::<Vec<_>>()[..] else {
        panic!("{}", problem.detail)
    };
    assert!(growth == 400 && (1..=total / 2).contains(&limit), "{}", problem.detail);
}

use std::fs;
use std::path::{Path, PathBuf};

use futures::future::{self, LocalBoxFuture};
use terrane_config::address::ModulePath;
use terrane_config::{Dialect, Locator, ModuleRequest};
use terrane_syntax::{Diagnostics, Span};

use super::{Home, Server, assert_mentions, zip};
use crate::modules::{BucketObject, Files, Installer, Source};
use crate::{Manifest, Settings};

fn locate(locator: &dyn Locator, name: &str, source: &str, version: &str) -> Result<PathBuf, Diagnostics> {
    let constraints = version.parse().unwrap();
    Ok(locator.locate(&ModuleRequest {
        path: &ModulePath::default().child(name.into()),
        source,
        version: (!version.is_empty()).then_some(&constraints),
        parent_dir: Path::new("."),
        span: Span::default(),
    })?)
}

/// An S3 object is an archive. A GCS folder holds one file, named like the bucket with `/` for `_`.
fn in_bucket(object: BucketObject) -> LocalBoxFuture<'static, Result<Files, String>> {
    Box::pin(future::ok(vec![match object {
        BucketObject::S3 { .. } => (String::new(), zip(&[("main.tf", "in a bucket")])),
        BucketObject::Gcs { bucket, .. } => (bucket.replace('_', "/"), b"in a folder".to_vec()),
    }]))
}

async fn install(home: &Home, settings: &Settings, calls: &[(&str, &str, &str)]) -> Result<Vec<PathBuf>, Diagnostics> {
    let (client, data_dir) = (home.client(settings), home.path("data"));
    let installer = Installer::new(&client, &in_bucket, &data_dir, false);
    let load = |locator: &dyn Locator| {
        let found: Vec<_> =
            calls.iter().map(|(name, source, version)| locate(locator, name, source, version)).collect();
        found.into_iter().collect()
    };
    installer.install(load).await
}

/// The right side is what OpenTofu writes in `modules.json`.
#[test]
fn sources_have_the_peers_normal_form() {
    for (text, normal) in [
        ("./a/../b/", "./b"),
        ("..\\a", "../a"),
        ("a/b/c", "registry.opentofu.org/a/b/c"),
        ("Example.com:8443/a/b/c//d/./e", "example.com:8443/a/b/c//d/e"),
        ("github.com/a/b", "git::https://github.com/a/b.git"),
        ("github.com/a/b/c//d?ref=v1", "git::https://github.com/a/b.git//c/d?ref=v1"),
        ("git@github.com:a/b.git//c?ref=v1", "git::ssh://git@github.com/a/b.git//c?ref=v1"),
        ("git::me@example.com:b.git", "git::ssh://me@example.com/b.git"),
        ("git::/srv/b//c", "git::file:///srv/b//c"),
        ("https://example.com/m.zip//?a=b//c", "https://example.com/m.zip?a=b//c"),
        ("b.s3-eu-west-1.amazonaws.com/m.zip", "s3::https://s3-eu-west-1.amazonaws.com/b/m.zip"),
        ("www.googleapis.com/storage/v1/b/m.zip", "gcs::https://www.googleapis.com/storage/v1/b/m.zip"),
    ] {
        let source = Source::parse(text, Dialect::OpenTofu).unwrap();
        assert_eq!(source.to_string(), normal);
        assert_eq!(Source::parse(normal, Dialect::OpenTofu).unwrap(), source);
    }
}

#[test]
fn sources_are_shown_without_their_secrets() {
    for (text, shown) in [
        ("git::https://me:secret@example.com/b?sshkey=secret&ref=v1", "git::https://example.com/b?ref=v1"),
        ("hg::ssh://me:secret@example.com/b", "hg::ssh://me@example.com/b"),
    ] {
        assert_eq!(Source::parse(text, Dialect::OpenTofu).unwrap().shown(), shown);
    }
}

#[tokio::test]
async fn a_password_stays_with_its_host_and_a_linked_folder_outlives_the_download() {
    let (home, server) = (Home::new(), Server::start());
    home.write(".netrc", "default login a password b");
    let elsewhere = server.url.replace("127.0.0.1", "localhost");
    server.reply("/page?terraform-get=1", "200 OK\nX-Terraform-Get: /m.zip//latest", "");
    server.reply("/m.zip", &format!("302 Found\nLocation: {elsewhere}/far"), "");
    server.reply("/far", "200 OK", zip(&[("v2/main.tf", "text"), ("latest", "-> v2")]));
    let dirs = install(&home, &home.settings(""), &[("m", &format!("{}/page", server.url), "")]).await.unwrap();
    assert_eq!(server.take_requests(), ["/page?terraform-get=1 Basic YTpi", "/m.zip Basic YTpi", "/far"]);
    assert_eq!(fs::read_to_string(dirs[0].join("main.tf")).unwrap(), "text");
}

#[tokio::test]
async fn bad_sources_are_refused_and_leave_nothing() {
    let server = Server::start();
    server.reply("/local?terraform-get=1", "200 OK\nX-Terraform-Get: file:///etc", "");
    server.reply("/forced?terraform-get=1", "200 OK\nX-Terraform-Get: file::https://example.com/etc", "");
    server.reply("/loop?terraform-get=1", "200 OK\nX-Terraform-Get: ./loop", "");
    server.reply("/m.zip", "200 OK", zip(&[("main.tf", "")]));
    for (source, version, message) in [
        ("modules/vpc", "", "begin with \"./\""),
        ("a/b/c//../d", "", "leads outside"),
        ("git::--upload-pack=x", "", "may not begin with"),
        ("git::ssh://-oProxyCommand=x/b", "", "like a command option"),
        ("git::file:///b?ref=--orphan", "", "like a command option"),
        ("git::ext://x/b", "", "cannot be used with ext:"),
        ("oci://127.0.0.1/b", "", "does not support oci"),
        ("~/m.zip", "1.0.0", "Only a module from a registry"),
        ("~/m.zip//absent", "", "no folder \"absent\""),
        (&format!("~/m.zip?checksum=sha256:{}", "0".repeat(64)), "", "wrong checksum"),
        ("www.googleapis.com/storage/v1/.._main.tf/m", "", "leads outside"),
        ("s3::https://s3.amazonaws.com/b/m.txt", "", "either a folder, or an archive"),
        ("~/local", "", "a path on this machine"),
        ("~/forced", "", "a path on this machine"),
        ("~/loop", "", "more than 10 times"),
    ] {
        let home = Home::new();
        let outcome = install(&home, &home.settings(""), &[("m", &source.replace('~', &server.url), version)]).await;
        assert_mentions(outcome.unwrap_err(), message);
        assert_eq!(home.files_under("data"), 0, "{source}");
    }
}

#[tokio::test]
async fn each_package_is_fetched_once_and_found_again() {
    let (home, server) = (Home::new(), Server::start());
    let versions =
        r#"{"modules": [{"versions": [{"version": "2.0.0"}, {"version": "v1.2.0"}, {"version": "1.3.0-rc1"}]}]}"#;
    server.reply("/v1/a/b/c/versions", "200 OK", versions);
    server.reply("/v1/a/b/c/v1.2.0/download", "204 No Content\nX-Terraform-Get: /m//*?archive=zip", "");
    server.reply("/m", "200 OK", zip(&[("top/main.tf", "outer"), ("top/inner/main.tf", "inner")]));
    server.reply(
        "/page?terraform-get=1",
        "200 OK",
        r#"<META name='terraform-get' content="s3::https://s3.amazonaws.com/b/m.zip">"#,
    );
    let settings = home.settings(&format!(
        r#"host "registry.opentofu.org" {{ services = {{ "modules.v1" = "{}/v1" }} }}"#,
        server.url
    ));
    let calls = [
        ("x", "a/b/c", "~> 1.0"),
        ("y", "a/b/c//inner", "~> 1.0"),
        ("z", &format!("{}/page", server.url), ""),
        ("g", "www.googleapis.com/storage/v1/main.tf/m", ""),
    ];

    let dirs = install(&home, &settings, &calls).await.unwrap();
    let texts: Vec<_> = dirs.iter().map(|dir| fs::read_to_string(dir.join("main.tf")).unwrap()).collect();
    assert_eq!(texts, ["outer", "inner", "in a bucket", "in a folder"]);
    assert_eq!(server.take_requests().len(), 4);
    assert_eq!(install(&home, &settings, &calls).await.unwrap(), dirs);
    assert_eq!(server.take_requests().len(), 0);

    let manifest = Manifest::read(&home.path("data")).unwrap();
    assert_eq!(locate(&manifest, "x", "registry.terraform.io/a/b/c", "1.2.0").unwrap(), dirs[0]);
    for (name, source, version, message) in [
        ("new", "a/b/c", "", "Module not installed"),
        ("x", "a/b/d", "", "Module source has changed"),
        ("x", "a/b/c", "2.0.0", "Module version requirements have changed"),
    ] {
        assert_mentions(locate(&manifest, name, source, version).unwrap_err(), message);
    }
}

use std::fs;

use super::{Home, assert_mentions};
use crate::{Origin, os};

#[test]
fn methods_apply_by_their_patterns() {
    let settings = Home::new().settings(
        r#"provider_installation {
             dev_overrides { "me/dev" = "/dev/build" }
             filesystem_mirror { path = "/m", include = ["HashiCorp/*", "example.com/*/*"], exclude = ["hashicorp/dns"] }
             network_mirror { url = "https://m.example/p" include = ["*/*"] }
             direct { exclude = ["*/*"] }
           }"#,
    );
    let (folder, mirror) = (Origin::Folder("/m".into()), Origin::mirror("https://m.example/p/").unwrap());
    for (source, expected) in [
        ("registry.opentofu.org/hashicorp/aws", vec![folder.clone(), mirror.clone()]),
        ("registry.opentofu.org/hashicorp/dns", vec![mirror]),
        ("example.com/a/b", vec![folder, Origin::Registry]),
        ("registry.terraform.io/hashicorp/aws", vec![Origin::Registry]),
    ] {
        let methods = settings.methods_for(&source.parse().unwrap());
        assert_eq!(methods.into_iter().map(|method| method.origin).collect::<Vec<_>>(), expected, "{source}");
    }
    assert_eq!(settings.dev_overrides.keys().next().unwrap().to_string(), "registry.opentofu.org/me/dev");
}

#[test]
fn a_provider_in_an_implied_mirror_is_not_looked_up() {
    let home = Home::new();
    home.write(".terraform.d/plugins/a.example/b/c/1.0.0/linux_amd64/terraform-provider-c", "");
    let origin = |source: &str| home.settings("").methods_for(&source.parse().unwrap()).pop().unwrap().origin;
    assert_eq!(origin("a.example/b/c"), Origin::Folder(home.path(".terraform.d/plugins")));
    assert_eq!(origin("a.example/b/d"), Origin::Registry);
}

#[test]
fn the_plugin_cache_expands_variables_and_yields_to_the_environment() {
    let home = Home::new();
    let file = "disable_checkpoint = true\nplugin_cache_dir = \"$HOME/a/${B}c\"";
    assert_eq!(home.load(file, &[("B", "b")]).0.plugin_cache_dir, Some(home.path("a/bc")));
    assert_eq!(home.load(file, &[("TF_PLUGIN_CACHE_DIR", "~/d")]).0.plugin_cache_dir, Some(home.path("d")));
}

#[test]
fn mistakes_are_named() {
    for (file, message) in [
        ("provider_installation { mirror {} }", "mirror is not a provider installation method"),
        ("provider_installation { filesystem_mirror {} }", "filesystem_mirror needs a path"),
        (r#"provider_installation { network_mirror { url = "http://m/" } }"#, "needs an https: URL"),
        (r#"provider_installation { direct { include = ["*/aws"] } }"#, "is not a pattern"),
        ("provider_installation {}\nprovider_installation {}", "only one provider_installation"),
        (r#"credentials "https://a" { token = "t" }"#, "is not a host name"),
    ] {
        assert_mentions(Home::new().load(file, &[]).1, message);
    }
    let (_, problems) = Home::new().load("", &[("TF_CLI_CONFIG_FILE", "~/absent")]);
    assert!(problems.len() == 1 && !problems.has_errors());
}

#[test]
fn tokens_come_from_the_environment_then_files_then_the_helper() {
    let home = Home::new();
    home.write(".terraform.d/credentials.tfrc.json", r#"{"credentials": {"Saved.example:443": {"token": "saved"}}}"#);
    let helper =
        home.write(".terraform.d/plugins/terraform-credentials-x", "#!/bin/sh\necho \"{\\\"token\\\": \\\"$*\\\"}\"");
    os::make_executable(&helper).unwrap();
    let file = r#"credentials "café.fr" { token = "file" }
                  credentials "b.example" { token = "file" }
                  credentials_helper "x" { args = ["-v"] }"#;
    let credentials = home.load(file, &[("TF_TOKEN_xn____caf__dma_fr", "variable")]).0.credentials;
    for (host, token) in [
        ("xn--caf-dma.fr", "variable"),
        ("b.example", "file"),
        ("saved.example", "saved"),
        ("c.example", "-v get c.example"),
    ] {
        assert_eq!(credentials.token(host).unwrap().as_deref(), Some(token));
    }
}

#[test]
fn saving_a_token_keeps_the_others_and_is_private() {
    let home = Home::new();
    let path = home.write(".terraform.d/credentials.tfrc.json", r#"{"credentials": {"a": {"token": "1"}}}"#);
    let credentials = || home.settings(r#"credentials "by.hand" { token = "t" }"#).credentials;
    credentials().save("b", Some("2")).unwrap();
    assert_eq!(["a", "b"].map(|host| credentials().token(host).unwrap().unwrap()), ["1", "2"]);
    assert_eq!(fs::metadata(path).unwrap().permissions(), os::permissions(0o100600));
    credentials().save("a", None).unwrap();
    assert_eq!(credentials().token("a").unwrap(), None);
    assert_mentions(credentials().save("by.hand", None).unwrap_err(), "set by hand");
}

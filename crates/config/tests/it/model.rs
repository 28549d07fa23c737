use std::assert_matches;
use std::path::Path;

use terrane_config::{Dialect, IgnoreChanges, Loader, Snapshot};
use terrane_syntax::{Diagnostics, Sources};
use terrane_value::Value;

use crate::{load, valid};

#[test]
fn an_override_merges_lifecycle_by_argument() {
    let (config, sources) = valid(
        r#"resource "t_r" "a" {
  kept    = 1
  changed = 1
  lifecycle {
    prevent_destroy = true
    ignore_changes  = [tags]
  }
}
-- a_override.tf.json --
{"resource": {"t_r": {"a": {"changed": 2, "lifecycle": {"create_before_destroy": true, "ignore_changes": []}}}}}"#,
    );
    let resource = config.module.resources.values().next().unwrap();
    assert!(resource.lifecycle.prevent_destroy && resource.lifecycle.create_before_destroy);
    assert_matches!(&resource.lifecycle.ignore_changes, IgnoreChanges::Paths(paths) if paths.len() == 1);
    let arguments: Vec<_> =
        resource.body.content(&|_| None).attributes.iter().map(|it| sources.text(it.span())).collect();
    assert_eq!(arguments, ["kept    = 1", "\"changed\": 2"]);
}

#[test]
fn an_override_adds_to_encryption_and_does_not_replace_it() {
    let block = |inner: &str| format!("terraform {{\n encryption {{\n {inner} {{}}\n}}\n}}");
    let (config, sources) = valid(&format!("{}\n-- override.tf --\n{}", block("state"), block("plan")));
    let blocks = config.module.encryption.iter().chain(&config.module.encryption_overrides);
    assert_eq!(blocks.map(|block| sources.locate(block.span)).collect::<Vec<_>>(), ["main.tf:2", "override.tf:2"]);
}

#[test]
fn json_strings_are_types_references_or_text_as_their_place_says() {
    let (config, _) = valid(
        r#"
-- a.tf.json --
{"variable": {"a": {"type": "list(string)", "default": ["${x}"]}},
 "resource": {"t_r": {"a": {"depends_on": ["t_r.b[0]"], "provider": "t.east", "rule": {}, "rule": {}}}}}"#,
    );
    assert_eq!(config.module.variables["a"].default, Some(Value::string_list(["${x}"])));
    let resource = config.module.resources.values().next().unwrap();
    assert_eq!(
        (resource.depends_on[0].to_string(), resource.provider.to_string()),
        ("t_r.b[0]".into(), "t.east".into())
    );
    assert_eq!(resource.body.content(&|_| Some(0)).blocks.len(), 2);
}

#[test]
fn the_dialect_picks_files_hosts_and_the_version() {
    let text = "resource \"t_r\" \"tf\" {}\n-- main.tofu --\nresource \"t_r\" \"tofu\" {}";
    for (dialect, name, host) in
        [(Dialect::OpenTofu, "tofu", "registry.opentofu.org"), (Dialect::Terraform, "tf", "registry.terraform.io")]
    {
        let config = load(text, dialect).0;
        let found: Vec<_> =
            config.module.resources.values().map(|it| (&*it.addr.name, &*it.provider.source.host)).collect();
        assert_eq!(found, [(name, host)]);
    }
    let recent = "terraform { required_version = \">= 1.14\" }";
    assert!(load(recent, Dialect::Terraform).2.is_empty());
    assert!(load(recent, Dialect::OpenTofu).2[0].detail.contains("dialect = \"terraform\""));
}

#[test]
fn sources_come_from_variables_and_a_snapshot_loads_the_same_tree() {
    let (config, sources) = valid(
        r#"locals { kind = "b" }
module "outer" {
  source = "./modules/a/"
  kind   = local.kind
  late   = t_r.a.id
}
-- modules/a/main.tf --
variable "kind" {}
variable "late" {}
module "inner" { source = "../${var.kind}" }
-- modules/b/main.tf --
output "here" { value = 1 }"#,
    );
    let (snapshot, mut problems) = (Snapshot::of(&config, &sources), Diagnostics::new());
    let again = Loader::from_snapshot(&Sources::new(), &snapshot).config(Path::new("."), &mut problems);
    for tree in [config, again] {
        let nodes: Vec<_> = tree
            .walk()
            .map(|node| format!("{} {} {}", node.path, node.dir.display(), node.module.outputs.len()))
            .collect();
        assert_eq!(nodes, [" . 0", "module.outer modules/a 0", "module.outer.module.inner modules/b 1"]);
    }
}

#[test]
fn a_tree_that_doubles_at_each_level_is_refused() {
    let calls = |next: &str| format!("module \"a\" {{ source = \"{next}\" }}\nmodule \"b\" {{ source = \"{next}\" }}");
    let levels = (1..40).map(|level| format!("\n-- {level}/main.tf --\n{}", calls(&format!("../{}", level + 1))));
    let problems = load(&(calls("./1") + &levels.collect::<String>()), Dialect::OpenTofu).2;
    assert_eq!(problems.iter().map(|it| &*it.summary).collect::<Vec<_>>(), ["Too many module calls"]);
}

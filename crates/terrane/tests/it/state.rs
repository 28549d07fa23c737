//! The `state` and `workspace` commands, and the backend's part of `init`.

use crate::project::Project;

const TWO: &str = r#"
    variable "text" { default = "first" }
    resource "terraform_data" "a" {
      count = 2
      input = var.text
    }
"#;

fn applied() -> Project {
    let project = Project::new(TWO);
    project.session("$ terrane apply -auto-approve");
    project
}

fn backend(kind: &str, arguments: &str) -> String {
    format!("terraform {{\n  backend \"{kind}\" {{\n    {arguments}\n  }}\n}}\n")
}

#[test]
fn objects_are_listed_shown_moved_and_forgotten() {
    applied().session(
        "$ terrane state show 'terraform_data.a[1]'
         # terraform_data.a[1]:
         \"first\"
         $ terrane state list terraform_data.b
         Unknown resource
         [exit 1]
         $ terrane state mv -state-out=other.json 'terraform_data.a[0]' module.m.terraform_data.b
         $ terrane state list -state=other.json
         module.m.terraform_data.b
         $ terrane state rm terraform_data.a
         Removed terraform_data.a[1]
         [never] a[0]
         $ ls terraform.tfstate.*.backup | wc -l
         2",
    );
}

#[test]
fn a_push_must_continue_the_stored_state() {
    applied().session(
        "$ terrane state pull > old.json && terrane apply -auto-approve -var text=second
         $ terrane state push old.json
         is newer
         [exit 1]
         $ terrane state pull | sed 's/\"lineage\":\"/&x/' | terrane state push -
         lineage
         [exit 1]
         $ terrane state push -force old.json && terrane plan -detailed-exitcode",
    );
}

#[test]
fn a_restore_shows_the_difference_and_writes_a_new_serial() {
    applied().session(
        "$ terrane apply -auto-approve -var text=second
         $ terrane state history
         SERIAL
         current
         v1
         $ echo no | terrane state restore 1
         ~ terraform_data.a[0]: input, output
         [never] second
         [exit 1]
         $ echo yes | terrane state restore v1
         Restored serial 1 as serial 3.
         $ terrane plan -detailed-exitcode",
    );
}

#[test]
fn a_state_that_cannot_be_read_is_left_alone() {
    for (text, cause) in [(r#"{"version":4,"serial":1,"resour"#, "cut short"), (r#"{"version":5}"#, "format 5")] {
        let project = Project::new(TWO);
        project.write("terraform.tfstate", text).session(&format!("$ terrane apply -auto-approve\n{cause}\n[exit 1]"));
        assert_eq!(project.read("terraform.tfstate"), text);
    }
}

#[test]
fn state_out_leaves_the_state_that_was_read() {
    applied().session(
        "$ terrane destroy -auto-approve -state-out=new.json
         $ terrane plan -detailed-exitcode
         $ terrane plan -state=new.json
         2 to add",
    );
}

#[test]
fn workspaces_keep_their_objects_apart() {
    applied().session(
        "$ terrane workspace new -state=terraform.tfstate copy && terrane plan -detailed-exitcode
         $ terrane workspace select -or-create empty && terrane plan
         2 to add
         $ TF_WORKSPACE=copy terrane workspace list
         default * copy empty
         $ terrane workspace delete copy
         terraform_data.a[0]
         [exit 1]
         $ terrane workspace new ..
         Invalid workspace name
         [exit 1]",
    );
}

#[test]
fn a_changed_backend_needs_init_and_a_decision() {
    let project = applied();
    project.write("backend.tf", backend("local", "")).session(
        "$ terrane plan
         Backend initialization required
         [exit 1]
         $ terrane init -input=false -backend-config=path=one.json
         -force-copy
         [exit 1]
         $ echo yes | terrane init -backend-config=path=one.json
         terraform.tfstate to one.json
         $ terrane init && terrane plan -detailed-exitcode
         $ terrane init -backend-config=path=two.json
         Backend configuration changed
         [exit 1]
         $ terrane init -reconfigure -backend-config=path=two.json && terrane plan
         2 to add",
    );
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    for (block, expected) in [
        (backend("consul", ""), "\"consul\" is not supported"),
        (backend("s3", "buckett = \"b\""), "Did you mean \"bucket\"?"),
        (backend("s3", "bucket = \"b\""), "\"key\" is required"),
        (backend("s3", "assume_role = { role = \"r\" }"), "no argument \"role\""),
        (backend("azurerm", "client_certificate_path = \"p\""), "\"client_certificate_path\" is not supported"),
        (backend("pg", "conn_str = \"host=127.0.0.1 krbsrvname=x\""), "krbsrvname"),
        (backend("local", "path = sensitive(\"p\")"), "sensitive values"),
    ] {
        Project::new(&block).session(&format!("$ terrane init -input=false\n{expected}\n[exit 1]"));
    }
}

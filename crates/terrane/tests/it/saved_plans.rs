use crate::project::Project;

const MAIN: &str = r#"
variable "v" { default = "default" }
resource "terraform_data" "a" { input = "planned ${var.v}" }
output "a" { value = terraform_data.a.output }
"#;

#[test]
fn a_plan_carries_its_configuration_and_variables() {
    Project::new(MAIN).session(
        r#"
        $ terrane plan -out=p -var v=given && echo '# nothing' > main.tf
        $ ls -l p
        -rw-------
        $ terrane apply -var v=other p
        Mismatch between input and plan variable value
        [exit 1]
        $ TF_VAR_v=other terrane apply -var v=given -target=terraform_data.b p
        -target
        a = "planned given"
        "#,
    );
}

#[test]
fn a_plan_is_refused_once_the_state_has_moved_on() {
    Project::new(MAIN).session(
        "
        $ terrane plan -out=first && terrane apply first
        $ terrane apply first
        Saved plan is stale
        [exit 1]
        $ terrane plan -out=second -var v=2 && rm terraform.tfstate* && terrane apply -auto-approve
        $ terrane apply second
        Saved plan does not match the given state
        [exit 1]
        ",
    );
}

#[test]
fn other_files_are_not_plans() {
    Project::new(MAIN).session(
        "
        $ terrane apply main.tf
        [exit 1]
        $ terrane apply .
        -chdir
        [exit 1]
        $ terrane apply absent
        absent
        [exit 1]
        ",
    );
}

#[test]
fn a_failed_plan_cannot_be_applied() {
    let failing = "output \"b\" { value = tonumber(var.v) }";
    Project::new(&format!("{MAIN}{failing}")).session(
        "
        $ terrane plan -out=p
        [exit 1]
        $ terrane apply p
        Cannot apply incomplete plan
        [exit 1]
        ",
    );
}

#[test]
fn an_ephemeral_value_is_given_again() {
    let main = r#"
        variable "token" { ephemeral = true }
        resource "terraform_data" "a" {
          provisioner "local-exec" { command = "echo ${var.token} > seen" }
        }
    "#;
    Project::new(main).session(
        "
        $ terrane plan -out=p -var token=first
        $ terrane apply p
        token
        [exit 1]
        $ terrane apply -var token=second p && cat seen
        second
        ",
    );
}

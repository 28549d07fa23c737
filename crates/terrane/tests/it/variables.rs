use crate::project::Project;

const ECHO: &str = "variable \"v\" {}\noutput \"v\" { value = var.v }\n";

#[test]
fn later_sources_win() {
    Project::new(ECHO).write("named.tfvars", "v = \"named\"").session(
        r#"
        $ TF_VAR_v=env terrane plan
        v = "env"
        $ echo 'v = "tfvars"' > terraform.tfvars; TF_VAR_v=env terrane plan
        v = "tfvars"
        $ echo '{"v": "json"}' > terraform.tfvars.json; terrane plan
        v = "json"
        $ echo 'v = "b"' > b.auto.tfvars; echo '{"v": "a"}' > a.auto.tfvars.json; terrane plan
        v = "b"
        $ terrane plan -var v=flag -var-file named.tfvars
        v = "named"
        $ terrane plan -var-file=named.tfvars --var=v=a=b
        v = "a=b"
        $ TF_CLI_ARGS_plan="-var 'v=two words'" terrane plan
        v = "two words"
        $ TF_CLI_ARGS="-var v=added" terrane plan -var v=typed
        v = "typed"
        "#,
    );
}

#[test]
fn text_is_hcl_only_for_complex_types() {
    let main = "variable \"l\" { type = list(number) }\noutput \"l\" { value = sum(var.l) }\n";
    Project::new(&format!("{ECHO}{main}")).session(
        r#"
        $ terrane plan -var 'l=[1, "2"]' -var 'v=[a]'
        l = 3
        v = "[a]"
        $ terrane plan -var 'l=[1' -var v=
        <value for var.l>
        [exit 1]
        "#,
    );
}

#[test]
fn a_missing_value_is_asked_for_or_refused() {
    Project::new(ECHO).session(
        r#"
        $ printf 'typed\nyes\n' | terrane apply
        var.v Enter a value:
        Apply complete!
        v = "typed"
        $ echo typed | terrane plan -input=false
        No value for required variable
        [exit 1]
        $ echo typed | TF_INPUT=0 terrane plan
        [exit 1]
        $ terrane plan
        No value for required variable
        [exit 1]
        "#,
    );
}

#[test]
fn an_undeclared_name_is_an_error_only_in_a_flag() {
    Project::new("variable \"region\" { default = 1 }").session(
        r#"
        $ TF_VAR_other=1 terrane plan
        [never] undeclared
        $ terrane plan -var regoin=1
        Error: Value for undeclared variable
        Did you mean "region"?
        [exit 1]
        $ echo 'token = "hunter2"' > terraform.tfvars; terrane plan
        Warning: Value for undeclared variable
        [never] hunter2
        "#,
    );
}

#[test]
fn a_mistake_does_not_show_a_secret() {
    Project::new("variable \"s\" {\n type = map(number)\n sensitive = true\n}").session(
        r#"
        $ terrane plan -var 's={a = hunter2'
        [never] hunter2
        [exit 1]
        $ echo 's = { a = "hunter2" }' > terraform.tfvars; terrane plan
        [never] hunter2
        [exit 1]
        $ terrane plan -var hunter2
        [never] hunter2
        [exit 1]
        "#,
    );
}

#[test]
fn files_from_windows_are_read_or_explained() {
    let project = Project::new(ECHO);
    project.write("terraform.tfvars", "\u{feff}# note\r\nv = \"crlf\"\r\n").session("$ terrane plan\nv = \"crlf\"");
    project.write("terraform.tfvars", b"\xff\xfev\0=\x001\0").session("$ terrane plan\nUTF-8\n[exit 1]");
}

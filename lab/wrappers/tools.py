"""The tools that teams wrap around an engine, run unmodified: Terragrunt, conftest and the `tftest` Python package."""

import json
import subprocess
from pathlib import Path

from lab import HOME, PEERS, PYTHON, Workspace, expect
from mock_aws import mock_cloud

TOOLS = HOME / "wrappers" / "bin"

REMOTE_STATE = """
remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config = {
    bucket         = "states"
    key            = "${path_relative_to_include()}.tfstate"
    region         = "us-east-1"
    use_lockfile   = true
    use_path_style = true
  }
}
"""
UNIT = """
variable "after" { default = "first" }
resource "random_pet" "name" { prefix = var.after }
output "name" { value = random_pet.name.id }
"""
STORED = """
import boto3, json
s3 = boto3.client("s3")
s3.create_bucket(Bucket="states")
keys = [item["Key"] for item in s3.list_objects_v2(Bucket="states").get("Contents", [])]
print(json.dumps({key: json.load(s3.get_object(Bucket="states", Key=key)["Body"]) for key in keys}))
"""

FILES = """
variable "modes" {
  type    = map(string)
  default = { private = "0600", public = "0644" }
}
variable "secret" {
  default   = "hunter2"
  sensitive = true
}
resource "random_password" "key" { length = 8 }
resource "local_file" "note" {
  for_each        = var.modes
  filename        = "${each.key}.txt"
  content         = random_password.key.result
  file_permission = each.value
}
module "child" { source = "./child" }
output "names" { value = [for note in local_file.note : note.filename] }
output "secret" {
  value     = var.secret
  sensitive = true
}
"""
CHILD = 'resource "terraform_data" "inner" { input = { size = 3 } }'
POLICY = """
package main

deny contains sprintf("%s can be read by others", [change.address]) if {
  some change in input.resource_changes
  not endswith(change.change.after.file_permission, "00")
  change.type == "local_file"
}
deny contains sprintf("%s goes away: %s", [change.address, change.action_reason]) if {
  some change in input.resource_changes
  "delete" in change.change.actions
}
deny contains sprintf("%s is too large", [resource.address]) if {
  some resource in input.planned_values.root_module.child_modules[_].resources
  resource.values.input.size > 2
}
warn contains sprintf("%s has a short password", [resource.address]) if {
  some resource in input.configuration.root_module.resources
  resource.expressions.length.constant_value < 16
}
warn contains sprintf("%s.%s uses %s", [resource.address, name, reference]) if {
  some resource in input.configuration.root_module.resources
  some name, expression in resource.expressions
  some reference in expression.references
}
warn contains sprintf("%s.%s is unknown", [change.address, name]) if {
  some change in input.resource_changes
  change.change.after_unknown[name] == true
}
warn contains sprintf("%s.%s is a stored secret", [resource.address, name]) if {
  some resource in input.prior_state.values.root_module.resources
  resource.sensitive_values[name] == true
}
warn contains sprintf("output %s is secret", [name]) if input.output_changes[name].after_sensitive
warn contains sprintf("variable %s is set", [name]) if input.variables[name].value
"""
TFTEST = """
import sys, tftest
module = tftest.TerraformTest(".", binary=sys.argv[1])
module.setup(cleanup_on_exit=False)
plan = module.plan(output=True, tf_vars={"modes": {"only": "0640"}})
assert plan.variables["secret"] == "hunter2"
assert plan.outputs["names"] == ["only.txt"]
assert plan.resources['local_file.note["only"]']["values"]["file_permission"] == "0640"
assert plan.modules["module.child"].resources["terraform_data.inner"]["values"]["input"] == {"size": 3}
assert plan.resource_changes["random_password.key"]["change"]["actions"] == ["create"]
module.apply()
outputs = module.output()
assert outputs["names"] == ["private.txt", "public.txt"] and outputs.sensitive == ("secret",)
assert len(module.state_pull().resources) == 3
module.destroy()
assert not module.state_pull().resources
"""


def tool(work: Workspace, *command: str | Path, codes: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run(command, cwd=work.dir, env=work.env, capture_output=True, text=True, timeout=300)
    expect(done.returncode in codes, f"{Path(command[0]).name} exited {done.returncode}: {done.stderr.strip()[-900:]}")
    return done.stdout


def scenario_terragrunt_applies_and_destroys_three_units(engine: Path) -> None:
    units = ["network", "database", "app"]
    with mock_cloud() as aws, Workspace(engine) as work:
        work.env |= aws | {"TG_TF_PATH": str(engine), "TG_NON_INTERACTIVE": "true", "TG_NO_COLOR": "true"}
        work.write(REMOTE_STATE, "root.hcl")
        for unit, before in zip(units, [None, *units], strict=False):
            text = 'include "root" { path = find_in_parent_folders("root.hcl") }\n'
            if before:
                text += f'dependency "before" {{ config_path = "../{before}" }}\n'
                text += "inputs = { after = dependency.before.outputs.name }\n"
            work.write(text, f"{unit}/terragrunt.hcl")
            work.write(UNIT, f"{unit}/main.tf")
        expect(json.loads(tool(work, PYTHON, "-c", STORED)) == {}, "the bucket is not empty at the start")

        tool(work, TOOLS / "terragrunt", "run", "--all", "--", "apply")
        states = json.loads(tool(work, PYTHON, "-c", STORED))
        expect(set(states) == {f"{unit}.tfstate" for unit in units}, f"the bucket holds {list(states)}")
        network, database, app = (states[f"{unit}.tfstate"]["outputs"]["name"]["value"] for unit in units)
        expect(app.startswith(database) and database.startswith(network), "outputs did not reach the next unit")
        tool(work, TOOLS / "terragrunt", "run", "--all", "--", "plan", "-detailed-exitcode")

        tool(work, TOOLS / "terragrunt", "run", "--all", "--", "destroy")
        states = json.loads(tool(work, PYTHON, "-c", STORED))
        expect(not any(state["resources"] for state in states.values()), "objects are left after the destroy")


def verdicts(work: Workspace, *args: str) -> set[str]:
    work.ok("plan", "-out=plan", *args)
    work.write(work.ok("show", "-json", "plan").stdout, "plan.json")
    (result,) = json.loads(tool(work, TOOLS / "conftest", "test", "--output=json", "plan.json", codes=(0, 1)))
    return {f"{kind}: {item['msg']}" for kind in ("failures", "warnings") for item in result.get(kind, [])}


def scenario_conftest_gives_the_same_verdicts(engine: Path) -> None:
    found = []
    for each in (engine, PEERS["tofu"]):
        with Workspace(each) as work:
            for name, text in {"main.tf": FILES, "child/main.tf": CHILD, "policy/plan.rego": POLICY}.items():
                work.write(text, name)
            work.init()
            first = verdicts(work)
            work.apply()
            found.append([first, verdicts(work, '-var=modes={public="0600"}')])
    for ours, theirs in zip(*found, strict=True):
        expect(len(theirs) > 9, f"the policy finds too little to compare: {theirs}")
        expect(ours == theirs, f"only ours: {ours - theirs}; only OpenTofu's: {theirs - ours}")


def scenario_tftest_plans_and_applies(engine: Path) -> None:
    with Workspace(engine) as work:
        work.write(FILES)
        work.write(CHILD, "child/main.tf")
        tool(work, PYTHON, "-c", TFTEST, engine)

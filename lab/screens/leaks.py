"""Plants a secret in every way that one can enter a run, and looks for it in all that people read."""

import base64
from pathlib import Path

from lab import Workspace, expect

SECRET = "hunter2-xyzzy"
MOMENT = "2001-02-03T04:05:06Z"
VARIABLES = """
variable "secret" { sensitive = true }
variable "fleeting" { ephemeral = true }
variable "v" { default = 1 }
terraform {
  required_providers {
    terraform = { source = "terraform.io/builtin/terraform" }
  }
}
"""

WORKING = """
resource "random_password" "made" { length = 20 + var.v }
resource "local_sensitive_file" "schema" {
  filename = "out/a"
  content  = file("secret.txt")
}
resource "null_resource" "functions" {
  triggers = {
    json     = jsonencode({ key = var.secret, v = var.v })
    lines    = "a\\n${var.secret}\\n${var.v}"
    encoded  = base64encode(var.secret)
    upper    = upper(var.secret)
    marked   = sensitive(file("secret.txt"))
    provider = random_password.made.result
  }
  provisioner "local-exec" { command = "echo ${var.secret}" }
  provisioner "local-exec" {
    command     = "echo $TOKEN"
    environment = { TOKEN = var.fleeting }
  }
}
resource "terraform_data" "copied" {
  input            = { plain = var.v, nested = [var.secret] }
  triggers_replace = [var.secret, var.v]
}
resource "time_static" "echoed_as_id" { rfc3339 = sensitive(local.moment) }
locals { moment = trimspace(file("moment.txt")) }
resource "archive_file" "blocks" {
  type        = "zip"
  output_path = "out/a.zip"
  source {
    filename = "v${var.v}"
    content  = var.secret
  }
}
output "secret" {
  value     = "${var.secret}${var.v}"
  sensitive = true
}
"""

FAILING = [
    *(f'resource "terraform_data" "a" {{ input = {expression} }}' for expression in (
        "tonumber(var.secret)", "var.secret + 1", "jsondecode(var.secret)", "yamldecode(\"[${var.secret}\")",
        "base64decode(var.secret)", "cidrhost(var.secret, 1)", "file(var.secret)", 'regex("(${var.secret}", "")',
        "{ a = 1 }[var.secret]", "lookup({ a = 1 }, var.secret)", 'format("%d", var.secret)',
        'timeadd(var.secret, "1h")', "{ for n in [1, 2] : var.secret => n }", "{ (var.secret) = 1 }.missing",
        "templatestring(var.secret, 1)", "tonumber(var.fleeting)", 'provider::terraform::decode_tfvars(var.secret)',
    )),
    'resource "terraform_data" "a" { for_each = toset([var.secret]) }',
    'resource "terraform_data" "a" { count = var.secret }',
    'output "plain" { value = var.secret }',
    """resource "terraform_data" "a" {
         lifecycle {
           precondition {
             condition     = var.secret == ""
             error_message = "It is ${var.secret}."
           }
         }
       }""",
    """resource "terraform_data" "a" {
         provisioner "local-exec" { command = "echo ${var.secret}; exit 1" }
       }""",
    # Providers that quote a value in their errors: at validation, at a read and at a create.
    'resource "time_static" "a" { rfc3339 = var.secret }',
    'data "local_file" "a" { filename = var.secret }',
    'data "external" "a" { program = ["sh", "-c", "echo ${var.secret} >&2; exit 1"] }',
    'resource "local_file" "a" {\n content = ""\n filename = "secret.txt/${var.secret}/a"\n}',
]


class Watched:
    """Runs commands with logging on, and keeps all that they show."""

    def __init__(self, work: Workspace) -> None:
        self.work, self.log = work, work.scratch / "log"
        self.shown: list[tuple[str, str]] = []
        work.write(SECRET, "secret.txt")
        work.env |= {"TF_VAR_secret": SECRET, "TF_VAR_fleeting": SECRET, "TF_LOG": "trace"}
        work.env["TF_LOG_PATH"] = str(self.log)

    def run(self, line: str, fails: bool = False, about: str = "") -> None:
        self.log.write_text("")
        result = self.work.run(*line.split())
        label = f"{line} {' '.join(about.split())[:90]}"
        expect((result.code != 0) == fails, f"{label}: exited {result.code}: {result.error}")
        self.shown += [(label, result.stdout + result.stderr), (f"the log of {label}", self.log.read_text())]

    def expect_hidden(self, *more: str) -> None:
        secrets = [text.lower() for text in (SECRET, base64.b64encode(SECRET.encode()).decode(), *more)]
        lines = [(label, line) for label, text in self.shown for line in text.splitlines()]
        leaks = {label: line.strip()[:200] for label, line in lines if any(text in line.lower() for text in secrets)}
        expect(not leaks, "".join(f"\n    {label}: {line}" for label, line in leaks.items()))


def scenario_a_whole_life(engine: Path) -> None:
    with Workspace(engine) as work:
        work.write(VARIABLES + WORKING)
        work.write(MOMENT, "moment.txt")
        watched, passwords = Watched(work), []
        watched.run("init")
        for flags in ("-var v=1", "-var v=2", "-destroy"):
            for line in (f"plan -json {flags}", f"plan -out=p {flags}", "show p", "show -summary p", "show -markdown p",
                         "show -html p", "why null_resource.functions p", "graph -plan=p", "apply p", "show", "output"):
                watched.run(line)
            passwords += [item["attributes"]["result"] for item in work.objects() if item["type"] == "random_password"]
        watched.expect_hidden(MOMENT, *passwords)


def scenario_errors(engine: Path) -> None:
    with Workspace(engine) as work:
        watched = Watched(work)
        for config in FAILING:
            work.write(f"{VARIABLES}{config}\n")
            work.init()
            for line in ("apply -auto-approve", "apply -auto-approve -json"):
                watched.run(line, fails=True, about=config)
        watched.expect_hidden()


def scenario_a_value_that_does_not_parse_or_fit(engine: Path) -> None:
    with Workspace(engine) as work:
        watched = Watched(work)
        work.write('variable "list" {\n type = list(number)\n sensitive = true\n}')
        work.write(f'list = ["{SECRET}"]', "wrong.tfvars")
        for value in (f'["{SECRET}"]', f'["{SECRET}', SECRET):
            watched.run(f"plan -var=list={value}", fails=True)
        watched.run("plan -var-file=wrong.tfvars", fails=True)
        watched.expect_hidden()

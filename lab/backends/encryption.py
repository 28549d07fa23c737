"""OpenTofu's encryption, in both directions, with nothing readable left on the disk."""

from pathlib import Path

from backends.servers.stores import boto
from backends.team import TOFU, Team, for_stores, team_on
from lab import Workspace, expect

SECRET = "very-secret-value"
PASSPHRASES = """
key_provider "pbkdf2" "one" { passphrase = "the first long passphrase" }
key_provider "pbkdf2" "two" {
  chain                    = key_provider.pbkdf2.one
  hash_function            = "sha256"
  key_length               = 24
  iterations               = 200000
  encrypted_metadata_alias = "second"
}
method "aes_gcm" "one" { keys = key_provider.pbkdf2.one }
method "aes_gcm" "two" {
  keys = key_provider.pbkdf2.two
  aad  = [1, 2, 255]
}
method "unencrypted" "none" {}
"""


def resources(generation: int) -> str:
    return f"""
    resource "terraform_data" "held" {{ input = "${{upper("{SECRET}")}}-{generation}" }}
    output "held" {{ value = terraform_data.held.output }}
    """


def target(name: str, method: str, fallback: str = "") -> str:
    fallback = fallback and f"fallback {{ method = method.{fallback} }}"
    return f"{name} {{\n method = method.{method}\n {fallback}\n}}\n"


def expect_nothing_readable(*folders: Path) -> None:
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    readable = [path.name for path in files if SECRET.upper().encode() in path.read_bytes()]
    expect(not readable, f"the secret can be read in {readable}")


def take_turns(team: Team, settings: str) -> None:
    block = f"encryption {{\n{settings}}}\n"
    ours, theirs = (team.member(engine, resources(0), block) for engine in (team.engine, TOFU))
    for generation, (writer, reader) in enumerate([(ours, theirs), (theirs, ours)]):
        for work in (writer, reader):
            work.write(resources(generation))
        writer.apply()
        reader.expect_settled()
    ours.write(f"terraform {{\n{team.store.block}}}\n", "backend.tf")
    expect("encrypted" in ours.run("plan").stderr, "the state was not refused without its key")


def passphrases_work_both_ways(team: Team) -> None:
    take_turns(team, PASSPHRASES + target("state", "aes_gcm.two"))


def scenario_kms_keys_work_both_ways(engine: Path) -> None:
    with team_on(engine, "s3") as team:
        key = boto(team.store.env, "print(client('kms').create_key()['KeyMetadata']['KeyId'])")
        take_turns(team, f"""
        key_provider "aws_kms" "main" {{
          kms_key_id = "{key}"
          key_spec   = "AES_256"
        }}
        method "aes_gcm" "main" {{ keys = key_provider.aws_kms.main }}
        {target("state", "aes_gcm.main")}""")


def scenario_turning_it_on_and_changing_the_key_cover_the_history(engine: Path) -> None:
    with Workspace(engine) as work:
        for generation in range(3):
            work.write(resources(generation))
            work.apply()
        for method, fallback in (("aes_gcm.one", "unencrypted.none"), ("aes_gcm.two", "aes_gcm.one")):
            work.env["TF_ENCRYPTION"] = PASSPHRASES + target("state", method)
            expect(work.run("plan").code == 1, "the state was read without the method that it needs")
            work.env["TF_ENCRYPTION"] = PASSPHRASES + target("state", method, fallback)
            work.apply()
            expect_nothing_readable(work.dir)
        work.env["TF_ENCRYPTION"] = PASSPHRASES + target("state", "aes_gcm.two")
        work.ok("state", "restore", "-auto-approve", "1")
        work.engine = TOFU
        expect(work.ok("output", "-raw", "held").stdout == f"{SECRET.upper()}-0", "the first version was not restored")


def scenario_the_journal_and_plans_are_covered(engine: Path) -> None:
    with team_on(engine, "local") as team:
        settings = PASSPHRASES + target("state", "aes_gcm.one") + target("plan", "aes_gcm.two")
        work = team.member(engine, resources(0) + team.gated, f"encryption {{\n{settings}}}\n")
        states = team.kill_with_only_a_journal(work).parent
        expect_nothing_readable(states)
        team.open_gate()
        work.ok("plan", "-out=saved", "-target=terraform_data.gate")
        expect(b'"encrypted_data"' in (work.dir / "saved").read_bytes(), "the plan is not encrypted")
        work.ok("show", "saved")
        work.ok("apply", "saved")
        expect(team.made("early") == 5, "the encrypted journal was not folded in")
        expect_nothing_readable(states, work.dir)


def scenario_remote_state_data_sources_decrypt(engine: Path) -> None:
    with Workspace(TOFU) as theirs, Workspace(engine) as ours:
        theirs.env["TF_ENCRYPTION"] = PASSPHRASES + target("state", "aes_gcm.one")
        theirs.write(resources(0))
        theirs.apply()
        ours.write(f"""
        data "terraform_remote_state" "theirs" {{
          backend = "local"
          config  = {{ path = "{theirs.dir}/terraform.tfstate" }}
        }}
        output "held" {{ value = data.terraform_remote_state.theirs.outputs.held }}
        """)
        expect("encrypted" in ours.run("plan").stderr, "an encrypted state was not refused without its key")
        named = target('remote_state_data_source "theirs"', "aes_gcm.one")
        ours.env["TF_ENCRYPTION"] = f"{PASSPHRASES}remote_state_data_sources {{\n{named}}}\n"
        expect(SECRET.upper() in ours.ok("plan").stdout, "the output was not read")


globals().update(for_stores(passphrases_work_both_ways, ["local", "pg"]))

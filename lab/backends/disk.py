"""Local state on a disk that fills up, and with a journal that was cut off."""

import json
import shlex
import subprocess
from pathlib import Path

from backends.team import TOFU, team_on
from lab import Workspace, expect

COUNT = 300


def scenario_a_full_disk_loses_nothing(engine: Path) -> None:
    """The state is on a small tmpfs in a mount namespace of its own. The objects are files on the real disk."""
    for kilobytes in (8, 24, 64, 160):
        with Workspace(engine) as work:
            small, after, objects = (work.scratch / name for name in ("small", "after", "objects"))
            for folder in (small, objects):
                folder.mkdir()
            work.write(f"""
            resource "local_file" "f" {{
              count    = {COUNT}
              filename = "{objects}/${{count.index}}"
              content  = "x"
            }}
            """)
            work.init()
            apply = shlex.join([str(engine), "apply", "-auto-approve", "-no-color", f"-state={small}/s"])
            mount = f"mount -t tmpfs -o size={kilobytes}k none {small}"
            script = f"{mount} && {{ {apply}; echo $?; cp -a {small} {after}; }}"
            done = subprocess.run(
                ["unshare", "--map-root-user", "--mount", "sh", "-c", script],
                cwd=work.dir, env=work.env, capture_output=True, text=True,
            )
            said = " ".join(done.stderr.split())
            expect(done.stdout.endswith("\n1\n") and "No space left" in said, f"at {kilobytes} KB: {said[-300:]}")
            made = {f"local_file.f[{file.name}]" for file in objects.iterdir()}
            expect(len(made) < COUNT, "creates went on although nothing could be recorded")

            def listed(state: Path, work: Workspace = work) -> set[str]:
                return set(work.run("state", "list", f"-state={state}").stdout.split())

            recorded = listed(after / "s")
            saved = json.loads((after / "s").read_text() or "{}") if (after / "s").exists() else {}
            pending = {create["address"] for create in saved.get("terrane_pending_creates", {}).get("creates", [])}
            expect(made <= recorded | pending, f"at {kilobytes} KB the full disk has no trace of {made - recorded}")
            expect(made == listed(work.dir / "errored.tfstate"), f"at {kilobytes} KB errored.tfstate is incomplete")


def scenario_a_torn_journal_loses_only_its_last_line(engine: Path) -> None:
    with team_on(engine, "local") as team:
        work = team.member(engine, team.gated)
        journal = team.kill_with_only_a_journal(work)
        last = journal.read_bytes().splitlines()[-1]
        with journal.open("ab") as file:
            file.write(last[: len(last) // 2] + bytes(4096))
        team.open_gate()
        work.apply("-target=terraform_data.gate")
        expect(team.made("early") == 5, "finished creates were lost and made again")
        expect(len(team.member(TOFU, team.gated).objects()) == 6, "OpenTofu does not see the recovered objects")


def scenario_opentofu_can_follow_a_killed_run(engine: Path) -> None:
    with team_on(engine, "local") as team:
        team.start_to_gate(team.member(engine, team.gated)).kill()
        expect(len(team.member(TOFU, team.gated).objects()) == 6, "the snapshot lacks results that are two seconds old")

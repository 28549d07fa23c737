"""The backend goes away in the middle of an apply."""

import time

from backends.servers.stores import STORES
from backends.team import Run, Team, for_stores
from lab import Workspace, expect


def cut_off(team: Team, patience: int) -> tuple[Workspace, Run]:
    work = team.member(team.engine, team.gated)
    work.env["TERRANE_BACKEND_PATIENCE"] = str(patience)
    run = team.start_to_gate(work)
    assert team.store.relay
    team.store.relay.cut()
    team.open_gate()
    return work, run


def a_short_outage_only_pauses(team: Team) -> None:
    work, run = cut_off(team, patience=60)
    time.sleep(9)
    expect(team.made("late") <= 2, "new work went on while the backend was away")
    assert team.store.relay
    team.store.relay.mend()
    run.finish()
    work.expect_settled()


def a_long_outage_leaves_a_state_to_push(team: Team) -> None:
    work, run = cut_off(team, patience=2)
    expect("state push errored.tfstate" in run.finish(code=1), "the way to recover was not given")
    expect((work.dir / "errored.tfstate").stat().st_mode & 0o077 == 0, "errored.tfstate is not private")
    assert team.store.relay
    team.store.relay.mend()
    work.ok("state", "push", "errored.tfstate")
    expect(len(work.objects()) == 6 + team.made("late"), "errored.tfstate lacks objects that were made")


for check in (a_short_outage_only_pauses, a_long_outage_leaves_a_state_to_push):
    globals().update(for_stores(check, [name for name in STORES if name != "local"]))

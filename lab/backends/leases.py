"""A dead run's lock frees itself, and a live run's never does."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from backends.team import Team, counted, for_stores, refused_lock, team_on
from lab import Failed, expect


def a_run_that_died_here_is_followed_at_once(team: Team) -> None:
    first, second = team.member(team.engine, team.gated), team.member(team.engine, team.gated)
    team.start_to_gate(first).kill()
    team.open_gate()
    second.apply("-lock-timeout=2s", "-target=terraform_data.gate")
    expect(team.made("early") == 5, "finished creates were lost and made again")


def outlive_then_freeze(engine: Path, name: str) -> None:
    """A stopped process is what a run on a lost machine looks like: not known to be dead, and renewing nothing."""
    with team_on(engine, name) as team:
        first, second = team.member(engine, team.gated), team.member(engine, counted(1))
        run = team.start_to_gate(first)
        refused_lock(second, "-lock-timeout=70s")
        run.signal(signal.SIGSTOP)
        stopped = time.monotonic()
        second.apply("-lock-timeout=75s")
        expect(time.monotonic() - stopped > 40, "the lock was taken before its lease had lapsed")
        taken_over = second.state()
        team.open_gate()
        run.signal(signal.SIGCONT)
        run.finish(code=1)
        expect(team.made("late") == 0, "a run that had lost its lock started something new")
        expect(second.state() == taken_over, "a run that had lost its lock wrote the state")
        expect((first.dir / "errored.tfstate").exists(), "its results were not left in errored.tfstate")


def scenario_only_a_lapsed_lease_is_taken_over(engine: Path) -> None:
    """It is nearly all waiting, so the stores run side by side."""
    with ThreadPoolExecutor() as pool:
        runs = {name: pool.submit(outlive_then_freeze, engine, name) for name in ("s3", "dynamodb", "gcs", "azurerm")}
    for name, run in runs.items():
        if error := run.exception():
            raise Failed(f"{name}: {error}")


globals().update(for_stores(a_run_that_died_here_is_followed_at_once))

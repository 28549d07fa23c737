"""Providers that misbehave as programs. Each must end in a clear error or a finished run, with the state intact."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from appliance import monitor
from fakes.appliance_bench import Bench, bench
from lab import Workspace, expect

LAST_WORDS = "the appliance caught fire"


def eventually(holds: Callable[[], object], seconds: float, otherwise: str) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        expect(time.monotonic() < deadline, otherwise)
        time.sleep(0.02)


def started(b: Bench) -> list[str]:
    return (b.work.scratch / "pids").read_text().split()


def running(b: Bench) -> list[str]:
    states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(started(b))], capture_output=True, text=True)
    return [state for state in states.stdout.split() if not state.startswith("Z")]


@contextmanager
def unruly(engine: Path, antic: str) -> Iterator[Bench]:
    """One monitor exists and a second is configured when the provider starts to misbehave."""
    with bench(engine, "unruly_plugin.py") as b:
        b.start(monitor("old"))
        b.write(monitor("old") + monitor("new"))
        (b.work.scratch / "applying").unlink()
        b.work.env["ANTIC"] = antic
        yield b
        eventually(lambda: not running(b), 0.5, "a provider process outlived the engine")


def expect_clear_error(b: Bench, *phrases: str) -> None:
    before = b.work.objects()
    result = b.work.run("apply", "-auto-approve", "-no-color", timeout=100)
    said = " ".join(result.stderr.split())
    expect(result.code == 1, f"apply exited {result.code}")
    expect(all(phrase in said for phrase in phrases), f"the error lacks one of {phrases}: {said[:400]}")
    expect(b.work.objects() == before, "the state's objects changed")


def stops_before_writing(antic: str, *phrases: str) -> Callable[[Path], None]:
    def scenario(engine: Path) -> None:
        with unruly(engine, antic) as b:
            expect_clear_error(b, *phrases)
            b.expect_never("create", "monitor")

    return scenario


def leaves_the_create_pending(antic: str, *phrases: str) -> Callable[[Path], None]:
    def scenario(engine: Path) -> None:
        with unruly(engine, antic) as b:
            expect_clear_error(b, "appliance_monitor.new", *phrases)
            expect(len(b.device.calls("create")) == 1, "the create was sent again")
            del b.work.env["ANTIC"]
            plan = b.work.ok("plan", "-no-color")
            expect("import" in plan.stdout + plan.stderr, "the next plan does not say that the object may exist")

    return scenario


def finishes(antic: str) -> Callable[[Path], None]:
    def scenario(engine: Path) -> None:
        with unruly(engine, antic) as b:
            result = b.work.apply()
            expect(len(result.stdout + result.stderr) < 10_000, "the provider's output was passed on")
            b.expect_exactly(monitor=["new", "old"])

    return scenario


scenario_exits_at_start = stops_before_writing("crash-at-start", "appliance", LAST_WORDS)
scenario_hangs_at_start = stops_before_writing("hang-at-start", "appliance", "did not answer")
scenario_is_not_a_plugin = stops_before_writing("usage-at-start", "usage: appliance")
scenario_crashes_in_the_schema_call = stops_before_writing("crash-in-schema", LAST_WORDS)
scenario_crashes_in_every_read = stops_before_writing("crash-in-read", "appliance_monitor.old", LAST_WORDS)
scenario_reads_a_wrong_type = stops_before_writing("wrong-type-in-read", "appliance_monitor.old", ".name")
scenario_reads_garbage = stops_before_writing("garbage-in-read", "appliance_monitor.old", "invalid reply")
scenario_fails_below_the_protocol = stops_before_writing("exception-in-plan", "the appliance is puzzled")
scenario_plans_against_the_configuration = stops_before_writing("renames-in-plan", "invalid plan", ".name")
scenario_crashes_after_a_create = leaves_the_create_pending("crash-after-write", LAST_WORDS)
scenario_creates_a_wrong_type = leaves_the_create_pending("wrong-type-in-write", ".name")
scenario_crashes_in_one_read = finishes("crash-in-read-once")
scenario_floods_its_output = finishes("flood")
scenario_listens_on_tcp = finishes("tcp")


def signal_during_create(b: Bench, seconds: float, send: Callable[[int], None]) -> None:
    b.device.slow("create", "monitor", seconds)
    apply = subprocess.Popen(
        [b.work.engine, "apply", "-auto-approve"], cwd=b.work.dir, env=b.work.env, start_new_session=True,
        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
    )
    try:
        eventually((b.work.scratch / "applying").exists, 60, "the create was never sent")
        send(apply.pid)
        eventually(lambda: apply.poll() is not None, 30, "the engine did not end")
    finally:
        apply.kill()


def scenario_dies_with_a_killed_engine(engine: Path) -> None:
    with unruly(engine, "") as b:
        signal_during_create(b, 20, lambda pid: os.kill(pid, signal.SIGKILL))


def scenario_finishes_its_call_when_the_group_is_terminated(engine: Path) -> None:
    """A CI runner that cancels a job signals every process in its group."""
    with unruly(engine, "") as b:
        signal_during_create(b, 2, lambda pid: os.killpg(pid, signal.SIGTERM))
        b.expect_exactly(monitor=["new", "old"])


def scenario_starts_once_for_plan_and_apply(engine: Path) -> None:
    with unruly(engine, "") as b:
        before = len(started(b))
        b.work.apply()
        expect(len(started(b)) == before + 1, f"the provider was started {len(started(b)) - before} times")


def scenario_many_fit_under_a_low_limit_on_open_files(engine: Path) -> None:
    block = 'provider "null" {{ alias = "a{0}" }}\nresource "null_resource" "r{0}" {{ provider = null.a{0} }}\n'
    with Workspace(engine) as work:
        work.write("".join(block.format(number) for number in range(40)))
        work.init()
        command = ["sh", "-c", 'ulimit -Sn 64 && exec "$0" plan -no-color', str(engine)]
        plan = subprocess.run(command, cwd=work.dir, env=work.env, capture_output=True, text=True, check=False)
        expect(plan.returncode == 0 and "40 to add" in plan.stdout, f"plan failed: {plan.stderr[:300]}")

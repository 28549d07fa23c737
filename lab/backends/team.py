"""What the scenarios in this folder share: several people with one configuration and one backend."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from backends.servers.stores import STORES, Store
from lab import PEERS, Workspace, expect

TOFU = PEERS["tofu"]


class Run:
    """An apply in the background."""

    def __init__(self, work: Workspace, *flags: str) -> None:
        self.log = work.scratch / "apply.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [work.engine, "apply", "-auto-approve", "-no-color", *flags], cwd=work.dir, env=work.env,
                start_new_session=True, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            )

    def signal(self, number: int) -> None:
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self.process.wait()

    def finish(self, code: int = 0) -> str:
        self.process.wait(400)
        said = " ".join(self.log.read_text().split())
        expect(self.process.returncode == code, f"an apply exited {self.process.returncode}: {said[-400:]}")
        return said


class Team:
    def __init__(self, engine: Path, store: Store, stack: ExitStack) -> None:
        self.engine, self.store, self.stack = engine, store, stack
        self.folder = stack.enter_context(Workspace(engine)).scratch

    def member(self, engine: Path, resources: str, settings: str = "") -> Workspace:
        """A folder of its own, initialised."""
        work = self.stack.enter_context(Workspace(engine))
        work.env |= self.store.env
        work.write(f"terraform {{\n{self.store.block}{settings}}}\n", "backend.tf")
        work.write(resources)
        work.init()
        return work

    def start(self, work: Workspace, *flags: str) -> Run:
        run = Run(work, *flags)
        self.stack.callback(run.kill)
        return run

    @property
    def gated(self) -> str:
        """Five objects, one that waits for `open_gate`, then five more one after another. Each logs its create."""
        log = f'provisioner "local-exec" {{ command = "echo %s >> {self.folder}/log; sleep %s" }}'
        wait = f"touch {self.folder}/reached; for i in $(seq 3000); do [ -e {self.folder}/go ] && break; sleep .1; done"
        blocks = [("early", "count = 5", log % ("early", 0))]
        gate = f'provisioner "local-exec" {{ command = "{wait}" }}'
        blocks.append(("gate", "depends_on = [terraform_data.early]", gate))
        for name in ("late1", "late2", "late3", "late4", "late5"):
            blocks.append((name, f"depends_on = [terraform_data.{blocks[-1][0]}]", log % ("late", 2)))
        return "".join(f'resource "terraform_data" "{name}" {{\n{head}\n{body}\n}}\n' for name, head, body in blocks)

    def start_to_gate(self, work: Workspace) -> Run:
        """Starts an apply of `gated`, and gives it two seconds at the gate."""
        run, deadline = self.start(work), time.monotonic() + 120
        while not (self.folder / "reached").exists():
            alive = run.process.poll() is None and time.monotonic() < deadline
            expect(alive, f"the apply did not reach the gate: {run.log.read_text()[-400:]}")
            time.sleep(0.05)
        (self.folder / "reached").unlink()
        time.sleep(2)
        return run

    def kill_with_only_a_journal(self, work: Workspace) -> Path:
        """For local state. A folder in the way of the next snapshot leaves all results to the journal."""
        state = self.store.arguments["path"]
        (obstacle := Path(f"{state}.next")).mkdir()
        self.start_to_gate(work).kill()
        obstacle.rmdir()
        expect(not Path(str(state)).read_bytes(), "a snapshot was written")
        return Path(f"{state}.journal")

    def open_gate(self) -> None:
        (self.folder / "go").touch()

    def made(self, which: str) -> int:
        return (self.folder / "log").read_text().split().count(which)


@contextmanager
def team_on(engine: Path, name: str) -> Iterator[Team]:
    with ExitStack() as stack:
        yield Team(engine, stack.enter_context(STORES[name]()), stack)


def for_stores(check: Callable[[Team], None], names: Iterable[str] = STORES) -> dict[str, Callable[[Path], None]]:
    """One scenario for each store, to add to a module's globals."""

    def scenario(name: str, engine: Path) -> None:
        with team_on(engine, name) as team:
            check(team)

    return {f"scenario_{check.__name__}_on_{name}": partial(scenario, name) for name in names}


def refused_lock(work: Workspace, *flags: str) -> str:
    """Expects the lock to be taken, and gives the holder's ID if it is shown."""
    result = work.run("plan", "-no-color", *flags)
    expect(result.code == 1 and "state lock" in result.stderr, f"{work.engine.name} was not refused: {result.error}")
    shown = re.search(r"^ +ID: +(\S+)", result.stderr, re.MULTILINE)
    return shown[1] if shown else ""


def counted(count: int) -> str:
    return f'resource "terraform_data" "some" {{ count = {count} }}\noutput "count" {{ value = {count} }}\n'

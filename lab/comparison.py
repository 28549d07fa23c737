"""Runs cases on an engine and on an oracle, for `compare` and `formats`. `compare --help` describes a case."""

import argparse
import hashlib
import json
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import date, timedelta
from decimal import Decimal
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any

import lab
from mock_aws import mock_cloud

CASES = Path(__file__).resolve().parent / "cases"
GENERATED = re.compile(r"\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:[a-z]+-)+[0-9a-f]{8,32}|\d{12,19})\b")
TIME = re.compile(r"(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d:\d\d(?:\.\d+)?")
ABSENT = "<absent>"
BOTO = "import boto3,json,sys; getattr(boto3.client(sys.argv[1]), sys.argv[2])(**json.loads(sys.argv[3]))"

Record = list[tuple[str, Any]]


class Case:
    def __init__(self, path: Path) -> None:
        self.name, self.text = path.stem, path.read_text()
        head, *rest = re.split(r"^-- (\S+) --\n", self.text, flags=re.M)
        self.sections = list(zip(rest[::2], rest[1::2], strict=True))
        lab.expect(self.sections, "broken case: no sections")
        if self.sections[-1][0] != "run":
            self.sections.append(("run", "converge"))
        if not re.search(r"^handover\b", self.text, re.M):
            self.sections.append(("run", "handover"))
        self.aws = self.name.startswith("aws-") or "needs: aws" in head.splitlines()
        self.repos = {
            name: lab.archive(owner, name, commit)
            for owner, name, commit in re.findall(r"^needs: (\S+)/(\S+) (\w+)$", head, re.M)
        }


def parse(text: str) -> Any:
    """JSON, with every digit of its numbers kept."""
    def number(digits: str) -> int | str:
        value = Decimal(digits)
        return int(value) if value == int(value) else f"<number {format(value, 'f').rstrip('0')}>"

    return json.loads(text, parse_float=number)


def marked(tree: Any, path: str = "") -> list[str]:
    """The paths that are true in a tree such as after_unknown."""
    if isinstance(tree, (dict, list)):
        items = tree.items() if isinstance(tree, dict) else enumerate(tree)
        return sorted(found for key, value in items for found in marked(value, f"{path}/{key}"))
    return [path or "/"] if tree is True else []


def canonical(items: list | None) -> list:
    return sorted(items or [], key=lambda item: json.dumps(item, sort_keys=True))


def change_view(change: dict) -> dict:
    return {
        **{key: change.get(key) for key in ("actions", "before", "after", "importing")},
        **{key: " ".join(marked(change.get(key))) for key in ("after_unknown", "before_sensitive", "after_sensitive")},
        "replace_paths": canonical(change.get("replace_paths")),
    }


def plan_view(plan: dict) -> dict:
    changes: dict[str, dict] = {}
    for entry in plan.get("resource_changes", []):
        key = entry["address"] + (" (deposed)" if entry.get("deposed") else "")
        while key in changes:
            key += " (again)"
        changes[key] = change_view(entry["change"]) | {k: entry.get(k) for k in ("previous_address", "action_reason")}
    return {
        "resource_changes": changes,
        "output_changes": {name: change_view(change) for name, change in plan.get("output_changes", {}).items()},
        "checks": {check["address"]["to_display"]: check["status"] for check in plan.get("checks") or []},
    }


def state_view(state: dict) -> dict:
    objects: dict[str, dict] = {}
    for resource in state.get("resources", []):
        mode = resource["mode"] != "managed" and resource["mode"]
        parts = resource.get("module"), mode, resource["type"], resource["name"]
        for instance in resource["instances"]:
            key = ".".join(filter(None, parts))
            key += f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
            key += " (deposed)" if instance.get("deposed") else ""
            while key in objects:
                key += " (again)"
            provider = instance.get("provider") or resource["provider"]
            objects[key] = {
                **{k: instance.get(k) for k in ("attributes", "status", "schema_version")},
                **{k: canonical(instance.get(k)) for k in ("sensitive_attributes", "dependencies")},
                "create_before_destroy": bool(instance.get("create_before_destroy")),
                "provider": re.sub(r"registry\.(terraform\.io|opentofu\.org)/", "", provider),
            }
    outputs = {name: {"sensitive": False, **output} for name, output in state.get("outputs", {}).items()}
    return {"objects": objects, "outputs": outputs} if objects or outputs else {}


class Run:
    """One engine going through one case. Use it in a `with` block."""

    FORMAT: object = 1  # Change it when a run records something else, so that cached runs are not reused.

    def __init__(self, case: Case, engine: Path) -> None:
        self.case, self.engine = case, engine
        self.ids: dict[str, str] = {}
        self.env: dict[str, str] = {"GOGC": "400"}  # Large providers start much sooner.
        self.stdout, self.printed, self.last_error, self.count = "", "", "", 0

    def __enter__(self) -> "Run":
        with ExitStack() as stack:
            self.space = stack.enter_context(lab.Workspace(self.engine))
            if self.case.aws:
                self.env |= stack.enter_context(mock_cloud())
            for name, tar in self.case.repos.items():
                (folder := self.space.dir / "vendor" / name).mkdir(parents=True)
                subprocess.run(["tar", "-x", "-C", folder], input=tar, check=True)
            self.space.env |= self.env
            self.stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.stack.close()

    def comparable(self, label: str, recorded: Any) -> Any:
        """The part of what a step recorded that has to agree."""
        return recorded

    def is_known(self, difference: str) -> bool:
        """Whether this difference from the oracle is documented, and so no failure."""
        return False

    def steps(self) -> Iterator[tuple[str, Any]]:
        """Each thing to compare, with its label. The label `handover` comes with plan arguments instead."""
        for name, body in self.case.sections:
            if name != "run":
                self.space.write(body, name)
                continue
            for line in body.splitlines():
                if words := shlex.split(line, comments=True):
                    try:
                        yield from self.command(words)
                    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
                        raise lab.Failed(f"#{self.count} {line[:60]}: unreadable result: {error!r}") from None

    def command(self, words: list[str]) -> Iterator[tuple[str, Any]]:
        root = self.space.dir
        match words:
            case ["rm", file]:
                (root / file).unlink()
            case ["edit", file, old, new]:
                lab.expect(old in (text := (root / file).read_text()), f"no {old!r} in {file}")
                self.space.write(text.replace(old, new.replace("\\n", "\n")), file)
            case ["cat", file]:
                yield f"#{self.count} file {file}", self.stable((root / file).read_text().splitlines())
            case ["env", setting]:
                name, _, value = setting.partition("=")
                self.env[name] = self.space.env[name] = value
            case ["aws", *call] if self.case.aws:
                boto = [str(lab.PYTHON), "-c", BOTO, *call]
                done = subprocess.run(boto, env=self.space.env, capture_output=True, text=True)
                lab.expect(done.returncode == 0, f"aws {call[1]}: {done.stderr.strip()[-200:]}")
            case ["says" | "hides" as verb, *texts]:
                for text in texts:
                    problem = f"#{self.count} {'lacks' if verb == 'says' else 'shows'} {text!r}: {self.last_error}"
                    lab.expect((text in self.printed) == (verb == "says"), problem)
            case ["handover", *args]:
                if self.states():
                    yield "handover", args
            case _:
                mark, *args = words if words[0] in ("!", ">") else ["", *words]
                if not self.count and args[0] != "init":
                    yield from self.call("", ["init"])
                if args[0] in ("converge", "preview"):
                    yield from self.plan(mark, args[1:], then_apply=args[0] == "converge")
                else:
                    yield from self.call(mark, args)

    def plan(self, mark: str, args: list[str], then_apply: bool) -> Iterator[tuple[str, Any]]:
        yield from self.call("" if then_apply else mark, ["plan", "-out=lab.plan", *args])
        if then_apply or mark != "!":
            plan = plan_view(parse(self.space.ok("show", "-json", "lab.plan").stdout))
            yield f"#{self.count} plan", self.stable(plan)
        if then_apply:
            printed = self.printed
            yield from self.call(mark, ["apply", "lab.plan"])
            self.printed += printed

    def call(self, mark: str, args: list[str]) -> Iterator[tuple[str, Any]]:
        self.count += 1
        label = f"#{self.count} {shlex.join(args)[:70]}"
        args, stdin = (args[:-2], args[-1] + "\n") if args[-2:-1] == ["<<<"] else (args, "")
        result = self.space.run(*args, stdin=stdin, timeout=600 if self.case.aws else 120)
        self.stdout = result.stdout
        self.printed = " ".join(re.sub(r"\x1b\[[0-9;]*m|[│╷╵]", "", result.stdout + result.stderr).split())
        self.last_error = self.printed[max(self.printed.find("Error"), 0) :][:300]
        succeeded = result.code == 0 or (result.code == 2 and "-detailed-exitcode" in args)
        lab.expect(succeeded or mark == "!", f"{label}: exited {result.code}: {self.last_error}")
        lab.expect(not succeeded or mark != "!", f"{label}: should have failed")
        yield f"{label}: exit code", result.code
        states = self.states()
        for _, state in sorted(states.items()):
            for address, item in sorted(state["objects"].items()):
                if GENERATED.fullmatch(id := str((item["attributes"] or {}).get("id"))):
                    self.ids.setdefault(id, f"<id of {address} since #{self.count}>")
        yield f"{label}: state", self.stable(states)
        if mark == ">":
            printed = parse(result.stdout) if "-json" in args else result.stdout.splitlines()
            yield f"{label}: stdout", self.stable(printed)

    def states(self) -> dict[str, dict]:
        root = self.space.dir
        files = [file for file in root.rglob("*.tfstate") if ".terraform" not in file.parts]
        views = {str(file.relative_to(root)): state_view(parse(file.read_text() or "{}")) for file in files}
        return {name: view for name, view in views.items() if view}

    def stable(self, value: Any, sets: bool = False) -> Any:
        """The value without this run's ids, times, folder and port."""
        if isinstance(value, dict):
            return {
                self.stable(key): self.stable(item, sets or key in ("objects", "resource_changes"))
                for key, item in value.items()
            }
        if isinstance(value, list):  # A provider's set is ordered by its members, so by chance if they hold ids.
            items = [self.stable(item, sets) for item in value]
            return canonical(items) if sets and self.case.aws and "<id of " in str(items) else items
        if not isinstance(value, str):
            return value
        recent = [str(date.today() + timedelta(days)) for days in (-1, 0, 1)]
        value = TIME.sub(lambda found: "<now>" if found[1] in recent else found[0], value)
        value = GENERATED.sub(lambda found: self.ids.get(found[0], found[0]), value)
        return re.sub(r"127\.0\.0\.1:\d+", "<loopback>", value.replace(str(self.space.scratch), "<scratch>"))


def copy_root(source: Path, target: Path) -> None:
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(".terraform", "*.plan"), dirs_exist_ok=True)


def oracle_runs(runner: type[Run], case: Case, oracle: Path) -> Path:
    """A cached folder: two records of the oracle, and its root module at each hand-over."""
    providers = sorted(str(path.relative_to(lab.MIRROR)) for path in lab.MIRROR.glob("*/*/*/*"))
    key = hashlib.sha256(repr((runner.FORMAT, case.text, oracle.stat().st_size, providers)).encode()).hexdigest()[:16]
    cached = lab.HOME / "oracle" / f"{oracle.name}-{case.name}-{key}"
    if cached.exists():
        return cached
    cached.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cached.parent) as temporary:
        (folder := Path(temporary) / "runs").mkdir()
        records: list[Record] = [[], []]
        for record in records:
            with runner(case, oracle) as run:
                try:
                    for label, value in run.steps():
                        if label == "handover":
                            copy_root(run.space.dir, folder / str(len(record)))
                        record.append((label, value))
                except lab.Failed as failure:
                    raise lab.Failed(f"broken case, on the oracle: {failure}") from None
        (folder / "records.json").write_text(json.dumps(records))
        if not cached.exists():
            folder.rename(cached)
    return cached


def differences(one: Any, two: Any, got: Any, path: str, seen: dict) -> Iterator[str]:
    """Where `got` departs from what the oracle's two runs agree on."""
    kinds = {type(one), type(two), type(got)}
    if kinds == {dict}:
        for key in {**one, **got}:
            first, second, own = (side.get(key, ABSENT) for side in (one, two, got))
            yield from differences(first, second, own, f"{path} > {key}", seen)
    elif kinds == {list} and len(one) == len(two):
        yield from differences(dict(enumerate(one)), dict(enumerate(two)), dict(enumerate(got)), path, seen)
    elif one == two or type(got) not in (type(one), type(two)) or got in ("", ABSENT):
        if (type(got), got) not in ((type(one), one), (type(two), two)):
            yield f"{path}: oracle {json.dumps(one)[:160]}, engine {json.dumps(got)[:160]}"
    elif kinds == {str} and one.count('"') == two.count('"') > 0 and one[0] in "{[":  # Such as a policy document.
        yield from differences(one.split('"'), two.split('"'), got.split('"'), path, seen)
    elif kinds == {str} and len(one) >= 8 and not TIME.match(one):
        value, first = seen.setdefault((one, two), (got, path))
        if value != got:
            yield f"{path}: should equal {first}"


def expect_settled(space: lab.Workspace, args: list[str], label: str) -> None:
    result = space.run("plan", "-detailed-exitcode", "-no-color", *args)
    changes = re.search(r"# \S+ (will|must|is tainted|has moved).*|Changes to Outputs:\s+.*", result.stdout)
    problem = " ".join(changes[0].split()) if result.code == 2 and changes else result.error
    lab.expect(result.code == 0, f"hand-over, {label}: plan exited {result.code}: {problem}")


def hand_over(root: Path, engine: Path, env: dict[str, str], args: list[str], label: str) -> None:
    with lab.Workspace(engine) as space:
        space.env |= env
        copy_root(root, space.dir)
        result = space.run("init", "-no-color")
        lab.expect(result.code == 0, f"hand-over, {label}: init exited {result.code}: {result.error}")
        expect_settled(space, args, label)


def check(runner: type[Run], case: Case, engine: Path, oracle: Path) -> Iterator[str]:
    """Each difference. It raises `Failed` where the case cannot go on."""
    cached = oracle_runs(runner, case, oracle)
    first, second = json.loads((cached / "records.json").read_text())
    seen: dict = {}
    with runner(case, engine) as run:
        for index, ((_, got), (label, one), (_, two)) in enumerate(zip(run.steps(), first, second, strict=False)):
            if label == "handover":
                hand_over(run.space.dir, oracle, run.env, got, "the oracle on the engine's state")
                if case.aws:  # The cloud of the oracle's cached state is gone, so only the engine's can be refreshed.
                    expect_settled(run.space, got, "the engine on its own state")
                    got = [*got, "-refresh=false"]
                hand_over(cached / str(index), engine, run.env, got, "the engine on the oracle's state")
            else:
                one, two, got = (run.comparable(label, side) for side in (one, two, got))
                yield from filterfalse(run.is_known, differences(one, two, got, label, seen))


def main(description: str, runner: type[Run]) -> int:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("engine", help="tofu, terraform, or a path")
    parser.add_argument("names", nargs="*", metavar="name_part")
    parser.add_argument("--from", dest="folder", type=Path, default=CASES)
    parser.add_argument("--oracle", choices=lab.PEERS, default="tofu")
    parser.add_argument("--jobs", type=int, default=1, help="cases at a time")
    parser.add_argument("--show", type=int, default=1, help="differences to print for a case")
    args = parser.parse_intermixed_args()
    engine, oracle = lab.engine_path(args.engine), lab.engine_path(args.oracle)

    def verdict(file: Path) -> str:
        start = time.monotonic()
        try:
            found = list(islice(check(runner, Case(file), engine, oracle), args.show))
            lab.expect(not found, "\n    ".join(found))
        except lab.Skipped as reason:
            return f"skip {file.stem}: {reason}"
        except lab.Failed as failure:
            return f"FAIL {file.stem} ({time.monotonic() - start:.0f} s): {failure}"
        return f"pass {file.stem} ({time.monotonic() - start:.0f} s)"

    files = [f for f in sorted(args.folder.glob("*.txt")) if not args.names or any(n in f.stem for n in args.names)]
    verdicts = []
    with ThreadPoolExecutor(args.jobs) as pool:
        for line in pool.map(verdict, files):
            print(line, flush=True)
            verdicts.append(line[:4])
    passed, failed, skipped = map(verdicts.count, ("pass", "FAIL", "skip"))
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return 1 if failed or not passed else 0

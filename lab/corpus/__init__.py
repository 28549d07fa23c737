"""The checks of `lab/public`. Each module has `run(engine, wanted)`, which yields verdicts."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import lab

Wanted = Callable[[str], bool]
# What an engine made of an input: an outcome for each thing compared, and under "note", anything that explains them.
Answer = dict[str, str]
Files = dict[str, bytes]


@dataclass
class Verdict:
    name: str
    # What the input counts as, if the engines agree on it.
    agreement: str
    difference: str = ""


def compare(name: str, engine: Path, files: Files, ask: Callable[[Path], Answer]) -> tuple[Answer, str]:
    """OpenTofu's answer, which is cached, and how the engine's differs from it."""
    key = hashlib.sha256(repr((name, sorted(files.items()))).encode()).hexdigest()
    cached = lab.HOME / "public" / f"{key}.json"
    if not cached.exists():
        cached.parent.mkdir(exist_ok=True)
        cached.write_text(json.dumps(ask(lab.PEERS["tofu"])))
    theirs, ours = json.loads(cached.read_text()), ask(engine)
    keys = [key for key in {**theirs, **ours} if key != "note" and ours.get(key) != theirs.get(key)]
    if not keys:
        return theirs, ""
    outcomes = "; ".join(f"{key}: {ours.get(key)}, not {theirs.get(key)}" for key in keys[:4])
    return theirs, f"{outcomes}\n  engine: {ours.get('note', '')}\n  tofu: {theirs.get('note', '')}"


def validation(workspace: lab.Workspace, folder: str) -> Answer:
    """Whether a folder initialises and is valid."""
    init = workspace.run(f"-chdir={folder}", "init", "-backend=false", "-no-color")
    if init.code:
        return {"validate": "invalid", "note": init.error}
    result = workspace.run(f"-chdir={folder}", "validate", "-no-color")
    outcome = {0: "valid", 1: "invalid"}.get(result.code, f"exit {result.code}")
    return {"validate": outcome, "note": result.error if result.code else ""}

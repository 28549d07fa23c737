"""Acceptance and `fmt`, file by file."""

import random
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import lab
from corpus import Verdict, Wanted, sources

# Formatting always changes this line, so a file that comes back unchanged was refused.
MARK = b"   #\n"


def mangled(text: bytes, chance: random.Random) -> bytes:
    """Other white space, line endings and outdated spellings."""
    def wrap(match: re.Match[bytes]) -> bytes:
        return b'%s"${%s}"' % match.groups() if chance.random() < 0.2 else match[0]

    def respace(match: re.Match[bytes]) -> bytes:
        return chance.choice([match[0], b" ", b"\t", b"    "])

    text = re.sub(rb"(?m)^( *\w+ += )([a-z][\w.]+(?:\(.*\))?)$", wrap, text)
    text = re.sub(rb"(?m)^ +", lambda _: b" " * chance.randrange(6), text)
    text = re.sub(rb" +", respace, text)
    text = re.sub(rb" ([=?:]) ", lambda match: chance.choice([match[0], match[1]]), text)
    text = re.sub(rb"[(\[,]", lambda match: match[0] + b" " * chance.randrange(2), text)
    return text.replace(b"\n", b"\r\n") if chance.random() < 0.1 else text


def damaged(text: bytes, chance: random.Random) -> bytes:
    """One punctuation mark or line break dropped, or changed to another."""
    places = [match.start() for match in re.finditer(rb'[][(){}",.:?=$\n]', text.rstrip())] or [0]
    at = chance.choice(places)
    return text[:at] + chance.choice([b"", b"", b"\n", b",", b"-", b"*", b"(", b"}"]) + text[at + 1 :]


def formatted(engine: Path, inputs: dict[str, bytes]) -> dict[str, bytes]:
    with lab.Workspace(engine) as workspace:
        sources.write(workspace.dir, inputs)
        workspace.run("fmt", "-recursive", "-no-color")
        return {path: (workspace.dir / path).read_bytes() for path in inputs}


def first_difference(given: bytes, ours: bytes, theirs: bytes) -> str:
    if given in (ours, theirs):
        return "only OpenTofu accepts it" if ours == given else "only OpenTofu refuses it"
    pairs = zip_longest(ours.splitlines(keepends=True), theirs.splitlines(keepends=True))
    return next(f"line {number}: {a!r}, not {b!r}" for number, (a, b) in enumerate(pairs) if a != b)


def run(engine: Path, wanted: Wanted) -> Iterator[Verdict]:
    for repository in sources.COLLECTIONS:
        inputs = {}
        for path, text in sources.files(repository):
            path = f"{repository}/{path}"
            if path.endswith((".tf", ".tfvars", ".tftest.hcl")) and "/." not in path and wanted(path):
                text = text.removeprefix(b"\xef\xbb\xbf")
                inputs[f"published/{path}"] = MARK + text
                inputs[f"mangled/{path}"] = MARK + mangled(text, random.Random(path))
                inputs[f"damaged/{path}"] = MARK + damaged(text, random.Random(path))
        ours, theirs = formatted(engine, inputs), formatted(lab.PEERS["tofu"], inputs)
        for path, given in inputs.items():
            agreement = f"{path.split('/')[0]}, {'refused by both' if theirs[path] == given else 'same bytes'}"
            same = ours[path] == theirs[path]
            yield Verdict(path, agreement, "" if same else first_difference(given, ours[path], theirs[path]))

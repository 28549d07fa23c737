"""The checks of `lab/public`. Each module has `run(engine, wanted)`, which yields verdicts."""

from collections.abc import Callable
from dataclasses import dataclass

Wanted = Callable[[str], bool]


@dataclass
class Verdict:
    name: str
    # What the input counts as, if the engines agree on it.
    agreement: str
    difference: str = ""

"""The release archive, unpacked far from the checkout."""

import subprocess
from pathlib import Path

from lab import Workspace, expect

PACKAGE = Path(__file__).resolve().parents[2] / "scripts" / "package"


def scenario_the_archive_applies_its_example(engine: Path) -> None:
    with Workspace(engine) as work:
        packed = subprocess.run([PACKAGE, work.scratch / "dist", engine], capture_output=True, text=True)
        expect(packed.returncode == 0, f"packaging failed: {packed.stderr}")
        archive = Path(packed.stdout.strip())
        subprocess.run(["sha256sum", "--quiet", "--check", f"{archive}.sha256"], cwd=archive.parent, check=True)
        subprocess.run(["tar", "-xf", archive, "--strip-components=1", "-C", work.dir], check=True)

        work.engine, work.dir = work.dir / "bin/terrane", work.dir / "examples/hello"
        work.apply()
        work.expect_settled()
        work.env["COMP_LINE"] = "terrane providers lock -pla"
        offered = work.ok("terrane", "-pla", "lock").stdout.split()  # The arguments that bash passes.
        expect(offered == ["-platform"], f"the completions are {offered}")

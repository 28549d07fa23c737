"""The appliance's provider with one fault of its own, which the variable ANTIC names.

It adds its process id to the file `pids` beside the device's.
usage: unruly_plugin.py DEVICE_FILE
"""

from __future__ import annotations

import os
import signal
import sys
import time
from pathlib import Path
from typing import Any

from appliance_plugin import Provider, decode, encode, main, wire  # type: ignore[import-not-found]  # Beside this.

ANTIC = os.environ.get("ANTIC", "")
SCRATCH = Path(sys.argv[1]).parent
FLOOD_LINES = 50_000


def crash_if(antic: str) -> None:
    """An antic that ends in `-once` strikes only the first time."""
    struck = SCRATCH / "struck"
    if antic == ANTIC or (f"{antic}-once" == ANTIC and not struck.exists()):
        struck.touch()
        print("panic: the appliance caught fire", file=sys.stderr, flush=True)
        os._exit(2)


def with_wrong_type(state: Any) -> Any:
    return encode(decode(state) | {"name": ["not", "a", "string"]})


class Unruly(Provider):
    def GetProviderSchema(self, request: Any, context: Any) -> Any:
        crash_if("crash-in-schema")
        return super().GetProviderSchema(request, context)

    def ReadResource(self, request: Any, context: Any) -> Any:
        crash_if("crash-in-read")
        if ANTIC == "wrong-type-in-read":
            return wire.WasRead(state=with_wrong_type(request.state))
        if ANTIC == "garbage-in-read":
            return wire.WasRead(state=wire.Value(msgpack=b"\xdf\xff\xff\xff\xff"))
        return super().ReadResource(request, context)

    def PlanResourceChange(self, request: Any, context: Any) -> Any:
        if ANTIC == "flood":
            for stream in (sys.stdout, sys.stderr):
                print(("x" * 999 + "\n") * FLOOD_LINES, "y" * 1000 * FLOOD_LINES, file=stream, end="", flush=True)
        if ANTIC == "exception-in-plan":
            raise RuntimeError("the appliance is puzzled")
        planned = super().PlanResourceChange(request, context)
        if ANTIC == "renames-in-plan":
            return wire.Planned(state=encode(decode(planned.state) | {"name": "other"}))
        return planned

    def ApplyResourceChange(self, request: Any, context: Any) -> Any:
        (SCRATCH / "applying").touch()
        applied = super().ApplyResourceChange(request, context)
        crash_if("crash-after-write")
        return wire.Applied(state=with_wrong_type(applied.state)) if ANTIC == "wrong-type-in-write" else applied


if __name__ == "__main__":
    with (SCRATCH / "pids").open("a") as pids:
        print(os.getpid(), file=pids)
    crash_if("crash-at-start")
    if ANTIC == "usage-at-start":
        print("usage: appliance [options]", flush=True)
    if ANTIC in ("hang-at-start", "usage-at-start"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(300)
    main(Unruly, tcp=ANTIC == "tcp")

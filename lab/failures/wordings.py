"""The appliance's failures again, in other words and at other moments. Recovery must not depend on one text."""

from __future__ import annotations

from pathlib import Path

from appliance import monitor, monitored_pool, pool
from fakes.appliance_bench import Bench, bench
from lab import expect

MISSING = [
    "{kind} {name} does not exist",
    "Error reading {kind}\nno such {kind}: {path}",
    'HTTP 404 :: {{"code":404,"message":"Object not found - {path}"}}',
]
NOT_MISSING = [
    "The requested {Kind} ({path}-backup) was not found.",
    "{Kind} {path} was not found, or you do not have permission to see it",
    "reading {kind} {path}: monitor /Common/http not found",
    "GET https://lb.test/mgmt/{kind}{path}: 404 Not Found",
]
IN_USE = ["cannot delete {kind} {name}: referenced by {user}", "DependencyViolation\n{user} still uses {path}"]
BUSY = "409 Conflict: another configuration change is in progress"
THROTTLED = "429 Too Many Requests"


def expect_fails(b: Bench) -> str:
    result = b.work.run("apply", "-auto-approve", "-no-color", timeout=120)
    expect(result.code == 1, f"apply exited {result.code}")
    return result.stderr


def expect_sent(b: Bench, verb: str, times: int) -> None:
    sent = len(b.device.calls(verb))
    expect(sent == times, f"{sent} {verb} calls were sent, not {times}")


def scenario_vanished_pool_is_recreated(engine: Path) -> None:
    with bench(engine) as b:
        b.start(monitored_pool("http"))
        for wording in MISSING:
            b.device.reword(missing=wording)
            b.device.remove("pool", "/Common/web")
            b.work.apply()
            b.expect_exactly(monitor=["http"], pool=["web"])


def scenario_guard_lookalikes_are_not_drift(engine: Path) -> None:
    with bench(engine) as b:
        b.start(monitored_pool("http"))
        for wording in NOT_MISSING:
            b.expect_read_error_is_not_drift(wording, "pool")


def scenario_unclear_read_error_offers_gone(engine: Path) -> None:
    with bench(engine) as b:
        b.start(monitored_pool("http"))
        b.device.reword(missing="404 Not Found")
        b.device.remove("pool", "/Common/web")
        expect("-gone=" in expect_fails(b), "the error does not offer -gone")
        b.work.apply("-gone=appliance_pool.web")
        b.expect_exactly(monitor=["http"], pool=["web"])


def scenario_object_vanishes_between_plan_and_delete(engine: Path) -> None:
    with bench(engine) as b:
        b.start(monitor("http") + monitor("spare"))
        b.write(monitor("http"))
        b.work.ok("plan", "-out=saved")
        b.device.remove("monitor", "/Common/spare")
        b.work.apply("saved")
        b.expect_exactly(monitor=["http"])


def scenario_replaced_monitor_turns_around(engine: Path) -> None:
    def config(name: str) -> str:
        return f'resource "appliance_monitor" "probe" {{ name = "{name}" }}\n' + pool("[appliance_monitor.probe.id]")

    with bench(engine) as b:
        b.start(config("first"))
        for number, wording in enumerate(IN_USE):
            b.device.reword(in_use=wording)
            b.change(config(f"next{number}"))
            b.expect_exactly(monitor=[f"next{number}"], pool=["web"])
            b.expect_monitors("web", f"next{number}")


def scenario_every_call_is_refused_once(engine: Path) -> None:
    for refusal in (BUSY, THROTTLED):
        with bench(engine) as b:
            b.start(monitored_pool("http", "old"))
            for verb, kind in (("read", "pool"), ("create", "monitor"), ("update", "pool"), ("delete", "monitor")):
                b.device.fail(verb, kind, refusal, times=1)
            b.change(monitored_pool("http", "new"))
            b.expect_exactly(monitor=["http", "new"], pool=["web"])
            b.work.expect_settled()


def scenario_replies_to_update_and_delete_are_lost(engine: Path) -> None:
    with bench(engine) as b:
        b.start(monitored_pool("http", "old"))
        b.device.fail("update", "pool", "502 Bad Gateway", after_effect=True)
        b.device.fail("delete", "monitor", "read: connection reset by peer", after_effect=True)
        b.change(monitored_pool("http"))
        b.expect_exactly(monitor=["http"], pool=["web"])
        b.work.expect_settled()


def scenario_failed_task_is_run_again(engine: Path) -> None:
    with bench(engine) as b:
        b.start(monitored_pool("http"))
        b.device.fail("delete", "pool", "Task 81723 finished with status FAILED: internal error", times=2)
        b.device.fail("delete", "monitor", "unexpected state 'UPDATING', wanted target 'DELETED'", times=1)
        b.work.destroy()
        b.expect_exactly()


def scenario_new_monitor_is_not_visible_at_first(engine: Path) -> None:
    with bench(engine) as b:
        b.start(monitor("other"))
        b.device.fail("create", "pool", "monitor /Common/http does not exist", times=1)
        b.change(monitored_pool("http"))
        b.expect_exactly(monitor=["http"], pool=["web"])


def scenario_own_rule_makes_an_error_pass(engine: Path) -> None:
    with bench(engine) as b:
        b.start(monitor("http"))
        b.work.write('rule "sync" {\n  pattern = "E4711"\n  class   = "busy"\n}\n', ".terrane.hcl")
        b.device.fail("delete", "monitor", "E4711", times=1)
        b.work.destroy()
        b.expect_exactly()


def scenario_guard_create_that_took_effect_is_not_sent_twice(engine: Path) -> None:
    for error in (
        "503 Service Unavailable, please try again later",
        f"reading {{kind}} {{path}} after create: {THROTTLED}",
        "waiting for {kind} {name} to come up: the device is busy",
    ):
        with bench(engine) as b:
            b.start(monitor("http"))
            b.device.fail("create", "pool", error, after_effect=True)
            b.write(monitored_pool("http"))
            expect_fails(b)
            expect_sent(b, "create", 1)
            b.expect_never("delete", "pool")


def scenario_guard_quota_is_not_retried(engine: Path) -> None:
    with bench(engine) as b:
        b.start(monitor("http"))
        b.device.fail("create", "pool", "429: the maximum number of pools has been reached")
        b.write(monitored_pool("http"))
        expect_fails(b)
        expect_sent(b, "create", 1)


def scenario_guard_busy_for_ever_ends(engine: Path) -> None:
    with bench(engine) as b:
        b.start(monitor("http") + monitor("spare"))
        b.work.write('retry {\n  first_delay = "10ms"\n}\n', ".terrane.hcl")
        b.device.fail("delete", "monitor", BUSY)
        b.write(monitor("http"))
        expect_fails(b)
        expect(len(b.device.calls("delete")) <= 5, "more than five deletes were sent")
        b.expect_exactly(monitor=["http", "spare"])

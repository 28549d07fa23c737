"""More passing faults of the real Oracle Cloud provider: in updates, in other creates, and in replacements."""

from pathlib import Path

from fakes.oci import ALWAYS, Oci
from lab import expect
from oci import (
    DEFAULT_ROUTES,
    INTERNAL_ERROR,
    MAX_ATTEMPTS,
    SUBNET,
    balancer,
    expect_empty,
    expect_struck,
    try_apply,
    workspace,
)

KINDS = ("loadBalancers", "listeners", "backendSets", "backends")


def counts(cloud: Oci) -> list[int]:
    return [len(cloud.live(kind)) for kind in KINDS]


def scenario_listener_update_fails_once(engine: Path) -> None:
    """With the error the provider returns the planned port, though the cloud has kept the old one."""
    cloud = Oci()
    with workspace(engine, cloud, balancer(sets=2, backends=1)) as work:
        work.apply()
        fault = cloud.fail_work("^Update .*/listeners/listener1", *INTERNAL_ERROR)
        work.write(balancer(sets=2, backends=1, port=9000))
        work.apply()
        expect_struck(fault)
        ports = sorted(listener["port"] for listener in cloud.live("listeners").values())
        expect(ports == [9000, 9001], f"the listeners have the ports {ports}")
        work.expect_settled()


def scenario_every_kind_of_create_and_delete_fails_once(engine: Path) -> None:
    cloud = Oci()
    with workspace(engine, cloud, balancer(sets=1, backends=1)) as work:
        faults = [cloud.fail_work(f"^Create .*/{kind}/[^/]+$", *INTERNAL_ERROR) for kind in KINDS]
        work.apply()
        expect_struck(*faults)
        expect(counts(cloud) == [1, 1, 1, 1], f"the objects number {counts(cloud)}")
        work.expect_settled()
        faults = [cloud.fail_work(f"^Delete .*/{kind}/[^/]+$", *INTERNAL_ERROR) for kind in KINDS]
        work.destroy()
        expect_struck(*faults)
        expect_empty(work, cloud)


def scenario_route_table_provisioning_on_update(engine: Path) -> None:
    cloud = Oci()
    with workspace(engine, cloud, DEFAULT_ROUTES) as work:
        work.apply()
        fault = cloud.detour("^Update .*/routeTables/", "PROVISIONING", seconds=4)
        work.write(DEFAULT_ROUTES.replace("10.80.0.0/24", "10.90.0.0/24"))
        work.apply()
        expect_struck(fault)
        work.expect_settled()


def scenario_subnet_passes_through_an_unexpected_state(engine: Path) -> None:
    cloud = Oci()
    with workspace(engine, cloud, SUBNET) as work:
        faults = [cloud.detour(f"^{verb} .*/subnets/", "UPDATING", seconds=3, times=1) for verb in ("Create", "Delete")]
        work.apply()
        expect(len(cloud.live("subnets")) == 1, f"there are {len(cloud.live('subnets'))} subnets")
        work.expect_settled()
        work.destroy()
        expect_struck(*faults)
        expect_empty(work, cloud)


def scenario_default_route_table_passes_through_an_unexpected_state(engine: Path) -> None:
    """Its create only fills in a table that the network has made, so the table must not be deleted."""
    cloud = Oci()
    with workspace(engine, cloud, DEFAULT_ROUTES) as work:
        fault = cloud.detour("^Update .*/routeTables/", "UPDATING", seconds=2, times=1)
        result = try_apply(work)
        expect_struck(fault)
        expect(len(cloud.live("routeTables")) == 1, "the default route table is gone")
        if result.code == 0:
            work.expect_settled()


def scenario_guard_listener_update_always_fails(engine: Path) -> None:
    cloud = Oci()
    with workspace(engine, cloud, balancer(sets=1, backends=1)) as work:
        work.apply()
        fault = cloud.fail_work("^Update .*/listeners/", *INTERNAL_ERROR, ALWAYS)
        work.write(balancer(sets=1, backends=1, port=9000))
        expect(try_apply(work).code != 0, "apply claimed success")
        expect(0 < fault.hits <= MAX_ATTEMPTS, f"{fault.hits} updates were sent")
        expect(work.run("plan", "-detailed-exitcode").code == 2, "the next plan does not make the change")


def scenario_guard_balancer_create_always_fails(engine: Path) -> None:
    cloud = Oci()
    with workspace(engine, cloud, balancer(sets=1, backends=1)) as work:
        cloud.fail_work("^Create .*/loadBalancers/[^/]+$", *INTERNAL_ERROR, ALWAYS)
        expect(try_apply(work).code != 0, "apply claimed success")
        made = cloud.attempts("^Create .*/loadBalancers/[^/]+$")
        expect(made <= MAX_ATTEMPTS, f"{made} creates were sent")

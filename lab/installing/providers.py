"""Providers from a registry and from mirrors. OpenTofu installs from the same server, and must write the same files."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from lab import PEERS, Workspace, expect
from registry import OTHER_PLATFORM, PLATFORM, Registry, Reply, document, real_package, registry, zipped

LOCK = ".terraform.lock.hcl"


def configure(work: Workspace, host: str, constraint: str = ">= 1.0") -> None:
    work.write(f"""
    terraform {{
      required_providers {{
        null   = {{ source = "{host}/lab/null", version = "{constraint}" }}
        random = {{ source = "{host}/lab/random" }}
      }}
    }}
    resource "random_pet" "name" {{}}
    resource "null_resource" "user" {{ triggers = {{ name = random_pet.name.id }} }}
    """)


def publish(server: Registry) -> str:
    server.publish_provider("random", "3.0.0")
    return server.publish_provider("null", "1.2.0")


def lock_text(work: Workspace) -> str:
    return (work.dir / LOCK).read_text()


def expect_refusal(work: Workspace, why: str) -> None:
    expect(work.run("init", "-no-color").code == 1, f"init accepted {why}")
    left = [path for path in work.scratch.rglob("*") if path.name.startswith(("terraform-provider-null", "escaped"))]
    expect(not left and not (work.dir / LOCK).exists(), f"{why} left files behind: {left}")


def scenario_signed_install_matches_the_peer(engine: Path) -> None:
    with registry() as server, server.workspace(engine) as ours, server.workspace(PEERS["tofu"]) as theirs:
        publish(server)
        for version in ("1.1.0", "2.0.0", "1.3.0-beta"):
            server.publish_provider("null", version)
        for work in (ours, theirs):
            configure(work, server.host, "~> 1.1")
            expect(server.signer.key["key_id"] in work.init().stdout, "the signing key is not named")
        expect(lock_text(ours) == lock_text(theirs), "the lock files differ")
        ours.engine, theirs.engine = theirs.engine, ours.engine
        for work in (ours, theirs):
            work.apply()
            work.expect_settled()


def scenario_lock_file_holds_until_upgrade(engine: Path) -> None:
    with registry() as server, server.workspace(engine) as work:
        publish(server)
        configure(work, server.host)
        work.init()
        work.write(locked := lock_text(work) + "# a note\n", LOCK)
        server.publish_provider("null", "1.3.0")
        shutil.rmtree(work.dir / ".terraform")
        work.ok("init", "-lockfile=readonly")
        work.init()
        expect(lock_text(work) == locked, "the lock file was rewritten though nothing changed")
        configure(work, server.host, ">= 1.3")
        for args in (["plan"], ["init"], ["init", "-upgrade", "-lockfile=readonly"]):
            expect(work.run(*args).code == 1, f"{args} passed with a locked version outside the constraint")
        work.ok("init", "-upgrade")
        expect('"1.3.0"' in lock_text(work), "-upgrade kept the old version")
        work.write('resource "terraform_data" "alone" {}')
        expect(work.run("init", "-lockfile=readonly").code == 1, "readonly accepted a changed set of providers")


def scenario_concurrent_runs_share_one_cache(engine: Path) -> None:
    with registry() as server, ExitStack() as stack:
        publish(server)
        works = [stack.enter_context(server.workspace(engine)) for _ in range(4)]
        (shared := works[0].scratch / "shared").mkdir()
        for work in works:
            work.env |= {"TF_PLUGIN_CACHE_DIR": str(shared), "XDG_CACHE_HOME": works[0].env["XDG_CACHE_HOME"]}
            configure(work, server.host)
        with ThreadPoolExecutor(len(works)) as pool:
            list(pool.map(lambda work: (work.init(), work.ok("validate")), works))
        expect(len({lock_text(work) for work in works}) == 1, "the lock files differ")
        expect(server.downloads() == 2, f"two packages took {server.downloads()} downloads")


def scenario_lock_and_mirror_match_the_peer(engine: Path) -> None:
    platforms = f"-platform={PLATFORM}", f"-platform={OTHER_PLATFORM}"
    with registry() as server, server.workspace(engine) as ours, server.workspace(PEERS["tofu"]) as theirs:
        publish(server)
        results = []
        for work in (ours, theirs):
            configure(work, server.host)
            work.ok("providers", "lock", *platforms)
            work.ok("providers", "mirror", *platforms, "mirror")
            files = {str(path.relative_to(work.dir)): path.read_bytes() for path in work.dir.glob("mirror/*/*/*/*")}
            work.ok("init", "-plugin-dir=mirror")
            results.append((lock_text(work), files, json.loads(work.ok("providers", "schema", "-json").stdout)))
        for what, one, other in zip(("lock files", "mirrors", "schemas"), *results, strict=True):
            expect(one == other, f"the {what} differ")


def scenario_network_mirror_matches_the_peer(engine: Path) -> None:
    with registry() as server:
        files = publish(server)
        with server.workspace(PEERS["tofu"]) as maker:
            configure(maker, server.host)
            maker.ok("providers", "mirror", "mirror")
            for path in maker.dir.glob("mirror/*/lab/*/*"):
                base = f"/mirror/elsewhere.example/lab/{path.parent.name}"
                if path.suffix == ".zip":
                    server.routes[f"/files/{path.name}"] = Reply(path.read_bytes())
                else:
                    text = path.read_text().replace('"terraform-provider', '"/files/terraform-provider')
                    server.routes[f"{base}/{path.name}"] = document(json.loads(text))
        settings = f'provider_installation {{\n network_mirror {{ url = "{server.url}/mirror/" }}\n}}'
        with server.workspace(engine, settings) as ours, server.workspace(PEERS["tofu"], settings) as theirs:
            for work in (ours, theirs):
                configure(work, "elsewhere.example")
                work.init()
            expect(lock_text(ours) == lock_text(theirs), "the lock files differ")
        server.routes[f"{files}_{PLATFORM}.zip"] = Reply(zipped({"terraform-provider-null": "other"}))
        with server.workspace(engine, settings) as work:
            configure(work, "elsewhere.example")
            expect_refusal(work, "a package that the mirror's own checksum rules out")


def scenario_passing_failures_are_retried(engine: Path) -> None:
    with registry() as server, server.workspace(engine) as work:
        replies = [Reply(real_package("null")), Reply(status=503)]
        server.routes[f"{publish(server)}_{PLATFORM}.zip"] = lambda _: replies.pop()
        configure(work, server.host)
        work.init()


def scenario_guard_untrusted_packages(engine: Path) -> None:
    with registry() as server, registry() as stranger:
        files = publish(server)
        publish(stranger)
        good, package = dict(server.routes), f"{files}_{PLATFORM}.zip"
        sums = good[f"{files}_SUMS"]
        assert isinstance(sums, Reply)
        for why, path, reply in [
            ("a package with the wrong checksum", package, Reply(zipped({"terraform-provider-null": "other"}))),
            ("changed checksums", f"{files}_SUMS", Reply(sums.body + b"0" * 64 + b"  more.zip\n")),
            ("a stranger's signature", f"{files}_SUMS.sig", stranger.routes[f"{files}_SUMS.sig"]),
            ("an empty signature", f"{files}_SUMS.sig", Reply()),
            ("a missing signature", f"{files}_SUMS.sig", Reply(status=404)),
        ]:
            server.routes = good | {path: reply}
            with server.workspace(engine) as work:
                configure(work, server.host)
                expect_refusal(work, why)
        server.routes = good
        with server.workspace(engine) as work:
            configure(work, server.host)
            work.env["SSL_CERT_FILE"] = str(stranger.certificate)
            expect_refusal(work, "a certificate that nobody vouches for")


def scenario_guard_signed_but_harmful_archives(engine: Path) -> None:
    with registry() as server:
        publish(server)
        for version, (why, name, contents) in enumerate([
            ("an entry outside its folder", "../../escaped", b"text"),
            ("an archive bomb", "zeros", bytes(200 << 20)),
        ], start=2):  # fmt: skip
            server.publish_provider("null", f"{version}.0.0", zipped({"terraform-provider-null": "", name: contents}))
            with server.workspace(engine) as work:
                configure(work, server.host)
                expect_refusal(work, why)


def scenario_guard_changed_executable(engine: Path) -> None:
    with registry() as server, server.workspace(engine) as work:
        publish(server)
        configure(work, server.host)
        work.init()
        work.ok("plan")
        with next(work.dir.rglob("terraform-provider-null*")).open("ab") as program:
            program.write(b"more")
        expect(work.run("plan").code == 1, "plan ran a changed executable")
        work.init()
        work.ok("plan")

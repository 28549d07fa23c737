"""The remote-exec and file provisioners against a real OpenSSH server."""

from __future__ import annotations

import contextlib
import getpass
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fakes.ssh_server import Server, certify, daemon
from lab import Result, Workspace, expect

GREET = 'provisioner "remote-exec" { inline = ["echo hello from $((6 * 7))"] }'


@dataclass
class Machine:
    work: Workspace
    server: Server
    disk: Path

    def key(self, name: str) -> str:
        return f'file("{self.server.folder / name}")'

    def provision(self, provisioners: str = GREET, **arguments: str) -> Result:
        connection = {
            "host": '"127.0.0.1"', "port": str(self.server.port), "user": f'"{getpass.getuser()}"', "timeout": '"3s"',
            "private_key": self.key("user"), "script_path": f'"{self.disk}/script_%RAND%.sh"',
        } | arguments
        lines = "".join(f"{name} = {value}\n" for name, value in connection.items())
        self.work.write(f'resource "terraform_data" "machine" {{\nconnection {{\n{lines}}}\n{provisioners}\n}}\n')
        self.work.init()
        return self.work.run("apply", "-auto-approve", "-no-color", "-replace=terraform_data.machine", timeout=60)

    def expect_greeting(self, **arguments: str) -> None:
        result = self.provision(GREET, **arguments)
        expect(result.code == 0 and "hello from 42" in result.stdout, f"with {list(arguments)}: {result.error}")

    def expect_error(self, phrase: str, provisioners: str = GREET, **arguments: str) -> Result:
        result = self.provision(provisioners, **arguments)
        expect(result.code == 1 and phrase in " ".join(result.stderr.split()), f"no {phrase!r} in: {result.error}")
        expect("hello from 42" not in result.stdout, "the script ran")
        return result


@contextmanager
def stopped_machine(engine: Path) -> Iterator[Machine]:
    with Workspace(engine) as work:
        (work.scratch / "disk").mkdir()
        yield Machine(work, Server.prepare(work.scratch / "server"), work.scratch / "disk")


@contextmanager
def machine(engine: Path) -> Iterator[Machine]:
    with stopped_machine(engine) as m, m.server.running():
        yield m


def scenario_scripts_run_in_order_and_are_wiped(engine: Path) -> None:
    with machine(engine) as m:
        m.work.write(f"echo one >> {m.disk}/log", "one.sh")
        m.work.write(f"#!/bin/bash\n[[ -t 1 ]] && echo two >> {m.disk}/log", "two.sh")
        result = m.provision('provisioner "remote-exec" { scripts = ["one.sh", "two.sh"] }')
        expect(result.code == 0 and (m.disk / "log").read_text() == "one\ntwo\n", result.error)
        expect([path.stat().st_size for path in m.disk.glob("script_*")] == [0, 0], "the scripts were not emptied")


def scenario_failing_script_taints(engine: Path) -> None:
    with machine(engine) as m:
        result = m.expect_error("status 7", 'provisioner "remote-exec" { inline = ["echo why >&2", "exit 7"] }')
        expect("why" in result.stdout, "the script's output is missing")
        expect(m.work.objects()[0].get("status") == "tainted", "the object is not tainted")


def scenario_files_and_folders_arrive(engine: Path) -> None:
    with machine(engine) as m:
        files = {"a": "", "sub/deep/b": "é" * 2_000_000, "z z": "last"}
        for name, text in files.items():
            m.work.write(text, f"tree/{name}")
        for folder in ("whole", "inside"):
            (m.disk / folder).mkdir()
        uploads = [("content", "text", "note"), ("source", "tree/z z", "copy")]
        uploads += [("source", "tree", "whole"), ("source", "tree/", "inside")]
        block = 'provisioner "file" {{\n{} = "{}"\ndestination = "{}/{}"\n}}\n'
        result = m.provision("".join(block.format(kind, what, m.disk, where) for kind, what, where in uploads))
        expect(result.code == 0, result.error)
        found = {str(path.relative_to(m.disk)): path.read_text() for path in m.disk.rglob("*") if path.is_file()}
        wanted = {f"{folder}/{name}": text for folder in ("whole/tree", "inside") for name, text in files.items()}
        expect(found == wanted | {"note": "text", "copy": "last"}, f"the machine has {sorted(found)}")


def scenario_paths_stay_text(engine: Path) -> None:
    with machine(engine) as m:
        folder = m.disk / "it's $(echo a) `b` *"
        folder.mkdir()
        m.expect_greeting(script_path=f'"{folder}/run me.sh"')
        result = m.provision(f'provisioner "file" {{\ncontent = "x"\ndestination = "{folder}/a; b"\n}}')
        names = sorted(path.name for path in folder.iterdir())
        expect(result.code == 0 and names == ["a; b", "run me.sh"], f"{names}: {result.error}")


def scenario_upload_to_a_missing_folder_fails(engine: Path) -> None:
    with machine(engine) as m:
        m.expect_error("No such file", f'provisioner "file" {{\ncontent = "x"\ndestination = "{m.disk}/no/x"\n}}')
        expect(not list(m.disk.iterdir()), "something was written all the same")


def scenario_keys_and_certificates(engine: Path) -> None:
    with machine(engine) as m:
        m.expect_greeting(private_key=m.key("user_rsa"))
        m.expect_error("authentication failed", private_key=m.key("stranger"))
        certify(m.server.folder / "authority", m.server.folder / "stranger", "-n", getpass.getuser())
        m.expect_greeting(private_key=m.key("stranger"), certificate=m.key("stranger-cert.pub"))


def scenario_agent_logs_in_and_is_forwarded(engine: Path) -> None:
    with machine(engine) as m, daemon(["ssh-agent", "-D", "-a", sock := m.work.scratch / "agent"], sock):
        m.work.env["SSH_AUTH_SOCK"] = str(sock)
        keys = [m.server.folder / name for name in ("stranger", "user_rsa")]
        subprocess.run(["ssh-add", "-q", *keys], env=m.work.env, check=True)
        result = m.provision('provisioner "remote-exec" { inline = ["ssh-add -l"] }', private_key="null")
        expect(result.code == 0 and "(RSA)" in result.stdout, result.error)
        m.expect_error("authentication failed", private_key="null", agent="false")


def scenario_host_key_is_checked(engine: Path) -> None:
    with stopped_machine(engine) as m:
        with m.server.running():
            m.expect_greeting(host_key=m.key("host.pub"))
            m.expect_greeting(host_key=m.key("host_ecdsa.pub"))
            m.expect_error("host key", host_key=m.key("stranger.pub"))
        for name, matches in (("127.0.0.1", True), ("other.test", False)):
            certify(m.server.folder / "authority", m.server.folder / "host", "-h", "-n", name)
            with m.server.running(f"HostCertificate {m.server.folder}/host-cert.pub"):
                if matches:
                    m.expect_greeting(host_key=m.key("authority.pub"))
                else:
                    m.expect_error("host key", host_key=m.key("authority.pub"))


def scenario_through_a_bastion(engine: Path) -> None:
    with machine(engine) as m, (bastion := Server.prepare(m.work.scratch / "bastion")).running():
        route = {"bastion_host": '"127.0.0.1"', "bastion_port": str(bastion.port)}
        route["bastion_private_key"] = f'file("{bastion.folder}/user")'
        m.expect_greeting(**route, bastion_host_key=f'file("{bastion.folder}/host.pub")', host_key=m.key("host.pub"))
        expect(bastion.logins() == 1, "the bastion was not used")
        m.expect_error("host key", GREET, **route, bastion_host_key=m.key("host.pub"))


def relay(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while chunk := source.recv(65536):
            sink.sendall(chunk)
        sink.shutdown(socket.SHUT_WR)


def scenario_through_an_http_proxy(engine: Path) -> None:
    requests: list[str] = []

    def proxy() -> None:
        with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", m.server.port)) as onward:
            requests.append(client.recv(4096).decode())
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=relay, args=(onward, client), daemon=True).start()
            relay(client, onward)

    with machine(engine) as m, socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=proxy, daemon=True).start()
        port = str(listener.getsockname()[1])
        m.expect_greeting(proxy_host='"127.0.0.1"', proxy_port=port, proxy_user_name='"a"', proxy_user_password='"b"')
        expect(f"CONNECT 127.0.0.1:{m.server.port} " in requests[0] and "Basic YTpi" in requests[0], requests[0])


def scenario_waits_for_a_machine_that_boots_late(engine: Path) -> None:
    with stopped_machine(engine) as m, ThreadPoolExecutor() as pool:
        m.expect_error("refused", timeout='"1s"')
        greeted = pool.submit(m.expect_greeting, timeout='"30s"')
        time.sleep(2)
        with m.server.running():
            greeted.result()

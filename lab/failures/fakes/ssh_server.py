"""A real OpenSSH server on loopback that lets the current user in with keys made for one scenario.

Needs sshd, ssh-keygen, ssh-agent, ssh-add and scp. As root, sshd also needs the folder /run/sshd.
"""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab import expect


def make_key(path: Path, *options: str) -> Path:
    subprocess.run(["ssh-keygen", "-q", "-N", "", "-f", path, *(options or ("-t", "ed25519"))], check=True)
    return path


def certify(authority: Path, key: Path, *options: str) -> None:
    subprocess.run(["ssh-keygen", "-q", "-s", authority, "-I", "lab", *options, f"{key}.pub"], check=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def daemon(command: list[str | Path], ready: Path) -> Iterator[None]:
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    try:
        while not ready.exists():
            expect(process.poll() is None, f"{command[0]} did not start")
            time.sleep(0.02)
        yield
    finally:
        process.terminate()
        process.wait()


@dataclass(frozen=True)
class Server:
    """Its folder holds the keys `host`, `host_ecdsa` and `authority`, and `user` and `user_rsa`, which may log in."""

    folder: Path
    port: int

    @staticmethod
    def prepare(folder: Path) -> Server:
        folder.mkdir()
        for name in ("host", "authority", "user", "stranger"):
            make_key(folder / name)
        make_key(folder / "host_ecdsa", "-t", "ecdsa")
        make_key(folder / "user_rsa", "-t", "rsa", "-b", "2048", "-m", "PEM")
        (folder / "authorized").write_text("".join((folder / f"{n}.pub").read_text() for n in ("user", "user_rsa")))
        return Server(folder, free_port())

    @contextmanager
    def running(self, *settings: str) -> Iterator[None]:
        at = self.folder
        lines = [
            *settings, f"ListenAddress 127.0.0.1:{self.port}", f"PidFile {at}/pid", "StrictModes no",
            f"HostKey {at}/host", f"HostKey {at}/host_ecdsa", f"AuthorizedKeysFile {at}/authorized",
            f"TrustedUserCAKeys {at}/authority.pub", "PasswordAuthentication no", "KbdInteractiveAuthentication no",
            "PermitUserRC no", "PermitOpen 127.0.0.1:*",
        ]
        (at / "sshd_config").write_text("\n".join(lines) + "\n")
        sshd = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
        expect(sshd, "sshd is not installed")
        with daemon([str(sshd), "-D", "-f", at / "sshd_config", "-E", at / "log"], at / "pid"):
            yield

    def logins(self) -> int:
        return (self.folder / "log").read_text().count("Accepted publickey")

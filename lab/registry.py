"""A provider and module registry on loopback, with TLS, signatures and a token, serving the real provider binaries."""

from __future__ import annotations

import hashlib
import io
import json
import ssl
import subprocess
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import lab

TOKEN = "lab-token"
PLATFORM = next(lab.MIRROR.glob("*/hashicorp/null/*/*")).name
OTHER_PLATFORM = "plan9_arm"


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


def document(value: object) -> Reply:
    return Reply(json.dumps(value).encode(), headers={"Content-Type": "application/json"})


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, contents in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100755 << 16
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


@cache
def real_package(name: str) -> bytes:
    program = next(lab.MIRROR.glob(f"*/hashicorp/{name}/*/{PLATFORM}/*"))
    return zipped({program.name: program.read_bytes()})


class Signer:
    """An OpenPGP identity that signs with a subkey, as publishers' do."""

    def __init__(self, home: Path) -> None:
        self.home = home
        home.mkdir(mode=0o700)
        self.gpg("--quick-generate-key", "Lab <lab@example.com>", "rsa2048", "cert")
        listing = self.gpg("--list-keys", "--with-colons").decode().splitlines()
        fingerprint = next(line.split(":")[9] for line in listing if line.startswith("fpr:"))
        self.gpg("--quick-add-key", fingerprint, "rsa2048", "sign")
        self.key = {"key_id": fingerprint[-16:], "ascii_armor": self.gpg("--armor", "--export").decode()}

    def gpg(self, *args: str, stdin: bytes = b"") -> bytes:
        command = ["gpg", "--homedir", str(self.home), "--batch", "--passphrase", "", *args]
        return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout

    def close(self) -> None:
        subprocess.run(["gpgconf", "--homedir", self.home, "--kill", "gpg-agent"], check=True)


class Handler(BaseHTTPRequestHandler):
    server: Registry

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        self.server.requests.append(path)
        form = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        reply = self.server.routes.get(path, Reply(status=404))
        if path.startswith(("/v1/", "/mirror/")) and self.headers["Authorization"] != f"Bearer {TOKEN}":
            reply = Reply(status=401)
        elif callable(reply):
            reply = reply(form or query)
        self.send_response(reply.status)
        for name, value in {"Content-Length": str(len(reply.body)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, *_: object) -> None:
        pass


class Registry(ThreadingHTTPServer):
    """`routes` maps a path to its reply, or to a function from the form or query to the reply."""

    def __init__(self, folder: Path, signer: Signer) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.signer, self.certificate, key = signer, folder / "certificate.pem", folder / "key.pem"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=lab"
        names = "subjectAltName=IP:127.0.0.1,DNS:registry.example.com"
        command = ["openssl", *request.split(), "-addext", names, "-keyout", str(key), "-out", str(self.certificate)]
        subprocess.run(command, capture_output=True, check=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"https://{self.host}"
        self.requests: list[str] = []
        self.releases: dict[str, list[dict[str, str]]] = {}
        login = {"client": "lab", "authz": "/oauth/authorize", "token": "/oauth/token"}
        services = {"providers.v1": "/v1/providers/", "modules.v1": "/v1/modules/", "login.v1": login}
        self.routes: dict[str, Reply | Callable[[str], Reply]] = {"/.well-known/terraform.json": document(services)}

    def release(self, base: str, version: str) -> list[dict[str, str]]:
        self.releases.setdefault(base, []).append({"version": version})
        return self.releases[base]

    def publish_provider(self, name: str, version: str, package: bytes | None = None) -> str:
        """Publishes lab/NAME. The package is at the returned path + `_PLATFORM.zip`, and its sums at + `_SUMS`."""
        base, stem = f"/v1/providers/lab/{name}", f"terraform-provider-{name}_{version}"
        packages = {PLATFORM: package or real_package(name), OTHER_PLATFORM: zipped({stem: "for another machine"})}
        sums = {platform: hashlib.sha256(package).hexdigest() for platform, package in packages.items()}
        listing = "".join(f"{digest}  {stem}_{platform}.zip\n" for platform, digest in sums.items()).encode()
        self.routes[f"{base}/versions"] = document({"versions": self.release(base, version)})
        self.routes[f"/files/{stem}_SUMS"] = Reply(listing)
        self.routes[f"/files/{stem}_SUMS.sig"] = Reply(self.signer.gpg("--detach-sign", stdin=listing))
        for platform, package in packages.items():
            system, arch = platform.split("_")
            self.routes[f"/files/{stem}_{platform}.zip"] = Reply(package)
            self.routes[f"{base}/{version}/download/{system}/{arch}"] = document({
                "protocols": ["5.0"], "os": system, "arch": arch, "shasum": sums[platform],
                "filename": f"{stem}_{platform}.zip", "download_url": f"/files/{stem}_{platform}.zip",
                "shasums_url": f"/files/{stem}_SUMS", "shasums_signature_url": f"/files/{stem}_SUMS.sig",
                "signing_keys": {"gpg_public_keys": [self.signer.key]},
            })  # fmt: skip
        return f"/files/{stem}"

    def publish_module(self, name: str, version: str, location: str) -> None:
        """Publishes lab/NAME/any."""
        base = f"/v1/modules/lab/{name}/any"
        self.routes[f"{base}/versions"] = document({"modules": [{"versions": self.release(base, version)}]})
        self.routes[f"{base}/{version}/download"] = Reply(status=204, headers={"X-Terraform-Get": location})

    def downloads(self) -> int:
        return sum(path.endswith(".zip") for path in self.requests)

    def workspace(self, engine: Path, settings: str = "") -> lab.Workspace:
        """One that trusts this registry and has its token, with no mirror and an empty cache."""
        work = lab.Workspace(engine)
        settings += f'\ncredentials "{self.host}" {{ token = "{TOKEN}" }}\n'
        Path(work.env["TF_CLI_CONFIG_FILE"]).write_text(settings)
        work.env |= {"SSL_CERT_FILE": str(self.certificate), "XDG_CACHE_HOME": str(work.scratch / "cache")}
        return work


@contextmanager
def registry() -> Iterator[Registry]:
    with tempfile.TemporaryDirectory() as folder:
        signer = Signer(Path(folder) / "keys")
        try:
            with Registry(Path(folder), signer) as server:
                threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
                try:
                    yield server
                finally:
                    server.shutdown()
        finally:
            signer.close()

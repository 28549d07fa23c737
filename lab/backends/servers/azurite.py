"""Azurite, Microsoft's emulator of Blob Storage, with one account and one container."""

import base64
import hmac
import json
import socket
import ssl
import subprocess
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import lab

ACCOUNT, CONTAINER = "labaccount", "state"
HOST = f"{ACCOUNT}.blob.core.windows.net"
KEY = base64.b64encode(b"a key for the lab's emulator").decode()


def token() -> str:
    """Azurite checks a token's issuer, audience and times, and not its signature."""
    now = int(time.time())
    claims = {"aud": "https://storage.azure.com", "iss": "https://sts.windows.net/lab/", "iat": now, "nbf": now - 60}
    parts = ({"alg": "RS256", "typ": "JWT"}, claims | {"exp": now + 3600}, "unsigned")
    return ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)


def account_signature() -> str:
    """A shared access signature for all the account's blobs."""
    fields = {"sp": "rwdlac", "ss": "b", "srt": "sco", "se": "2099-01-01T00:00:00Z", "sv": "2019-12-12"}
    signed = "\n".join([ACCOUNT, "rwdlac", "b", "sco", "", fields["se"], "", "", fields["sv"], ""])
    signature = base64.b64encode(hmac.digest(base64.b64decode(KEY), signed.encode(), "sha256")).decode()
    return "?" + urllib.parse.urlencode(fields | {"sig": signature})


@contextmanager
def azurite(authority: Path, certificate: Path) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    programs = lab.HOME / "azurite" / "bin"
    server = subprocess.Popen(
        [
            programs / "node", programs / "azurite-blob", "--blobHost", "127.0.0.1", "--blobPort", str(port),
            "--cert", certificate, "--key", certificate, "--oauth", "basic", "--inMemoryPersistence", "--silent",
            "--disableTelemetry", "--skipApiVersionCheck",
        ],
        env={"AZURITE_ACCOUNTS": f"{ACCOUNT}:{KEY}"}, cwd=certificate.parent, stdout=subprocess.DEVNULL,
    )
    secure = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=authority))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), secure)
    url = f"https://127.0.0.1:{port}/{ACCOUNT}/{CONTAINER}?restype=container"
    try:
        deadline = time.monotonic() + 120
        while True:
            with suppress(OSError):
                opener.open(urllib.request.Request(url, b"", {"Authorization": f"Bearer {token()}"}, method="PUT"))
                break
            lab.expect(server.poll() is None and time.monotonic() < deadline, "Azurite did not start")
            time.sleep(0.2)
        yield port
    finally:
        server.kill()
        server.wait()

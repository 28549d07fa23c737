"""Getting in to a registry: tokens, `login`, and proxies."""

import base64
import hashlib
import os
import select
import socket
import sys
import threading
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import parse_qsl, urlencode

from lab import Workspace, expect
from registry import TOKEN, Registry, Reply, document, registry, zipped

BROWSER = f"#!{sys.executable}\nimport sys, urllib.request\nurllib.request.urlopen(sys.argv[1])\n"


def call_private_module(work: Workspace, server: Registry, host: str) -> None:
    """Leaves the workspace with no token."""
    server.routes["/files/module.zip"] = Reply(zipped({"main.tf": ""}))
    server.publish_module("private", "1.0.0", "/files/module.zip")
    work.write(f'module "private" {{ source = "{host}/lab/private/any" }}')
    del work.env["TF_CLI_CONFIG_FILE"]


def scenario_login_and_logout(engine: Path) -> None:
    asked: dict[str, str] = {}

    def authorize(query: str) -> Reply:
        asked.update(parse_qsl(query))
        answer = urlencode({"code": "granted", "state": asked["state"]})
        return Reply(status=302, headers={"Location": f"{asked['redirect_uri']}?{answer}"})

    def exchange(text: str) -> Reply:
        form = dict(parse_qsl(text))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
        right = form["code"] == "granted" and form["redirect_uri"] == asked["redirect_uri"]
        right &= proof == asked["code_challenge"]
        return document({"access_token": TOKEN, "token_type": "bearer"}) if right else Reply(status=400)

    with registry() as server, server.workspace(engine) as work:
        server.routes |= {"/oauth/authorize": authorize, "/oauth/token": exchange}
        call_private_module(work, server, server.host)
        work.write(BROWSER, "../bin/xdg-open")
        (work.scratch / "bin/xdg-open").chmod(0o755)
        work.env |= {"TF_INPUT": "1", "PATH": f"{work.scratch / 'bin'}{os.pathsep}{work.env['PATH']}"}
        expect(work.run("get").code == 1, "the registry answered without a token")
        expect(TOKEN not in work.ok("login", server.host, stdin="yes\n", timeout=30).stdout, "the token was printed")
        saved = work.scratch / ".terraform.d/credentials.tfrc.json"
        expect(saved.stat().st_mode & 0o077 == 0, "others can read the token")
        work.ok("get")
        work.ok("logout", server.host)
        expect(TOKEN not in saved.read_text(), "the token is still there")


def scenario_proxy_and_token_variable(engine: Path) -> None:
    with registry() as server, server.workspace(engine) as work:

        class Tunnel(StreamRequestHandler):
            """Leads every CONNECT to the registry, whose made-up name nothing else can reach."""

            def handle(self) -> None:
                while self.rfile.readline().strip():
                    pass
                with socket.create_connection(("127.0.0.1", server.server_port)) as upstream:
                    self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                    other = {upstream: self.connection, self.connection: upstream}
                    while data := (ready := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                        other[ready].sendall(data)

        call_private_module(work, server, "registry.example.com")
        with ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
            threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
            work.env["HTTPS_PROXY"] = f"http://127.0.0.1:{proxy.server_address[1]}"
            work.env["TF_TOKEN_registry_example_com"] = TOKEN
            try:
                work.init()
            finally:
                proxy.shutdown()

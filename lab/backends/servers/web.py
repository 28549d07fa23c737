"""Small HTTP servers and a TCP relay, all on loopback."""

import json
import socket
import socketserver
import ssl
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Reply:
    status: int = 200
    body: object = b""  # Anything but bytes is sent as JSON.
    headers: dict[str, str] = field(default_factory=dict)


@contextmanager
def running(server: socketserver.TCPServer) -> Iterator[int]:
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield server.server_address[1]
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def serve(answer: Callable[[Request], Reply], certificate: Path | None = None) -> Iterator[int]:
    """Gives the port. Requests are answered one at a time, so each is atomic."""
    turn = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            url = urlsplit(self.path)
            request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, self.read_body())
            with turn:
                reply = answer(request)
            body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            for name, value in {"Content-Type": "application/json", **reply.headers}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(body)))
            with suppress(OSError):
                self.end_headers()
                self.wfile.write(body)

        def read_body(self) -> bytes:
            if self.headers["Transfer-Encoding"] != "chunked":
                return self.rfile.read(int(self.headers["Content-Length"] or 0))
            body = b""
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
            return body

        do_GET = do_POST = do_PUT = do_DELETE = do_LOCK = do_UNLOCK = respond

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.socket.listen(64)
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    with running(server) as port:
        yield port


class Relay(socketserver.ThreadingTCPServer):
    """Passes connections on to one loopback port until it is cut. As a proxy it does so whatever host is asked for."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port: int, proxy: bool = False) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self.proxy, self.is_cut = port, proxy, False
        self.connections: set[socket.socket] = set()

    def cut(self) -> None:
        self.is_cut = True
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def mend(self) -> None:
        self.is_cut = False

    def finish_request(self, request: object, client_address: object) -> None:
        if self.is_cut or not isinstance(request, socket.socket):
            return
        self.connections.add(request)
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as far:
            if self.proxy:
                request.recv(65536)
                request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=pour, args=(far, request), daemon=True).start()
            pour(request, far)
        self.connections.discard(request)


def pour(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def make_certificate(folder: Path, *names: str) -> tuple[Path, Path]:
    """A new authority's certificate, and one file with a key and certificate for 127.0.0.1 and these hosts."""
    common = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    hosts = ",".join(["IP:127.0.0.1", *(f"DNS:{name}" for name in names)])
    leaf = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", f"subjectAltName={hosts}"]
    for name, more in (("ca", []), ("leaf", [*leaf, "-addext", "basicConstraints=CA:FALSE"])):
        files = ["-subj", f"/CN=lab-{name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run([*common, *files, *more], cwd=folder, check=True, capture_output=True)
    both = folder / "both.pem"
    both.write_text((folder / "leaf.key").read_text() + (folder / "leaf.pem").read_text())
    return folder / "ca.pem", both

"""A server for the http backend, which checks the password, the body's digest and the lock's ID."""

import base64
import hashlib
import json

from backends.servers.web import Reply, Request

USER, PASSWORD = "lab", "p@ss word"


class StateServer:
    def __init__(self) -> None:
        self.state = b""
        self.holder: dict[str, str] | None = None

    def answer(self, request: Request) -> Reply:
        if request.headers["Authorization"] != "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode():
            return Reply(401)
        digest = base64.b64encode(hashlib.md5(request.body).digest()).decode()
        if request.body and request.headers["Content-MD5"] != digest:
            return Reply(400)
        if request.method == "GET":
            return Reply(200 if self.state else 404, self.state)
        given = request.query.get("ID") if request.method == "POST" else json.loads(request.body)["ID"]
        if self.holder and (request.method == "LOCK" or given != self.holder["ID"]):
            return Reply(423, self.holder)
        if request.method == "POST":
            self.state = request.body
        else:
            self.holder = json.loads(request.body) if request.method == "LOCK" else None
        return Reply()

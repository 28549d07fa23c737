"""One versioned Cloud Storage bucket: the JSON API's object calls, and the XML API's download."""

import base64
import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import unquote

from backends.servers.web import Reply, Request

BUCKET, TOKEN = "state", "lab-token"
PAGE = 2  # Small, so that every listing has to follow a page token.


@dataclass
class Version:
    name: str
    data: bytes
    generation: int
    created: str
    key_hash: str | None
    live: bool = True

    def metadata(self) -> dict[str, str]:
        return {
            "kind": "storage#object", "bucket": BUCKET, "name": self.name, "generation": str(self.generation),
            "metageneration": "1", "size": str(len(self.data)), "timeCreated": self.created, "updated": self.created,
            "md5Hash": base64.b64encode(hashlib.md5(self.data).digest()).decode(),
        }


def error(status: int, message: str) -> Reply:
    return Reply(status, {"error": {"code": status, "message": message}})


class Bucket:
    def __init__(self) -> None:
        self.versions: list[Version] = []

    def answer(self, request: Request) -> Reply:
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return error(401, "Invalid Credentials")
        objects = f"/storage/v1/b/{BUCKET}/o"
        if request.path == f"/upload{objects}":
            return self.insert(request)
        if request.path == objects:
            return self.listing(request.query)
        for start in (f"{objects}/", f"/{BUCKET}/"):
            if request.path.startswith(start):
                media = start != f"{objects}/" or request.query.get("alt") == "media"
                return self.use(request, unquote(request.path.removeprefix(start)), media)
        return error(404, "The specified bucket does not exist.")

    def find(self, name: str, generation: str | None = None) -> Version | None:
        named = [version for version in self.versions if version.name == name]
        return next((each for each in named if (str(each.generation) == generation if generation else each.live)), None)

    def holds(self, request: Request, name: str) -> bool:
        current = self.find(name)
        return request.query.get("ifGenerationMatch") in (None, str(current.generation if current else 0))

    def insert(self, request: Request) -> Reply:
        name, data = request.query.get("name", ""), request.body
        if request.query["uploadType"] == "multipart":
            parts = data.split(f"--{request.headers.get_boundary()}".encode())[1:3]
            metadata, data = (part.split(b"\r\n\r\n", 1)[1].removesuffix(b"\r\n") for part in parts)
            name = json.loads(metadata)["name"]
        if not self.holds(request, name):
            return error(412, "At least one of the pre-conditions you specified did not hold.")
        if current := self.find(name):
            current.live = False
        now, key_hash = datetime.now(UTC).isoformat(), request.headers["x-goog-encryption-key-sha256"]
        self.versions.append(Version(name, data, 1_700_000_000_000_000 + len(self.versions), now, key_hash))
        return Reply(200, self.versions[-1].metadata())

    def use(self, request: Request, name: str, media: bool) -> Reply:
        version = self.find(name, request.query.get("generation"))
        if not version:
            return error(404, f"No such object: {BUCKET}/{name}")
        if not self.holds(request, name):
            return error(412, "At least one of the pre-conditions you specified did not hold.")
        if request.method == "DELETE":
            version.live = False
            return Reply(204)
        if not media:
            return Reply(200, version.metadata())
        if version.key_hash != request.headers["x-goog-encryption-key-sha256"]:
            return error(400, "The provided encryption key is incorrect.")
        return Reply(200, version.data, {"x-goog-generation": str(version.generation), "x-goog-metageneration": "1"})

    def listing(self, query: dict[str, str]) -> Reply:
        prefix, delimiter, start = query.get("prefix", ""), query.get("delimiter"), int(query.get("pageToken", 0))
        found = [
            version.metadata()
            for version in sorted(self.versions, key=lambda version: (version.name, version.generation))
            if version.name.startswith(prefix) and (version.live or query.get("versions") == "true")
            if not delimiter or delimiter not in version.name.removeprefix(prefix)
        ]
        more = {"nextPageToken": str(start + PAGE)} if found[start + PAGE :] else {}
        return Reply(200, {"kind": "storage#objects", "items": found[start : start + PAGE], **more})

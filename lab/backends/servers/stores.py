"""Each backend, started empty on loopback, behind a relay that a scenario can cut."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from backends.servers import azurite, gcs, rest
from backends.servers.web import Relay, make_certificate, running, serve
from fakes import postgres_server
from lab import PYTHON
from mock_aws import mock_cloud


@dataclass
class Store:
    kind: str
    arguments: dict[str, object]
    env: dict[str, str] = field(default_factory=dict)
    relay: Relay | None = None

    @property
    def block(self) -> str:
        lines = "".join(f"    {name} = {json.dumps(value)}\n" for name, value in self.arguments.items())
        return f'  backend "{self.kind}" {{\n{lines}  }}\n'


def boto(env: dict[str, str], code: str) -> str:
    """Runs Python with boto3's `client`, and gives what it prints."""
    command = [str(PYTHON), "-c", f"from boto3 import client\n{code}"]
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@contextmanager
def local() -> Iterator[Store]:
    with tempfile.TemporaryDirectory(prefix="lab-state-") as folder:
        yield Store("local", {"path": f"{folder}/terraform.tfstate", "workspace_dir": f"{folder}/workspaces"})


@contextmanager
def s3(**locking: object) -> Iterator[Store]:
    with mock_cloud() as cloud, running(relay := Relay(int(cloud["AWS_ENDPOINT_URL"].rpartition(":")[2]))) as port:
        boto(cloud, """
client('s3').create_bucket(Bucket='state')
client('s3').put_bucket_versioning(Bucket='state', VersioningConfiguration={'Status': 'Enabled'})
client('dynamodb').create_table(
    TableName='locks', BillingMode='PAY_PER_REQUEST', KeySchema=[{'AttributeName': 'LockID', 'KeyType': 'HASH'}],
    AttributeDefinitions=[{'AttributeName': 'LockID', 'AttributeType': 'S'}])
""")
        arguments = {"bucket": "state", "key": "my app/é+1.tfstate", "use_path_style": True, "encrypt": True, **locking}
        yield Store("s3", arguments, cloud | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}, relay)


@contextmanager
def pg() -> Iterator[Store]:
    with postgres_server.server() as server, running(relay := Relay(server.port)) as port:
        url = f"postgres://{postgres_server.SUPERUSER}@127.0.0.1:{port}/postgres?sslmode=disable"
        yield Store("pg", {"conn_str": url, "schema_name": 'odd "schema"'}, {"PGPASSWORD": server.password}, relay)


@contextmanager
def google() -> Iterator[Store]:
    with serve(gcs.Bucket().answer) as inner, running(relay := Relay(inner)) as port:
        arguments: dict[str, object] = {"bucket": gcs.BUCKET, "prefix": "my app", "encryption_key": "A" * 43 + "="}
        arguments["storage_custom_endpoint"] = f"http://127.0.0.1:{port}/storage/v1/"
        yield Store("gcs", arguments, {"GOOGLE_OAUTH_ACCESS_TOKEN": gcs.TOKEN}, relay)


@contextmanager
def azure() -> Iterator[Store]:
    """The backend has no argument for an endpoint, so the relay acts as the proxy to the account's usual host."""
    with tempfile.TemporaryDirectory(prefix="lab-azure-") as folder:
        authority, certificate = make_certificate(Path(folder), azurite.HOST)
        with azurite.azurite(authority, certificate) as inner, running(relay := Relay(inner, proxy=True)) as port:
            env = {"ARM_ACCESS_KEY": azurite.KEY, "HTTPS_PROXY": f"http://127.0.0.1:{port}"}
            arguments: dict[str, object] = {"storage_account_name": azurite.ACCOUNT, "key": "my app/x.tfstate"}
            arguments |= {"container_name": azurite.CONTAINER}
            yield Store("azurerm", arguments, env | {"SSL_CERT_FILE": str(authority)}, relay)


@contextmanager
def http() -> Iterator[Store]:
    with serve(rest.StateServer().answer) as inner, running(relay := Relay(inner)) as port:
        url = f"http://127.0.0.1:{port}/state"
        arguments: dict[str, object] = {"address": url, "lock_address": url, "unlock_address": url}
        yield Store("http", arguments | {"username": rest.USER}, {"TF_HTTP_PASSWORD": rest.PASSWORD}, relay)


STORES: dict[str, Callable[[], AbstractContextManager[Store]]] = {
    "local": local,
    "s3": partial(s3, use_lockfile=True),
    "dynamodb": partial(s3, dynamodb_table="locks"),
    "pg": pg,
    "gcs": google,
    "azurerm": azure,
    "http": http,
}

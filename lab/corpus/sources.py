"""The public repositories that the checks read, each at a fixed commit. Nothing of theirs is kept in this one."""

import io
import tarfile
from collections.abc import Iterator
from pathlib import Path

import lab

# A colon and a folder narrow a commit to that folder.
COLLECTIONS = {
    "GoogleCloudPlatform/cloud-foundation-fabric": "11c1d248826f06cbec3fff54fc7094da405a5322",
    "aztfmod/terraform-azurerm-caf": "e09d494a521cb23e30ff7af6ceff2c06b043bab7",
    "cloudposse/terraform-aws-components": "a10df84fcd6e3456938f2b95c6283118f0607e5d:modules",
    "terraform-aws-modules/terraform-aws-eks": "bef29c4d9523523e57fe898643fde2895106b339",
    "terraform-aws-modules/terraform-aws-s3-bucket": "dd0c434de5e74d8864e249ee020d917b076b6e32",
    "terraform-aws-modules/terraform-aws-security-group": "3cf4e1a48a4649179e8ea27308daf0b551cb0bfa",
    "terraform-aws-modules/terraform-aws-vpc": "82d1929e669efef4e2ad00611b8a68e7a56e049c",
}
# Their tests use only mocks and providers that stay on this machine.
SUITES = {
    "Invicton-Labs/terraform-null-input-provided": "643ecf7a4051348d4e5f01cd47ad569c9ed85066",
    "aluki/terraform-certificate-selfsigned": "1fe247188336dcd5b3980dcd3478ecd94a5f4880",
    "boozt-platform/terraform-google-traffic-director": "d7322cc0a2b791a5e6a97e64e4d771c568c9ac17",
    "drape-io/terraform-null-context": "d1d684d0312da9ed43e3efb2ff9c2d11a39b1bb9",
}
COMMITS = {**COLLECTIONS, **SUITES, "opentofu/opentofu": "v1.11.5:internal"}


def files(repository: str) -> Iterator[tuple[str, bytes]]:
    """The path and contents of each regular file. There are none if the repository is not here."""
    owner, name = repository.split("/")
    try:
        archive = lab.archive(owner, name, COMMITS[repository])
    except lab.Skipped as reason:
        print(f"skip: {reason}")
        return
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in tar:
            if member.isfile() and (contents := tar.extractfile(member)):
                yield member.name, contents.read()


def write(folder: Path, contents: dict[str, bytes]) -> None:
    for path, data in contents.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)

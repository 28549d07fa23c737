"""`validate` on public modules, with the real aws and google providers."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import lab
from corpus import Answer, Files, Verdict, Wanted, compare, sources, validation

# Folders that call only local modules.
MODULES = {
    "terraform-aws-modules/terraform-aws-vpc": """. modules/vpc-endpoints modules/flow-log examples/simple
        examples/ipv6-dualstack examples/network-acls examples/secondary-cidr-blocks""",
    "terraform-aws-modules/terraform-aws-s3-bucket": """. modules/notification modules/object modules/table-bucket
        modules/account-public-access examples/object wrappers""",
    "terraform-aws-modules/terraform-aws-security-group": ". modules/ssh modules/postgresql",
    "terraform-aws-modules/terraform-aws-eks": """modules/karpenter modules/eks-managed-node-group
        modules/self-managed-node-group modules/fargate-profile modules/hybrid-node-role modules/_user_data""",
    "GoogleCloudPlatform/cloud-foundation-fabric": """modules/gcs modules/net-vpc modules/net-vpc-firewall
        modules/net-cloudnat modules/dns modules/pubsub modules/kms modules/iam-service-account modules/folder
        modules/project modules/bigquery-dataset modules/secret-manager modules/artifact-registry modules/compute-vm
        modules/cloudsql-instance modules/net-lb-app-ext modules/cloud-run-v2 modules/gke-cluster-standard""",
}


def add_google_beta(mirror: Path) -> None:
    """The lab has no google-beta, so google stands in for it. Beta features are then errors for both engines."""
    for binary in lab.MIRROR.glob("registry.opentofu.org/hashicorp/google/*/*/terraform-provider-*"):
        link = mirror / str(binary.relative_to(lab.MIRROR)).replace("google", "google-beta")
        link.parent.mkdir(parents=True)
        link.symlink_to(binary)


def standalone(everything: Files, folder: str) -> Files:
    """One module of a large repository, less the files that ask for newer providers than the lab's."""
    inside = {path: data for path, data in everything.items() if path.startswith(f"{folder}/")}
    return {path: data for path, data in inside.items() if Path(path).stem != "versions"}


def ask(files: Files, folder: str, mirror: Path, engine: Path) -> Answer:
    with lab.Workspace(engine, mirror) as workspace:
        sources.write(workspace.dir, files)
        return validation(workspace, folder)


def run(engine: Path, wanted: Wanted) -> Iterator[Verdict]:
    with tempfile.TemporaryDirectory() as mirror:
        add_google_beta(Path(mirror))
        for repository, folders in MODULES.items():
            everything = dict(sources.files(repository))
            for folder in folders.split() if everything else []:
                name = f"{repository}/{folder}"
                if not wanted(name):
                    continue
                files = standalone(everything, folder) if repository.startswith("Google") else everything
                theirs, difference = compare(name, engine, files, partial(ask, files, folder, Path(mirror)))
                yield Verdict(name, f"{theirs['validate']} for both", difference)

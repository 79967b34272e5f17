"""Check the tests' stand-in GitHub against GitHub's own artifact client and its description of the REST API.

Run `python -m scripts.prove_standin` from the top of the repository. It needs Linux, Node 20 and npm.
After the packages are installed, everything runs in a network namespace that has only loopback.
"""

import fcntl
import json
import shutil
import socket
import struct
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from jsonschema import Draft4Validator, FormatChecker

from evalfence.github.artifacts import Downloader, Uploader
from evalfence.github.comments import StickyComment
from evalfence.github.repository import Repository
from tests.support.github.hub import Hub
from tests.support.github.rest import ROUTES, find_route
from tests.support.github.state import PERMISSIONS

CLIENT = "@actions/artifact@6.3.1"
DESCRIPTION = "@octokit/openapi@24.0.0"
LEGACY_ROUTES = {("GET", "/statuses/{ref}"): ("/commits/{ref}/statuses", "GET /repos/:owner/:repo/statuses/:ref")}
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def install(folder):
    def npm(*arguments):
        command = ["npm", *arguments, "--loglevel=error", "--ignore-scripts", "--no-audit", "--no-fund"]
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout

    npm("install", "--prefix", ".", CLIENT)
    # Installed whole, the description takes 400 MB.
    with tarfile.open(folder / npm("pack", DESCRIPTION).split()[-1]) as package:
        (folder / "rest.json").write_bytes(package.extractfile("package/generated/api.github.com.json").read())
    shutil.copy(Path(__file__).with_suffix(".mjs"), folder / "client.mjs")


def exchange_artifacts(hub, folder):
    job = hub.job("push")
    Uploader(job.env()).upload("ours", {"run.json": b"{}"})
    step = job.run(["node", folder / "client.mjs"], env={"TOKEN": job.token})
    assert step.exit_code == 0, step.log
    (theirs,) = Repository(hub.api_url, hub.repository, job.token).artifacts("theirs")
    content = Downloader(hub.api_url, hub.repository, job.token).download(theirs, "data.bin")
    assert content == (job.workspace / "data.bin").read_bytes()
    print(f"{CLIENT} uploaded, listed, downloaded and deleted; each client read the other's upload.")
    return job


def call_every_endpoint(hub, job):
    repository = Repository(hub.api_url, hub.repository, hub.token(PERMISSIONS | {"actions": "write"}))
    base = hub.tag("v1", annotated=True, release=True)
    head = hub.commit("change", {"prompt.md": "Be brief.\n"})
    pr = hub.open_pr("change", fork=True)
    hub.label(pr, "accept")
    hub.unlabel(pr, "accept")
    hub.label(pr, "accept")

    repository.parents(head)
    repository.is_ancestor(base, head)
    repository.tag_commit(repository.latest_release_tag())
    repository.run(job.run_id)
    repository.rerun(job.run_id)
    repository.pull_request(pr.number)
    repository.open_pull_requests("outsider", "change")
    repository.pull_requests_of(head)
    repository.labels(pr.number)
    repository.last_labelling(pr.number, "accept")
    repository.can_write("triager")
    repository.set_status(head, "evals", "success", "Allowed", "https://example.com")
    for listing in repository.runs(), repository.runs("evals.yml"), repository.statuses(head, "evals"):
        assert list(listing)
    comment = StickyComment(repository, pr.number, "suite")
    comment.publish("first")
    original = hub.comments(pr)[0]
    hub.comment(pr, original.body, by=original.author)
    comment.publish("second")


def as_json_schema(node):
    """OpenAPI 3.0 says `nullable` where JSON Schema has a null type."""
    if isinstance(node, list):
        return [as_json_schema(each) for each in node]
    if not isinstance(node, dict):
        return node
    converted = {key: as_json_schema(value) for key, value in node.items()}
    return {"anyOf": [{"type": "null"}, converted]} if node.get("nullable") is True else converted


def operation_for(description, method, template):
    """A legacy route has no entry of its own. The entry of the route that replaced it must name it."""
    path, legacy = LEGACY_ROUTES.get((method, template), (template.replace("*", ""), ""))
    operation = description["paths"]["/repos/{owner}/{repo}" + path][method.lower()]
    assert legacy in operation["description"], f"{legacy} is no longer described"
    return operation


def validate_replies(hub, description):
    faults, seen = [], set()
    for request in hub.rest_requests:
        template = find_route(request)[0]
        seen.add((request.method, template))
        operation = operation_for(description, request.method, template)
        response = operation["responses"][str(request.reply.status)]
        if "content" in response or request.reply.body != b"":
            schema = response["content"]["application/json"]["schema"]
            schema = schema | {"components": description["components"]}
            errors = Draft4Validator(schema, format_checker=FormatChecker()).iter_errors(request.reply.body)
            faults += [f"{template}: {error.json_path}: {error.message[-200:]}" for error in errors]
    faults += [f"{route[:2]} was never called" for route in ROUTES if route[:2] not in seen]
    assert not faults, "\n".join(sorted(set(faults)))
    print(f"{len(hub.rest_requests)} replies from all {len(seen)} repository endpoints fit {DESCRIPTION}.")


def prove(folder):
    # A new namespace starts with its loopback down.
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    with TemporaryDirectory() as scratch, Hub(Path(scratch)) as hub:
        call_every_endpoint(hub, exchange_artifacts(hub, folder))
        validate_replies(hub, as_json_schema(json.loads((folder / "rest.json").read_bytes())))
        assert not hub.crashes, "\n".join(hub.crashes)


def main():
    with TemporaryDirectory() as folder:
        install(Path(folder))
        code = "import pathlib, sys, scripts.prove_standin as proof; proof.prove(pathlib.Path(sys.argv[1]))"
        return subprocess.run(["unshare", "--map-root-user", "--net", sys.executable, "-c", code, folder]).returncode


if __name__ == "__main__":
    sys.exit(main())

"""The results service (Twirp) and the blob store behind it."""

import json
import re
from base64 import b64encode, urlsafe_b64encode
from dataclasses import dataclass, field
from secrets import token_bytes, token_hex
from urllib.parse import quote
from uuid import uuid4
from xml.etree import ElementTree

from tests.support.github.server import Refused, Reply
from tests.support.github.state import Artifact, timestamp

SERVICE = "/twirp/github.actions.results.api.v1.ArtifactService/"
CODES = {400: "invalid_argument", 401: "unauthenticated", 403: "permission_denied", 404: "not_found"}


@dataclass
class Blob:
    signature: str
    content: bytes | None
    writable: bool
    blocks: dict = field(default_factory=dict)

    @property
    def query(self):
        return f"se=2099-01-01T00%3A00%3A00Z&sig={quote(self.signature, safe='')}"


def twirp_error(status, message):
    return Refused(status, {"code": CODES.get(status, "already_exists"), "msg": message})


def blob_error(status, code):
    return Refused(status, f"<Error><Code>{code}</Code></Error>".encode(), {"Content-Type": "application/xml"})


class Storage:
    def __init__(self, hub):
        self.hub = hub
        self.blobs = {}
        self.camel_case = False
        self.quota_spent = False
        self._jobs = {}
        self._pending = {}

    def runtime_token(self, run):
        job = str(uuid4())
        claims = {"scp": f"Actions.GenericRead:{uuid4()} Actions.Results:{run.backend_id}:{job}"}
        parts = [
            json.dumps({"typ": "JWT", "alg": "none"}).encode(),
            json.dumps(claims).encode(),
            token_bytes(9),
        ]
        token = ".".join(urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
        self._jobs[f"Bearer {token}"] = run, job
        return token

    def download_url(self, artifact):
        return self._sign(artifact.archive)[0]

    def twirp(self, request):
        methods = {
            "CreateArtifact": self._create,
            "FinalizeArtifact": self._finalize,
            "ListArtifacts": self._list,
            "GetSignedArtifactURL": self._signed_url,
            "DeleteArtifact": self._delete,
        }
        method = methods.get(request.path.removeprefix(SERVICE))
        if not method or request.method != "POST" or request.headers["Content-Type"] != "application/json":
            raise twirp_error(404, "no handler for this request")
        if request.headers["Authorization"] not in self._jobs:
            raise twirp_error(401, "bad token")
        run, job = self._jobs[request.headers["Authorization"]]
        given = request.json
        named_job = given.get("workflow_job_run_backend_id")
        own_job_only = method in (self._create, self._finalize)
        if given.get("workflow_run_backend_id") != run.backend_id or (own_job_only and named_job != job):
            raise twirp_error(403, "the token is for another job")
        return Reply(200, self._spelled(method(run, named_job, given)))

    def blob(self, request):
        blob = self.blobs.get(request.path)
        if "Authorization" in request.headers:
            raise blob_error(400, "InvalidAuthenticationInfo")
        if not blob or request.query.get("sig") != blob.signature:
            raise blob_error(403, "AuthenticationFailed")
        if request.method != ("PUT" if blob.writable else "GET"):
            raise blob_error(403, "AuthorizationPermissionMismatch")
        if request.method == "GET":
            return Reply(200, blob.content, {"Content-Type": "application/zip"})
        if "x-ms-version" not in request.headers:
            raise blob_error(400, "MissingRequiredHeader")
        return self._put(blob, request)

    def _put(self, blob, request):
        if request.query.get("comp") == "block":
            block = request.query["blockid"]
            if len(request.body) > 8 * 2**20 or any(len(other) != len(block) for other in blob.blocks):
                raise blob_error(400, "InvalidBlobOrBlock")
            blob.blocks[block] = request.body
        elif request.query.get("comp") == "blocklist":
            root = ElementTree.fromstring(request.body)
            if root.tag != "BlockList" or any(each.text not in blob.blocks for each in root):
                raise blob_error(400, "InvalidBlockList")
            blob.content = b"".join(blob.blocks[each.text] for each in root)
        else:
            raise blob_error(400, "UnsupportedQueryParameter")
        return Reply(201)

    def _create(self, run, job, given):
        name = given.get("name")
        if not name or re.search(r'[":<>|*?\\/\r\n]', name) or given.get("version") not in (4, 7):
            raise twirp_error(400, "the name or the version is not valid")
        if self.quota_spent:
            raise twirp_error(403, "insufficient usage to create artifact")
        if any(artifact.name == name for artifact in self._of(run)):
            raise twirp_error(409, "an artifact with this name already exists on the workflow run")
        url, blob = self._sign(None)
        self._pending[job, name] = blob, given.get("expires_at") or timestamp(days=90)
        return {"ok": True, "signed_upload_url": url}

    def _finalize(self, run, job, given):
        blob, expires_at = self._pending.pop((job, given["name"]), (None, None))
        if not blob or blob.content is None:
            raise twirp_error(404, "artifact not found")
        artifact = Artifact(self.hub.new_id(), given["name"], run, job, blob.content, expires_at)
        if given.get("size") != str(len(blob.content)) or given.get("hash") != artifact.digest:
            raise twirp_error(400, "the size or the hash does not match the upload")
        self.hub.artifacts[artifact.id] = artifact
        return {"ok": True, "artifact_id": str(artifact.id)}

    def _list(self, run, job, given):
        listed = [
            {
                "workflow_run_backend_id": run.backend_id,
                "workflow_job_run_backend_id": artifact.job_backend_id,
                "database_id": str(artifact.id),
                "name": artifact.name,
                "size": str(len(artifact.archive)),
                "created_at": artifact.created_at,
                "digest": artifact.digest,
            }
            for artifact in self._of(run)
            if given.get("name_filter") in (None, artifact.name) and given.get("id_filter") in (None, str(artifact.id))
        ]
        return {"artifacts": [self._spelled(each) for each in listed]}

    def _signed_url(self, run, job, given):
        return {"signed_url": self.download_url(self._named(run, job, given))}

    def _delete(self, run, job, given):
        return {"ok": True, "artifact_id": str(self.hub.artifacts.pop(self._named(run, job, given).id).id)}

    def _named(self, run, job, given):
        for artifact in self._of(run):
            if (artifact.job_backend_id, artifact.name) == (job, given["name"]):
                return artifact
        raise twirp_error(404, "artifact not found")

    def _of(self, run):
        return [artifact for artifact in self.hub.artifacts.values() if artifact.run is run]

    def _sign(self, content):
        path = f"/account/container/{token_hex(8)}.zip"
        # The signature ends in characters that a careless client would encode twice, or not at all.
        blob = self.blobs[path] = Blob(b64encode(token_bytes(18)).decode() + "+/=", content, content is None)
        return f"{self.hub.blob_url}{path}?{blob.query}", blob

    def _spelled(self, reply):
        if not self.camel_case:
            return reply
        return {re.sub("_(.)", lambda found: found[1].upper(), key): value for key, value in reply.items()}

"""An artifact's bytes: up through the runner's results service, down through the REST API."""

import json
import logging
import re
import zlib
from base64 import b64encode, urlsafe_b64decode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from io import BytesIO
from typing import Any
from urllib.parse import quote, urljoin
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import httpx
from github.Artifact import Artifact
from pydantic.alias_generators import to_camel

from evalfence.files.text import MAX_FILE_BYTES
from evalfence.github.errors import DamagedArtifact, GitHubError, Unavailable
from evalfence.github.retries import API_VERSION, TIMEOUT_SECONDS, USER_AGENT, Retries, no_answer, refusal

MAX_DOWNLOAD_BYTES = 256 * 2**20
BLOCK_BYTES = 8 * 2**20
SERVICE = "/twirp/github.actions.results.api.v1.ArtifactService/"
PROTOCOL_VERSION = 7
BLOB_API_VERSION = "2023-11-03"
ZIP = "application/zip"


def artifact_name(*parts: str) -> str:
    """A legal, readable name. The hash keeps `release/1.2` apart from `release-1.2`, and `A` from `a`."""
    readable = re.sub(r"[^A-Za-z0-9._]+", "-", "-".join(parts))[:100]
    return f"{readable}-{sha256(json.dumps(parts).encode()).hexdigest()[:20]}"


class Uploader:
    """Adds artifacts to the current run. It needs the variables that only a container or Node action gets."""

    def __init__(self, environment: Mapping[str, str], retries: Retries | None = None) -> None:
        self._retries = retries or Retries()
        self._token = environment.get("ACTIONS_RUNTIME_TOKEN", "")
        url = environment.get("ACTIONS_RESULTS_URL", "")
        if not (self._token and url):
            raise GitHubError(
                "Cannot upload an artifact: ACTIONS_RUNTIME_TOKEN or ACTIONS_RESULTS_URL is not set. "
                "In a `run:` step, use the host action. GitHub Enterprise Server lacks the service: there, take `push` "
                "and `schedule` out of the workflow, and each pull request evaluates its base."
            )
        self._service = urljoin(url, SERVICE)
        self._job = _backend_ids(self._token)
        longest = environment.get("GITHUB_RETENTION_DAYS", "")
        self._longest_retention = int(longest) if longest.isdecimal() else None

    def upload(self, name: str, files: Mapping[str, bytes], retention_days: int | None = None) -> int:
        """Uploads the files and returns the artifact's id. It replaces one of the same name in this run."""
        archive = _zipped(files)
        with _client() as client:
            url = self._create(client, name, retention_days)
            self._put(client, name, url, archive)
            return self._finalize(client, name, archive)

    def _create(self, client: httpx.Client, name: str, retention_days: int | None) -> str:
        request: dict[str, object] = {"name": name, "version": PROTOCOL_VERSION, "mime_type": ZIP}
        if retention_days:
            days = min(retention_days, self._longest_retention or retention_days)
            request["expires_at"] = f"{datetime.now(UTC) + timedelta(days=days):%Y-%m-%dT%H:%M:%SZ}"
        try:
            reply = self._call(client, name, "CreateArtifact", request)
        except GitHubError as error:
            if error.status != httpx.codes.CONFLICT:
                raise
            for old in self._listed(client, name):
                owner = {key: _field(old, key) for key in self._job}
                # Whether it went is settled by the next request.
                with suppress(GitHubError):
                    self._call(client, name, "DeleteArtifact", {"name": name, **owner})
            reply = self._call(client, name, "CreateArtifact", request)
        return _granted(reply, "signed_upload_url", name)

    def _put(self, client: httpx.Client, name: str, url: str, archive: bytes) -> None:
        def put(query: str, content: bytes, headers: dict[str, str]) -> None:
            # The signed query is extended as text: encoding it afresh would void the signature.
            headers = {"x-ms-version": BLOB_API_VERSION, **headers}
            request = client.build_request("PUT", f"{url}&{query}", content=content, headers=headers)
            self._retries.run(lambda: _exchange(client, request, f"upload the artifact `{name}`"))

        listing = ""
        for start in range(0, len(archive), BLOCK_BYTES):
            block = b64encode(b"%048d" % start).decode()
            content = archive[start : start + BLOCK_BYTES]
            put(f"comp=block&blockid={quote(block, safe='')}", content, {"content-type": "application/octet-stream"})
            listing += f"<Latest>{block}</Latest>"
        document = f'<?xml version="1.0" encoding="UTF-8"?><BlockList>{listing}</BlockList>'
        put("comp=blocklist", document.encode(), {"content-type": "application/xml", "x-ms-blob-content-type": ZIP})

    def _finalize(self, client: httpx.Client, name: str, archive: bytes) -> int:
        request = {"name": name, "size": str(len(archive)), "hash": _digest(archive)}
        try:
            return int(_granted(self._call(client, name, "FinalizeArtifact", request), "artifact_id", name))
        except GitHubError:
            # An earlier try whose answer was lost may have finished the job.
            for listed in self._listed(client, name):
                if _field(listed, "digest") == request["hash"]:
                    return int(_field(listed, "database_id"))
            raise

    def _listed(self, client: httpx.Client, name: str) -> list[dict[str, Any]]:
        return self._call(client, name, "ListArtifacts", {"name_filter": name}).get("artifacts") or []

    def _call(self, client: httpx.Client, name: str, method: str, fields: Mapping[str, object]) -> dict[str, Any]:
        doing = f"upload the artifact `{name}`"
        headers = {"authorization": f"Bearer {self._token}"}
        request = client.build_request("POST", self._service + method, json={**self._job, **fields}, headers=headers)

        def attempt() -> dict[str, Any]:
            try:
                return dict(json.loads(_exchange(client, request, doing)))
            except ValueError as error:
                raise no_answer(doing, error) from None

        return self._retries.run(attempt)


class Downloader:
    """Reads files out of artifacts, for which PyGithub has no method."""

    def __init__(self, api_url: str, repository: str, token: str, retries: Retries | None = None) -> None:
        self._url = f"{api_url}/repos/{repository}/actions/artifacts"
        self._headers = {"authorization": f"Bearer {token}", "x-github-api-version": API_VERSION}
        self._retries = retries or Retries()

    def download(
        self,
        artifact: Artifact,
        member: str,
        max_download: int = MAX_DOWNLOAD_BYTES,
        max_unpacked: int = MAX_FILE_BYTES,
    ) -> bytes:
        """One file of the artifact. Raises `NotFound` if it has expired or was deleted."""

        def damaged(fault: str) -> DamagedArtifact:
            return DamagedArtifact(artifact.name, artifact.id, fault)

        too_large = f"is over the limit of {max_download:,} bytes"
        if artifact.size_in_bytes > max_download:
            raise damaged(too_large)
        doing = f"download the artifact `{artifact.name}`"
        with _client() as client:
            request = client.build_request("GET", f"{self._url}/{artifact.id}/zip", headers=self._headers)
            archive = self._retries.run(lambda: _exchange(client, request, doing, "actions: read", max_download))
        if len(archive) > max_download:
            raise damaged(too_large)
        if artifact.digest and artifact.digest.lower() != _digest(archive):
            raise damaged("does not match its digest")
        try:
            with ZipFile(BytesIO(archive)) as zipped:
                entry = zipped.getinfo(member)
                # zipfile unpacks the other methods without a bound, whatever size the entry claims.
                if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                    raise damaged("is compressed by a method other than deflate")
                if entry.file_size > max_unpacked:
                    raise damaged(f"unpacks to over the limit of {max_unpacked:,} bytes")
                with zipped.open(entry) as file:
                    return file.read(entry.file_size + 1)
        except KeyError:
            raise damaged(f"holds no `{member}`") from None
        except (BadZipFile, EOFError, OverflowError, RuntimeError, ValueError, zlib.error):
            raise damaged("is not a readable zip file") from None


@contextmanager
def _client() -> Iterator[httpx.Client]:
    """An HTTP client that logs nothing, since its URLs are signed."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    loggers = [logging.getLogger(name) for name in ("httpx", "httpcore.http11")]
    for logger in loggers:
        logger.addFilter(drop)
    try:
        headers = {"user-agent": USER_AGENT}
        with httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS) as client:
            yield client
    finally:
        for logger in loggers:
            logger.removeFilter(drop)


def _exchange(
    client: httpx.Client, request: httpx.Request, doing: str, needs: str | None = None, limit: int = MAX_DOWNLOAD_BYTES
) -> bytes:
    """The reply's body. Reading stops just past `limit`."""
    body = BytesIO()
    try:
        response = client.send(request, stream=True)
        signed = response.next_request
        if signed:
            response.close()
            # The store refuses a token, and httpx would keep it where the store shares the API's host.
            signed.headers.pop("authorization", None)
            response = client.send(signed, stream=True, follow_redirects=True)
        try:
            if response.is_error:
                raise _refused(response, doing, needs)
            for chunk in response.iter_bytes():
                body.write(chunk)
                if body.tell() > limit:
                    break
        finally:
            response.close()
    except httpx.HTTPError as error:
        raise no_answer(doing, error) from None
    return body.getvalue()


def _refused(response: httpx.Response, doing: str, needs: str | None) -> GitHubError:
    message = ""
    # Only GitHub's own JSON is quoted. The blob store's XML can repeat the signature.
    with suppress(ValueError, AttributeError):
        reply = json.loads(response.read())
        message = str(reply.get("msg") or reply.get("message") or "")
    if "insufficient usage" in message:
        return GitHubError(
            f"Could not {doing}: the artifact storage quota is spent. Delete old artifacts or raise it; "
            "GitHub counts again every 6 to 12 hours.",
            response.status_code,
        )
    return refusal(doing, needs, response.status_code, response.headers, message)


def _backend_ids(token: str) -> dict[str, str]:
    with suppress(AttributeError, IndexError, KeyError, TypeError, ValueError):
        for scope in json.loads(urlsafe_b64decode(token.split(".")[1] + "=="))["scp"].split():
            match scope.split(":"):
                case ["Actions.Results", run, job]:
                    return {"workflow_run_backend_id": run, "workflow_job_run_backend_id": job}
    raise GitHubError("Cannot upload an artifact: ACTIONS_RUNTIME_TOKEN names no run and job. Use the host action.")


def _field(reply: Mapping[str, Any], key: str) -> Any:
    """Reads a field in snake case or camel case, as the protocol allows both."""
    return reply.get(key, reply.get(to_camel(key)))


def _granted(reply: Mapping[str, Any], key: str, name: str) -> str:
    value = _field(reply, key)
    if not (reply.get("ok") and value):
        raise Unavailable(f"Could not upload the artifact `{name}`: GitHub did not accept it. Re-run the job.")
    return str(value)


def _zipped(files: Mapping[str, bytes]) -> bytes:
    archive = BytesIO()
    with ZipFile(archive, "w", ZIP_DEFLATED) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return archive.getvalue()


def _digest(archive: bytes) -> str:
    return f"sha256:{sha256(archive).hexdigest()}"

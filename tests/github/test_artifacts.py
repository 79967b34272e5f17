import logging
import random
import re
import traceback
from zipfile import ZIP_BZIP2

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.github.artifacts import Downloader, Uploader, artifact_name
from evalfence.github.errors import DamagedArtifact, GitHubError, MissingPermission, NotFound
from tests.support.github.hub import zipped
from tests.support.github.server import Reply
from tests.support.github.state import timestamp

FILES = {"run.json": b"{}" * 500, "notes/a.md": b"text"}


@pytest.fixture
def job(hub):
    return hub.job("push")


@pytest.fixture
def uploader(job, retries):
    return Uploader(job.env(), retries)


@pytest.fixture
def download(hub, repository, retries):
    def newest(token=None, listed_as=None, **limits):
        if listed_as:
            (stored,) = hub.artifacts.values()
            hub.fail("GET", "/artifacts$", Reply(200, {"artifacts": [hub.payloads.artifact(stored) | listed_as]}))
        artifact = next(repository.artifacts("base"))
        downloader = Downloader(hub.api_url, hub.repository, token or hub.token(), retries)
        return downloader.download(artifact, "run.json", **limits)

    return newest


@pytest.mark.parametrize("camel_case", [False, True])
def test_a_second_attempt_replaces_the_artifact_of_the_first(hub, job, uploader, download, camel_case):
    hub.storage.camel_case = camel_case
    uploader.upload("base", {"run.json": b"old"})
    second = Uploader(job.rerun().env()).upload("base", FILES)
    assert {key: artifact.files for key, artifact in hub.artifacts.items()} == {second: FILES}
    assert download() == FILES["run.json"]


def test_a_large_file_goes_up_in_blocks(hub, uploader, download):
    content = random.Random(0).randbytes(9 * 2**20)
    uploader.upload("base", {"run.json": content})
    assert download() == content
    assert sum(request.query.get("comp") == "block" for request in hub.requests) == 2


def test_retention_is_held_to_the_repositorys_limit(hub, uploader):
    assert hub.artifacts[uploader.upload("short", FILES, retention_days=7)].expires_at <= timestamp(days=7)
    assert hub.artifacts[uploader.upload("long", FILES, retention_days=400)].expires_at <= timestamp(days=90)


@pytest.mark.parametrize("path", ["CreateArtifact", "/account/", "FinalizeArtifact"])
@pytest.mark.parametrize(("kind", "after"), [(502, False), (502, True), ("drop", True), (429, False)])
def test_a_fault_at_any_step_leaves_one_whole_artifact(hub, uploader, path, kind, after):
    fault = hub.fail("*", path, kind, after=after, times=2)
    made = uploader.upload("base", FILES)
    assert ({key: artifact.files for key, artifact in hub.artifacts.items()}, fault.hits) == (
        {made: FILES},
        2,
    )


def test_a_reply_that_is_not_ok_is_no_upload(hub, uploader):
    hub.fail("POST", "FinalizeArtifact", Reply(200, {"ok": False, "artifact_id": "1"}))
    with pytest.raises(GitHubError, match="did not accept"):
        uploader.upload("base", FILES)


def test_a_spent_quota_is_named(hub, uploader):
    hub.storage.quota_spent = True
    with pytest.raises(GitHubError, match="storage quota is spent"):
        uploader.upload("base", FILES)


def test_a_step_without_a_usable_runtime_token_is_told_what_to_use(job):
    for environment in job.env(container=False), job.env() | {"ACTIONS_RUNTIME_TOKEN": "a.b.c"}:
        with pytest.raises(GitHubError, match="the host action"):
            Uploader(environment)


@pytest.mark.parametrize("kind", ["drop", 500, Reply(403, b"<Error>sig=secret</Error>")])
def test_a_signed_url_reaches_no_log_or_error(hub, uploader, download, caplog, kind):
    caplog.set_level(logging.DEBUG)
    uploader.upload("base", FILES)
    hub.fail("*", "/account/", kind, times=99)
    for transfer in download, lambda: uploader.upload("other", FILES):
        with pytest.raises(GitHubError) as caught:
            transfer()
        assert "sig=" not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_a_download_that_breaks_off_starts_again(hub, download):
    hub.plant_artifact("base", FILES)
    hub.fail("GET", "/account/", Reply(200, b"PK", {"Content-Length": "99", "Connection": "close"}))
    assert download() == FILES["run.json"]


@pytest.mark.parametrize(
    ("files", "options", "fault"),
    [
        (b"not a zip", {}, "not a readable zip"),
        (zipped(FILES)[:40] + b"\xff" * 9 + zipped(FILES)[49:], {}, "not a readable zip"),
        (zipped(FILES, ZIP_BZIP2), {}, "other than deflate"),
        ({"other": "1"}, {}, "holds no `run.json`"),
        (FILES, {"listed_as": {"digest": "sha256:0"}}, "does not match its digest"),
        (FILES, {"max_download": 50}, "over the limit of 50"),
        (FILES, {"max_download": 50, "listed_as": {"size_in_bytes": 1}}, "over the limit of 50"),
        (FILES, {"max_unpacked": 999}, "unpacks to over"),
    ],
    ids=[
        "no zip",
        "corrupt",
        "bzip2",
        "no member",
        "digest",
        "large",
        "larger than listed",
        "large unpacked",
    ],
)
def test_a_damaged_or_oversized_artifact_is_refused_by_name(hub, download, files, options, fault):
    hub.plant_artifact("base", files)
    with pytest.raises(DamagedArtifact, match=f"`base`.*{fault}"):
        download(**options)


def test_expiry_and_a_missing_permission_are_told_apart(hub, download):
    hub.plant_artifact("base", FILES, expired=True)
    with pytest.raises(NotFound, match="expired"):
        download()
    with pytest.raises(MissingPermission, match="`actions: read`"):
        download(hub.token({}))


PARTS = st.lists(st.text("aA-/", max_size=3) | st.text(), max_size=3)


@given(PARTS, PARTS)
def test_names_are_legal_and_differ_when_their_parts_do(one, other):
    assert re.fullmatch(r"[\w.-]{1,128}", artifact_name(*one), re.ASCII)
    assert (artifact_name(*one).lower() == artifact_name(*other).lower()) == (one == other)

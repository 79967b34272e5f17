"""Uploading the artifacts, and publishing the verdict."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from evalfence.github.action.inputs import Inputs
from evalfence.github.action.publication import REPORT_FILES, Annotation, Comment, Publication
from evalfence.github.artifacts import Uploader
from evalfence.github.comments import StickyComment
from evalfence.github.errors import GitHubError, MissingPermission
from evalfence.github.event import Event
from evalfence.github.provenance import DEPENDABOT
from evalfence.github.repository import Repository
from evalfence.github.runner_files import add_summary, annotate, set_outputs
from evalfence.records.names import fingerprint
from evalfence.records.structs import replace
from evalfence.report.formats.markdown import restated
from evalfence.report.text import for_log


def upload(publication: Publication, inputs: Inputs, env: Mapping[str, str]) -> Publication:
    """Uploads the artifacts, and returns the publication with any failure added to it."""
    for artifact in publication.uploads:
        try:
            Uploader(env).upload(artifact.name, artifact.files, artifact.days)
        except GitHubError as error:
            publication = _after_failed_upload(publication, error, artifact.needed, gates=inputs.mode == "gate")
    return publication


def _after_failed_upload(publication: Publication, error: GitHubError, needed: bool, gates: bool) -> Publication:
    annotation = Annotation("error" if needed and gates else "warning", str(error))
    publication = replace(publication, annotations=[*publication.annotations, annotation])
    if not needed:
        return publication
    statuses = publication.statuses
    if gates:
        statuses = [replace(status, state="error", description=str(error)) for status in statuses]
    outputs = publication.outputs | {"verdict": "error"}
    return replace(publication, exit_code=error.exit_code, outputs=outputs, statuses=statuses)


def publish(
    publication: Publication, config: str, event: Event, repository: Repository, env: Mapping[str, str]
) -> None:
    """Writes the log, summary, outputs, status and comment. Whatever GitHub refuses here, the verdict stands."""
    print(for_log(publication.log), flush=True)
    if publication.summary:
        add_summary(env, publication.summary)
    paths = _write_reports(publication.reports, config, event.workspace) if publication.reports else {}
    set_outputs(env, publication.outputs | paths)
    for note in publication.annotations:
        annotate(note.level, for_log(note.message), title=note.title, file=note.file, line=note.line)
    if event.proposal and event.proposal.fork:  # a fork's token can write nothing
        return
    for status in publication.statuses:
        with _tolerated(event):
            repository.set_status(status.sha, status.context, status.state, status.description, status.url)
    if publication.comment:
        with _tolerated(event):
            _comment(repository, publication.comment, publication.started)
    if publication.rerun:
        with _tolerated(event):
            repository.rerun(publication.rerun)


@contextmanager
def _tolerated(event: Event) -> Iterator[None]:
    """Turns GitHub's refusal into an annotation."""
    try:
        yield
    except GitHubError as error:
        expected = isinstance(error, MissingPermission) and event.actor == DEPENDABOT
        annotate("notice" if expected else "warning", for_log(str(error)))


def _comment(repository: Repository, comment: Comment, order: int) -> None:
    ending = f"\n<!-- content {comment.content_key} -->"
    text = comment.text + ending

    def revise(earlier: str) -> str:
        if comment.restates and earlier.endswith(ending):
            return restated(earlier, text)
        return text

    def is_current() -> bool:
        return repository.pull_request(comment.number).head.sha == comment.head_sha

    sticky = StickyComment(repository, comment.number, comment.suite_path)
    sticky.publish(text, revise=revise, order=order, only_if_present=comment.only_if_present, is_current=is_current)


def _write_reports(reports: Mapping[str, bytes], config: str, workspace: Path) -> dict[str, str]:
    """Writes the reports to the workspace, and gives their paths as outputs. Later steps can see no other folder."""
    home = workspace / ".evalfence"
    copy = home / f"report-{fingerprint(config)[:12]}"
    try:
        if home.is_symlink() or copy.is_symlink():
            raise OSError("it is a link")
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir(parents=True)
        for name, content in reports.items():
            (copy / name).write_bytes(content)
        (copy / ".gitignore").write_text("*\n")
    except OSError as error:
        annotate("warning", f"The report could not be copied to .evalfence/, so later steps cannot read it: {error}")
        return {}
    path = copy.relative_to(workspace)
    return {"report-path": path.as_posix(), "json-path": (path / REPORT_FILES["json"]).as_posix()}


def return_files(workspace: Path, temp: Path) -> None:
    """Gives root's files to the workspace's owner. A container runs as root, and its files would break later steps."""
    owner = workspace.stat()
    if not hasattr(os, "geteuid") or os.geteuid() != 0 or owner.st_uid == 0:
        return
    for path in (*_paths_in(workspace), *_paths_in(temp)):
        with suppress(OSError):
            if path.lstat().st_uid == 0:
                os.lchown(path, owner.st_uid, owner.st_gid)


def _paths_in(top: Path) -> Iterator[Path]:
    """The folder and everything in it. Links are not followed."""
    yield top
    for folder, folders, files in os.walk(top):
        for name in (*folders, *files):
            yield Path(folder, name)

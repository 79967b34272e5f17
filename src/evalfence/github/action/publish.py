"""The phases after evaluation: artifacts go up, and the verdict is told."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evalfence.github.action.job import Job
from evalfence.github.action.outcome import REPORT_FILES, Annotation, Comment, Outcome
from evalfence.github.artifacts import Uploader
from evalfence.github.comments import StickyComment
from evalfence.github.errors import GitHubError, MissingPermission
from evalfence.github.resources import DEPENDABOT
from evalfence.github.runner_files import add_summary, annotate, set_outputs
from evalfence.report.markdown import restated
from evalfence.report.text import for_log

_SHARD_DAYS = 7


def upload(job: Job, outcome: Outcome) -> None:
    for slot, name in outcome.artifacts.items():
        files = {path.name: path.read_bytes() for path in sorted((job.folder / slot).iterdir())}
        try:
            Uploader(job.env).upload(name, files, _SHARD_DAYS if job.inputs.shard else None)
        except GitHubError as error:
            needed, gates = slot == "run" and outcome.run_needed, job.inputs.mode == "gate"
            outcome.annotations.append(Annotation("error" if needed and gates else "warning", str(error)))
            if needed:
                outcome.exit_code, outcome.outputs["verdict"] = error.exit_code, "error"
                if outcome.status and gates:
                    outcome.status.state, outcome.status.description = "error", str(error)


def publish(job: Job, outcome: Outcome) -> int:
    """Whatever GitHub refuses here, the verdict stands."""
    print(for_log(outcome.log), flush=True)
    if outcome.summary:
        add_summary(job.env, outcome.summary)
    set_outputs(job.env, outcome.outputs | _report_paths(job, outcome))
    for note in outcome.annotations:
        annotate(note.level, for_log(note.message), title=note.title, file=note.file, line=note.line)
    own = job.event.pull_request
    if not (own and own.fork):  # a fork's token can write nothing
        _write_to_github(job, outcome)
    return outcome.exit_code


def _write_to_github(job: Job, outcome: Outcome) -> None:
    if status := outcome.status:
        with _tolerated(job):
            job.repository.set_status(status.sha, status.context, status.state, status.description, status.url)
    if outcome.comment:
        with _tolerated(job):
            _comment(job, outcome.comment, outcome.started)
    if outcome.rerun:
        with _tolerated(job):
            job.repository.rerun(outcome.rerun)


@contextmanager
def _tolerated(job: Job) -> Iterator[None]:
    try:
        yield
    except GitHubError as error:
        expected = isinstance(error, MissingPermission) and job.event.actor == DEPENDABOT
        annotate("notice" if expected else "warning", for_log(str(error)))


def _comment(job: Job, comment: Comment, order: int) -> None:
    sticky = StickyComment(job.repository, comment.number, job.config_path)
    ending = f"\n<!-- content {comment.tag} -->"
    text = comment.text + ending
    sticky.publish(
        text,
        revise=lambda earlier: restated(earlier, text) if comment.restates and earlier.endswith(ending) else text,
        order=order,
        only_if_present=comment.only_if_present,
        is_current=lambda: job.repository.pull_request(comment.number).head_sha == comment.head_sha,
    )


def _report_paths(job: Job, outcome: Outcome) -> dict[str, str]:
    """Copies in the workspace, since later steps cannot see a container's other folders."""
    if "report" not in outcome.artifacts:
        return {}
    source, home = job.folder, job.event.workspace / ".evalfence"
    folder = home / f"report-{source.name}"
    try:
        if home.is_symlink() or folder.is_symlink():
            raise OSError("it is a link")
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(source / "report", folder)
        (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        annotate("warning", f"The report could not be copied to .evalfence/: {error}")
        return {}
    path = folder.relative_to(job.event.workspace)
    return {"report-path": path.as_posix(), "json-path": (path / REPORT_FILES["json"]).as_posix()}


def return_files(workspace: Path, *others: Path) -> None:
    """A container runs as root, and a file of root's breaks later steps and a runner's clean-up."""
    owner = workspace.stat()
    if not hasattr(os, "geteuid") or os.geteuid() != 0 or owner.st_uid == 0:
        return
    for top in (workspace, *others):
        for folder, folders, files in os.walk(top):
            for path in (Path(folder), *(Path(folder, name) for name in (*folders, *files))):
                with suppress(OSError):
                    if path.lstat().st_uid == 0:
                        os.lchown(path, owner.st_uid, owner.st_gid)

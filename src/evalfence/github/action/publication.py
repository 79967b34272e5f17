"""All that a step will publish, as data."""

from typing import Literal

from msgspec import Struct, field

from evalfence.github.action.result import Upload
from evalfence.github.artifacts import artifact_name
from evalfence.github.repository import State
from evalfence.report.views.verdict import View

REPORT_FILES = {"json": "verdict.json", "markdown": "comment.md", "html": "report.html"}


class Annotation(Struct, frozen=True):
    level: Literal["error", "warning", "notice"]
    message: str
    title: str | None = None
    file: str | None = None
    line: int | None = None


class Comment(Struct, frozen=True):
    number: int
    head_sha: str
    suite_path: str  # tells it from the comments of other suites
    text: str
    only_if_present: bool
    content_key: str | None  # names what it is about
    restates: bool  # if the comment there is about the same content, only its opening changes


class Status(Struct, frozen=True):
    sha: str
    context: str
    state: State
    description: str
    url: str


class Publication(Struct, frozen=True):
    exit_code: int
    log: str
    summary: str = ""
    outputs: dict[str, str] = field(default_factory=dict)
    annotations: list[Annotation] = field(default_factory=list)
    comment: Comment | None = None
    statuses: list[Status] = field(default_factory=list)
    rerun: int | None = None
    uploads: list[Upload] = field(default_factory=list)
    reports: dict[str, bytes] = field(default_factory=dict)  # for the workspace, by file name
    view: View | None = None  # of a suite's verdict
    started: int = 0  # orders the comments of runs that overlap


def report_name(suite_path: str) -> str:
    """The name of the artifact that holds a suite's reports."""
    return artifact_name("evalfence-report", suite_path)

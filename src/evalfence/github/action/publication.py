"""All that a step will publish, as data, so that uploading and publishing can be steps of their own."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from evalfence.errors import CannotEvaluate
from evalfence.files.text import write_atomically
from evalfence.github.artifacts import artifact_name
from evalfence.github.repository import State

REPORT_FILES = {"json": "verdict.json", "markdown": "comment.md", "html": "report.html"}
_FILE = "publication.json"


@dataclass(frozen=True)
class Annotation:
    level: Literal["error", "warning", "notice"]
    message: str
    title: str | None = None
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Comment:
    number: int
    head_sha: str
    suite_path: str  # tells it from the comments of other suites
    text: str
    only_if_present: bool
    content_key: str | None  # names what it is about
    restates: bool  # if the comment there is about the same content, only its opening changes


@dataclass(frozen=True)
class Status:
    sha: str
    context: str
    state: State
    description: str
    url: str


@dataclass(frozen=True)
class StagedArtifact:
    name: str
    days: int | None  # how long it is kept; by default as long as the repository allows
    needed: bool = False  # without it the job has not done its work


@dataclass(frozen=True)
class Publication:
    exit_code: int
    log: str
    summary: str = ""
    outputs: dict[str, str] = field(default_factory=dict)
    annotations: list[Annotation] = field(default_factory=list)
    comment: Comment | None = None
    status: Status | None = None
    rerun: int | None = None
    artifacts: dict[str, StagedArtifact] = field(default_factory=dict)  # by the folder that holds its files
    started: int = 0  # orders the comments of runs that overlap

    def save(self, folder: Path) -> None:
        write_atomically(folder / _FILE, TypeAdapter(Publication).dump_json(self))

    @staticmethod
    def load(folder: Path) -> "Publication":
        if not (folder / _FILE).exists():
            raise CannotEvaluate("The evaluation did not finish, so there is no verdict. Re-run the job.")
        return TypeAdapter(Publication).validate_json((folder / _FILE).read_bytes())


def report_name(suite_path: str) -> str:
    """The name of the artifact that holds a suite's reports."""
    return artifact_name("evalfence-report", suite_path)

"""The publications of a step's suites, with one comment, one summary and one verdict for them all."""

import json
from collections.abc import Sequence

from evalfence.errors import ConfigError
from evalfence.github.action.publication import Comment, Publication
from evalfence.github.action.staging import report_files
from evalfence.github.action.suite_file import SuiteFile
from evalfence.records.names import fingerprint
from evalfence.records.structs import replace
from evalfence.report.suites import suites_markdown, suites_reports, suites_terminal

_BEST_FIRST = ("allow", "block", "error")


def require_distinct_names(suite_files: Sequence[SuiteFile]) -> None:
    """Refuses suites of which one would overwrite the other's status. The names of statuses ignore case."""
    paths: dict[str, str] = {}
    for suite_file in suite_files:
        name = suite_file.name.casefold()
        if name in paths:
            raise ConfigError(
                f"{paths[name]} and {suite_file.path} are both named `{suite_file.name}`. Give each its own `name`."
            )
        paths[name] = suite_file.path


def combined(parts: Sequence[Publication]) -> Publication:
    """Joins the publications. There is a joint verdict only where every suite has one. A shard has none."""
    if len(parts) == 1:
        return parts[0]
    publication = Publication(
        exit_code=max(part.exit_code for part in parts),
        log="\n\n".join(part.log for part in parts),
        summary="\n\n".join(part.summary for part in parts if part.summary),
        annotations=[annotation for part in parts for annotation in part.annotations],
        statuses=[status for part in parts for status in part.statuses],
        rerun=next((part.rerun for part in parts if part.rerun), None),
        started=parts[0].started,
    )
    views = [part.view for part in parts if part.view]
    if len(views) < len(parts):
        return publication
    text = suites_markdown(views)
    verdict = max((part.outputs["verdict"] for part in parts), key=_BEST_FIRST.index)
    scores = {view.verdict.suite: view.verdict.overall.candidate for view in views}
    return replace(
        publication,
        log=f"{publication.log}\n\n{suites_terminal(views)}",
        summary=text,
        outputs={"verdict": verdict, "scores": json.dumps(scores)},
        comment=_comment(parts, text),
        reports=report_files(suites_reports(views)),
    )


def _comment(parts: Sequence[Publication], text: str) -> Comment | None:
    """Takes the place of the first suite's comment, so that it stays the same one when a suite is added."""
    comments = [part.comment for part in parts if part.comment]
    if len(comments) < len(parts):
        return None
    # An error and an unrelated change both have no content key.
    subjects = []
    for part, comment in zip(parts, comments, strict=True):
        subjects.append(comment.content_key or part.outputs["verdict"])
    return replace(
        comments[0],
        text=text,
        only_if_present=all(comment.only_if_present for comment in comments),
        content_key=fingerprint(subjects)[:14],
        restates=all(comment.restates or comment.only_if_present for comment in comments),
    )

"""A verdict as a document: the scores, the cases that broke, and then the rest, folded."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from evalfence.gate.measures import TITLES, measure_text
from evalfence.gate.verdict import EvalChanges, Verdict
from evalfence.records.run import Run
from evalfence.records.structs import replace
from evalfence.records.wording import counted, name_list
from evalfence.report.document import Block, Bullets, Document, Link, Section, Text, joined, prose
from evalfence.report.views.cases import CaseView, case_list
from evalfence.report.views.judges import judge_section
from evalfence.report.views.scores import label_section, score_section
from evalfence.report.views.spend import age_text, bill_text, reuse_text
from evalfence.report.views.verdict import View

# An allow invites a merge, so more of its broken cases are put before the reviewer.
_UNFOLDED = 3
_UNFOLDED_IF_ALLOWED = 10


def verdict_document(view: View) -> Document:
    """Gives the cases that a reviewer should read."""
    return _document(view, [*_scores(view), *_case_sections(view), *_background(view)])


def verdict_page(view: View) -> Document:
    """Gives every case, and the history."""
    from evalfence.report.views.explorer import explorer

    view = with_case_text(view)
    return page_around(view, explorer({"": view}))


def page_around(view: View, cases: Iterable[Block] = ()) -> Document:
    """Gives the rest of a suite's page. Where a page has several suites, their cases are in one list elsewhere."""
    from evalfence.report.views.history import history

    return _document(view, [*_scores(view), *cases, *history(view), *_background(view)])


def with_case_text(view: View) -> View:
    """A page always has the text of its cases. `case_text` is about what everyone who sees a pull request is shown."""
    return View(view.verdict, replace(view.setting, case_text=True))


def run_document(view: View, out: Path | None) -> Document:
    """Describes a run that is stored and not gated. What would block is a warning."""
    would_block = view.reasons if view.verdict.verdict != "allow" else []
    failed = list(_case_section("Not passing", view.not_passing, view, _UNFOLDED))
    return Document(
        conclusion=f"Stored in {out}." if out else "Not stored. Add --out FILE to keep it as a baseline.",
        blocks=[*_scores(view), *label_section(view.verdict), *failed],
        warnings=[prose(text) for text in (*would_block, *view.warnings)],
        footnotes=_footnotes(view.verdict),
    )


def _document(view: View, blocks: list[Block]) -> Document:
    verdict = view.verdict
    url = view.setting.full_report
    has_report = verdict.verdict != "error" or verdict.candidate is not None
    return Document(
        title=prose(view.title),
        suite=verdict.suite,
        tone=view.tone,
        conclusion=prose(view.reasons[0]),
        reasons=[prose(reason) for reason in view.reasons[1:]],
        next_step=prose(view.next_step) if view.next_step else "",
        warnings=[prose(warning) for warning in view.warnings],
        blocks=blocks,
        footnotes=_footnotes(verdict),
        command=view.setting.command,
        full_report=Link("Full report" if has_report else "The job's log", url) if url else None,
    )


def _scores(view: View) -> list[Section]:
    return [*score_section(view), *judge_section(view.verdict.candidate)]


def _background(view: View) -> Iterator[Section]:
    if view.setting.case_text:
        yield from label_section(view.verdict)
    changes = _case_changes(view.verdict.changes) + view.notes
    if changes:
        yield Section("Changes to the eval itself", [Bullets([prose(change) for change in changes])], "folded")


def _case_sections(view: View) -> Iterator[Section]:
    unfolded = _UNFOLDED_IF_ALLOWED if view.tone == "caution" else _UNFOLDED
    for title, cases in view.foremost:
        yield from _case_section(title, cases, view, unfolded)
    told = {case.after.case.id for _, cases in view.foremost for case in cases}
    # A case that has no baseline cannot break, so nothing else would show that it fails.
    uncompared = [case for case in view.not_passing if view.first_run or case.edit]
    groups = {
        "Not passing" if view.first_run else "Added or edited, and not passing": uncompared,
        "Flaky": view.cases["flaky"],
        "Fixed": view.cases["fixed"],
    }
    for title, group in groups.items():
        yield from _case_section(title, [case for case in group if case.after.case.id not in told], view, unfolded=0)


def _case_section(title: str, cases: list[CaseView], view: View, unfolded: int) -> Iterator[Section]:
    if cases:
        blocks = case_list(cases, unfolded, bool(view.categories), view.setting.case_text)
        yield Section(f"{title}: {counted(len(cases))}", blocks, "open" if unfolded else "folded")


def _case_changes(changes: EvalChanges) -> list[str]:
    groups = (("Added", changes.added), ("Removed", changes.removed), ("Edited", changes.edited))
    return [f"{verb} {counted(len(ids))}, not compared: {name_list(ids, 20)}." for verb, ids in groups if ids]


def _footnotes(verdict: Verdict) -> list[Text]:
    lines = [list(_provenance(verdict)), list(_measures(verdict))]
    return [joined([prose(part) for part in parts]) for parts in lines if parts]


def _measures(verdict: Verdict) -> Iterator[str]:
    for measure in verdict.measures:
        if measure.candidate is not None and (measure.name == "cost" or measure.candidate >= 0.001):
            values = [value for value in (measure.baseline, measure.candidate) if value is not None]
            sides = [measure_text(measure.name, value) for value in values]
            yield f"{TITLES[measure.name]} {' → '.join(sides)}"


def _provenance(verdict: Verdict) -> Iterator[str]:
    baseline = verdict.baseline
    candidate = verdict.candidate
    if baseline:
        commit = f" `{baseline.commit[:7]}`," if baseline.commit else ""
        if candidate:
            yield f"Baseline{commit} {_baseline_age(baseline, candidate.created)}"
        else:
            yield f"Baseline{commit} {baseline.created:%Y-%m-%d}"
    targets = dict.fromkeys(f"`{run.target.label}`" for run in (baseline, candidate) if run)
    if targets:
        yield " → ".join(targets)
    if verdict.bill.seconds or verdict.bill.target.calls:
        yield bill_text(verdict.bill)
    if candidate and candidate.reuse_dates():
        yield reuse_text(candidate, candidate.created)


def _baseline_age(baseline: Run, now: datetime) -> str:
    age = now - baseline.created
    is_new = age < timedelta(minutes=1)
    if baseline.reuse_dates():
        reused = reuse_text(baseline, now)
        return reused if is_new else f"{age_text(age)} old, with {reused}"
    return "just recorded" if is_new else f"{age_text(age)} old"

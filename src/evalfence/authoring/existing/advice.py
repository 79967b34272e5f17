"""What the old workflow asked of the suite, as the new gate's settings, and what to take out of that workflow."""

from typing import Any

from evalfence.authoring.existing.find import Finder, Found
from evalfence.authoring.existing.old_workflows import OldStep
from evalfence.authoring.repository import mapping


def gate_of(found: Found) -> tuple[dict[str, Any], str]:
    """Settings that are no weaker than the strictest old step, and a note that says so."""
    rates = [(old.pass_rate, old.step.where_in_step()) for old in found.steps + found.wider_steps]
    known = [(rate, where) for rate, where in rates if rate]
    unknown = [where for rate, where in rates if rate is None]
    rate, where = max(known, default=(0, ""))
    if rate >= 1:
        return {"max_broken": 0}, (
            f"Your old job ({where}) needed every test to pass. "
            "So the config has `max_broken: 0`, which blocks a change that breaks even one."
        )
    if rate:
        return {"min_score": rate}, (
            f"Your old job ({where}) needed {rate * 100:g}% of the tests to pass. "
            "The config's `min_score` asks for the same."
        )
    if unknown:
        return {}, f"Your old job ({unknown[0]}) has a pass rate of its own. To keep it, set `gate.min_score`."
    reason = "Your old job let tests fail" if rates else "No workflow ran these tests"
    return {}, (
        f"{reason}, so a change is blocked only if it breaks more tests than chance would. "
        "To block on one broken test, set `gate.max_broken: 0`."
    )


def removals(found: Found, finder: Finder) -> list[str]:
    """What to take out of the old workflows, so that the suite is not paid for twice and noise no longer blocks."""
    steps = [old for old in found.steps if not _only_reports(old)]
    advice = [_removal(old, finder) for old in steps]
    advice += [
        f"`{old.call.shell.text}` at {old.step.where_in_step()} seems to run these tests too. "
        "Leave them out of it, so that you do not pay for them twice."
        for old in found.wider_steps
    ]
    return list(dict.fromkeys(advice))


def _only_reports(old: OldStep) -> bool:
    """Whether it runs only by hand or on a schedule, and so holds no merge up."""
    return set(old.step.triggers) <= {"schedule", "workflow_dispatch"}


def _removal(old: OldStep, finder: Finder) -> str:
    step = old.step
    job_where = step.where("jobs", step.job_name)
    in_job = [other for other in finder.steps if other.step.where("jobs", other.step.job_name) == job_where]
    has_other_tests = any(other.call.identity != old.call.identity for other in in_job)
    opening = "Once the new workflow has passed,"
    if has_other_tests or not finder.evals.names_evals(old.job_labels, has_key=True):
        command = old.call.shell.text
        return f"{opening} take `{command}` out of {step.where_in_step()}, with any step that reads its results."
    is_only_job = len(mapping(step.document.value["jobs"])) == 1
    part = step.document.filename if is_only_job else f"the job `{step.job_name}` from {step.document.filename}"
    return f"{opening} delete {part}. If a branch rule requires its check, require the new one instead."

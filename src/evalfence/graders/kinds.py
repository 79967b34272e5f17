"""Picks the kind of grader from its `type`. A new kind is added to `KINDS`."""

from typing import Annotated, Any

from evalfence.errors import suggest
from evalfence.graders.base import Grader
from evalfence.records.kinds import OneOf

KINDS = {
    "exact": "exact:Exact",
    "contains": "contains:Contains",
    "starts_with": "starts_with:StartsWith",
    "regex": "pattern:Regex",
    "fuzzy": "fuzzy:Fuzzy",
    "choice": "choice:Choice",
    "number": "number:Number",
    "date": "date:Date",
    "length": "length:Length",
    "json_schema": "json_schema:JsonSchema",
    "tool_calls": "tool_calls:ToolCalls",
    "retrieval": "retrieval:Retrieval",
    "similar": "similar:Similar",
    "recorded": "recorded:Recorded",
    "python": "function:PythonGrader",
    "node": "function:NodeGrader",
    "judge": "judge.grader:JudgeGrader",
}


def _kind_of(settings: Any) -> str:
    if not isinstance(settings, dict):
        found = "nothing" if settings is None else f"{settings!r:.80}"
        raise ValueError(f"expected `key: value` pairs, but found {found}. Write a grader as `{{type: exact}}`.")
    if "type" not in settings:
        raise ValueError("`type` is missing. Write a grader as `{type: exact}`.")
    kind = str(settings["type"])
    if kind in KINDS:
        return kind
    advice = suggest(kind, KINDS)
    if kind.startswith(("not-", "not_", "not ")):
        advice += " To negate a grader, add `negate: true`."
    raise ValueError(f"unknown type `{kind}`. {advice}")


AnyGrader = Annotated[Grader, OneOf("evalfence.graders", KINDS, _kind_of)]

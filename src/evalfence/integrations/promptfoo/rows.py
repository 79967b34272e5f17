"""A row of a promptfoo spreadsheet to the test that it stands for."""

import re
from typing import Any

# Text before a colon that is none of these is part of an answer.
_TYPES = (
    "i?contains(-all|-any)?|(contains|is)-(html|json|sql|xml)|is-refusal|is-valid-[a-z-]+|equals|regex|starts-with"
    "|similar(:(cosine|dot|euclidean))?|cost|latency|javascript|python|ruby|webhook|[a-z]+-rubric|g-eval|factuality|pi"
    "|model-graded-[a-z]+|answer-relevance|context-(faithfulness|recall|relevance)|conversation-relevance|classifier"
    "|moderation|guardrails|bleu|gleu|meteor|rouge-n|levenshtein|perplexity(-score)?|finish-reason|word-count"
    "|tool-call-f1|skill-used|trace-(error-spans|span-count|span-duration)|trajectory:[a-z-]+"
)
_ASSERTION = re.compile(rf"(?P<type>(not-)?({_TYPES}))(\((?P<threshold>\d+(\.\d+)?)\))?(:(?P<value>.*))?", re.DOTALL)
_SHORT_NAMES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}


def as_test(cells: dict[str, Any]) -> dict[str, Any]:
    test: dict[str, Any] = {"vars": {}, "assert": [], "metadata": {}}
    for column, cell in cells.items():
        name = column.strip()
        text = str(cell).strip()
        if not name.startswith("__"):
            test["vars"][name] = cell
        elif not text:
            continue
        elif name.startswith("__expected"):
            test["assert"].append(_assertion(text))
        elif name.startswith("__metadata:"):
            key = name.removeprefix("__metadata:")
            items = [item.strip().replace("\\,", ",") for item in re.split(r"(?<!\\),", text)]
            test["metadata"][key.removesuffix("[]")] = items if key.endswith("[]") else text
        else:
            test["description" if name == "__description" else name] = text
    return test


def _assertion(text: str) -> dict[str, Any]:
    prefix, colon, rest = text.partition(":")
    if colon and prefix in _SHORT_NAMES:
        return {"type": _SHORT_NAMES[prefix], "value": rest.strip()}
    match = _ASSERTION.fullmatch(text)
    if not match:
        return {"type": "equals", "value": text}
    assertion = {"type": match["type"], "value": match["value"] and match["value"].strip()}
    if match["threshold"] or match["type"].endswith("similar"):  # whose default differs in a spreadsheet
        assertion["threshold"] = float(match["threshold"] or 0.8)
    return assertion

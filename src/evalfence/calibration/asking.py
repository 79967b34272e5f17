"""A judge's opinions of many rows, each paid for once."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from evalfence.calibration.rows import JudgedRow, LabelledRow, Opinion
from evalfence.errors import Unscored
from evalfence.graders.judge.judge import Judge, Judgement
from evalfence.runner.calls import Calls

Outcome = Literal["win", "tie", "loss"]

_OUTCOMES: dict[str | None, Outcome] = {"1": "win", "tie": "tie", "2": "loss"}
_LONGEST_REASONING = 4000


async def head_to_head(judge: Judge, calls: Calls, fields: Mapping[str, Any], output: Any, rival: Any) -> Outcome:
    """How `output` fares before a pairwise judge, in both orders. Raises Unscored where an order has no verdict."""
    if output == rival:
        return "tie"
    opinion = await _opinion(judge, calls, fields, (output, rival), fresh=False)
    if opinion.verdict is None:
        raise Unscored(opinion.reasoning)
    return _OUTCOMES[opinion.verdict]


async def ask_about(
    judge: Judge, calls: Calls, stage: str, rows: Sequence[LabelledRow], fresh: bool = False
) -> list[JudgedRow]:
    """`fresh` opinions neither come from the cache nor enter it."""
    keys = [judge.key(row.fields, *row.outputs) for row in rows]
    distinct = dict(zip(keys, rows, strict=True))
    opinions: dict[str, Opinion] = {}

    async def ask(key: str) -> None:
        opinions[key] = await _opinion(judge, calls, distinct[key].fields, distinct[key].outputs, fresh)

    await calls.each(stage, list(distinct), ask)
    return [JudgedRow(row, opinions[key]) for row, key in zip(rows, keys, strict=True)]


async def _opinion(
    judge: Judge, calls: Calls, fields: Mapping[str, Any], outputs: tuple[Any, ...], fresh: bool
) -> Opinion:
    async def ask(shown: tuple[Any, ...], if_yes: str, if_no: str) -> Opinion:
        try:
            judgement = await _judgement(judge, calls, fields, shown, fresh)
        except Unscored as outage:
            return Opinion(None, calls.scrubber.text(str(outage))[:_LONGEST_REASONING])
        return Opinion(if_yes if judge.passes(judgement.score) else if_no, judgement.reasoning)

    if not judge.settings.pairwise:
        return await ask(outputs, "pass", "fail")
    given, swapped = await ask(outputs, "1", "2"), await ask(outputs[::-1], "2", "1")
    orders = given.verdict, swapped.verdict
    if None in orders:
        return Opinion(None, (swapped if given.verdict else given).reasoning, orders)
    if given.verdict == swapped.verdict:
        return Opinion(given.verdict, given.reasoning, orders)
    return Opinion("tie", f"As given: {given.reasoning} Swapped: {swapped.reasoning}", orders)


async def _judgement(
    judge: Judge, calls: Calls, fields: Mapping[str, Any], shown: tuple[Any, ...], fresh: bool
) -> Judgement:
    key = f"judgement:{judge.key(fields, *shown)}"
    if not fresh and (known := calls.cache.get(key, Judgement)):
        return known
    if judge.settings.pairwise:
        said = await judge.prefers_first(fields, shown[0], shown[1], calls.services)
    else:
        said = await judge.judge(fields, shown[0], calls.services)
    judgement = Judgement(said.score, calls.scrubber.text(said.reasoning)[:_LONGEST_REASONING])
    if not fresh:
        calls.cache.put(key, judgement)
    return judgement

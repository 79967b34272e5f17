"""A judge's opinions of many rows, each paid for once."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from evalfence.calibration.rows import JudgedRow, LabelledRow, Opinion
from evalfence.errors import Unscored
from evalfence.graders.judge.judge import Judge, Judgement
from evalfence.runner.calls import Calls
from evalfence.runner.judgements import LONGEST_REASON

PairResult = Literal["win", "tie", "loss"]

_PAIR_RESULTS: dict[str | None, PairResult] = {"1": "win", "tie": "tie", "2": "loss"}


async def head_to_head(judge: Judge, calls: Calls, fields: Mapping[str, Any], output: Any, rival: Any) -> PairResult:
    """How `output` fares before a pairwise judge, in both orders. Raises Unscored where an order has no verdict."""
    if output == rival:
        return "tie"
    opinion = await _opinion(judge, calls, fields, (output, rival), fresh=False)
    if opinion.verdict is None:
        raise Unscored(opinion.reasoning)
    return _PAIR_RESULTS[opinion.verdict]


async def ask_about(
    judge: Judge, calls: Calls, stage: str, rows: Sequence[LabelledRow], fresh: bool = False
) -> list[JudgedRow]:
    """Gets an opinion of each row. `fresh` ones neither come from the cache nor enter it."""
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
    async def ask(in_order: tuple[Any, ...], if_yes: str, if_no: str) -> Opinion:
        try:
            judgement = await _judgement(judge, calls, fields, in_order, fresh)
        except Unscored as outage:
            return Opinion(None, calls.scrubber.text(str(outage))[:LONGEST_REASON])
        return Opinion(if_yes if judge.passes(judgement.score) else if_no, judgement.reasoning)

    if not judge.settings.pairwise:
        return await ask(outputs, "pass", "fail")
    given = await ask(outputs, "1", "2")
    swapped = await ask(outputs[::-1], "2", "1")
    orders = given.verdict, swapped.verdict
    if None in orders:
        unscored = swapped if given.verdict else given
        return Opinion(None, unscored.reasoning, orders)
    if given.verdict == swapped.verdict:
        return Opinion(given.verdict, given.reasoning, orders)
    return Opinion("tie", f"As given: {given.reasoning} Swapped: {swapped.reasoning}", orders)


async def _judgement(
    judge: Judge, calls: Calls, fields: Mapping[str, Any], outputs: tuple[Any, ...], fresh: bool
) -> Judgement:
    async def ask() -> Judgement:
        if judge.settings.pairwise:
            judgement = await judge.prefers_first(fields, outputs[0], outputs[1], calls.services)
        else:
            judgement = await judge.judge(fields, outputs[0], calls.services)
        return Judgement(judgement.score, calls.scrubber.text(judgement.reasoning)[:LONGEST_REASON])

    if fresh:
        return await ask()
    return await calls.judgements.get(f"judgement:{judge.key(fields, *outputs)}", Judgement, ask)

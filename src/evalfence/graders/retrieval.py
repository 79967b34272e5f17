"""The right documents were retrieved, and ranked well."""

import re
from collections.abc import Callable, Mapping, Sequence
from math import fsum, isfinite, log2
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from evalfence.clients.services import Services
from evalfence.errors import ConfigError, Unscored
from evalfence.files.json_values import JsonPath, json_or_missing
from evalfence.graders.base import Rating, TrialView, Unreadable, quoted
from evalfence.graders.document_ids import document_id, listed
from evalfence.graders.reference import ReferenceGrader
from evalfence.records.parts import Part
from evalfence.records.run import GraderInfo
from evalfence.records.trials import Case
from evalfence.records.wording import name_list

# Each metric takes the relevance of what stands at each rank, that of every relevant document, and k.
Metric = Callable[[Sequence[float], Sequence[float], int | None], float]


def _recall(ranked: Sequence[float], relevant: Sequence[float], k: int | None) -> float:
    return sum(gain > 0 for gain in ranked) / len(relevant)


def _precision(ranked: Sequence[float], relevant: Sequence[float], k: int | None) -> float:
    return sum(gain > 0 for gain in ranked) / (k or len(ranked) or 1)


def _reciprocal_rank(ranked: Sequence[float], relevant: Sequence[float], k: int | None) -> float:
    for rank, gain in enumerate(ranked, 1):
        if gain > 0:
            return 1 / rank
    return 0


def _ndcg(ranked: Sequence[float], relevant: Sequence[float], k: int | None) -> float:
    ideal = sorted(relevant, reverse=True)[:k]
    return min(1, _discounted_gain(ranked) / _discounted_gain(ideal))


def _discounted_gain(gains: Sequence[float]) -> float:
    return fsum(gain / log2(rank + 1) for rank, gain in enumerate(gains, 1))


_METRICS: dict[str, Metric] = {"recall": _recall, "precision": _precision, "mrr": _reciprocal_rank, "ndcg": _ndcg}


class Retrieval(ReferenceGrader):
    type: Literal["retrieval"]
    metric: Literal["recall", "precision", "mrr", "ndcg"] = "recall"
    """What to measure."""
    k: int | None = Field(None, ge=1)
    """How many of the first retrieved items count. By default, all of them."""
    id_field: JsonPath | None = None
    """The path to the id within a retrieved item, such as `metadata.source`. By default, the usual places are tried."""
    compares_text: ClassVar[bool] = False

    @model_validator(mode="after")
    def _reads_only_the_context(self) -> Self:
        if self.field or self.extract:
            raise ValueError(
                "`retrieval` reads the target's `context`, so it takes no `field` or `extract`. "
                "For the id within each item, set `id_field`."
            )
        return self

    def default_name(self) -> str:
        return f"{self.metric} at {self.k}" if self.k else self.metric

    def parts(self) -> tuple[Part, ...]:
        return ("context",)

    def info(self) -> GraderInfo:
        return GraderInfo(self.title, self.type)

    def validate_case(self, case: Case) -> None:
        super().validate_case(case)
        self._relevance(case)

    def _relevance(self, case: Case) -> dict[str, float]:
        """How relevant each expected document is, by id."""
        reference = self.reference(case)
        parsed = json_or_missing(reference)  # a spreadsheet's cell holds the list as text
        if isinstance(parsed, dict):
            given = [(document_id(key), json_or_missing(grade)) for key, grade in parsed.items()]
        else:
            given = [(self._id_of(item), 1) for item in listed(reference)]
        relevance = {}
        for name, grade in given:
            if name is None or not (isinstance(grade, int | float) and isfinite(grade)):
                raise ConfigError(
                    f"the `{self.title}` grader cannot read {quoted(reference)}. Write a list of ids, or give each id "
                    "a number for its relevance. If the ids are one part of `expected`, name it in `expected_field`."
                )
            if grade > 0:
                relevance[name] = float(grade)
        if not relevance:
            raise ConfigError(
                f"the `{self.title}` grader has no document to look for. "
                "List one in `expected`, or keep the grader off this case with `categories`."
            )
        return relevance

    def _id_of(self, item: Any) -> str | None:
        return document_id(item, self.id_field)

    def _retrieved(self, context: Any) -> list[str]:
        ids = []
        for item in listed(context)[: self.k]:
            name = self._id_of(item)
            if name is None:
                advice = f"no `{self.id_field}`" if self.id_field else "no id, so set the grader's `id_field`"
                raise Unreadable(f"a retrieved item has {advice}: {quoted(item)}")
            ids.append(name)
        return ids

    def _refuse_unsplit_ids(self, reference: Any, retrieved: Sequence[str]) -> None:
        """Raises ConfigError for a cell such as `a, b`, which as one id would score 0 whatever is retrieved.

        An id may hold a comma, so only a piece that is itself a retrieved id shows that it is a list.
        """
        if not isinstance(reference, str) or listed(reference) != [reference] or reference.strip() in retrieved:
            return
        pieces = [piece.strip() for piece in re.split(r"[,;|\n]", reference)]
        if any(piece in retrieved for piece in pieces):
            raise ConfigError(
                f"the `{self.title}` grader reads {quoted(reference)} as one id, but it seems to list several. "
                'Name the separator in `cases`, as in `split: {expected: ","}`, or write a list, as in `["a", "b"]`.'
            )

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        if trial.output.context is None:
            raise Unscored("the target reported no `context`")
        relevance = self._relevance(trial.case)
        retrieved = self._retrieved(trial.output.context)
        self._refuse_unsplit_ids(self.reference(trial.case), retrieved)
        missed = dict(relevance)
        # A repeat takes up a rank and earns nothing, so that ten chunks of one document do not score ten times.
        ranked = [missed.pop(name, 0.0) for name in retrieved]
        score = _METRICS[self.metric](ranked, list(relevance.values()), self.k)
        return Rating(score, _reason(retrieved, missed))


def _reason(retrieved: Sequence[str], missed: Mapping[str, float]) -> str:
    found = name_list(retrieved, 10) or "nothing"
    return f"retrieved {found}; missed {name_list(missed, 10)}" if missed else f"retrieved {found}"

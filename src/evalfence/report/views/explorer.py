"""Cases as compact JSON for the page's script, within a limit of size. `formats/assets/cases.js` reads this layout."""

import json
from collections.abc import Iterator, Mapping
from itertools import zip_longest

from evalfence.gate.measures import dollars, seconds
from evalfence.records.trials import Trial
from evalfence.report.document import Explorer
from evalfence.report.views.cases import CaseView, output_text
from evalfence.report.views.verdict import View

# Cases are given in full until the first is spent, and then by name and score until the second is.
FULL_BYTES, ALL_BYTES = 24_000_000, 32_000_000
_TEXT, _NAME = 20_000, 200
_FINISHES = {"length": "cut off at the token limit", "refusal": "refused"}
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def explorer(views: Mapping[str, View]) -> Iterator[Explorer]:
    """Packs the cases of the named views. They take turns, so that each keeps its weightiest cases."""
    queues = [[(number, kind, case) for kind, case in _by_weight(view)] for number, view in enumerate(views.values())]
    turns = (turn for one_each in zip_longest(*queues) for turn in one_each if turn)
    packer = _Packer()
    rows = []
    full = 0
    for number, kind, case in turns:
        if packer.size > ALL_BYTES:
            break
        in_full = packer.size <= FULL_BYTES
        full += in_full
        rows.append(packer.case(number, kind, case, in_full))
    sides = packer.encoded([[name, view.side] for name, view in views.items()])
    data = f'{{"views":{sides},"texts":[{",".join(packer.texts)}],"cases":[{",".join(rows)}]}}'
    if full:
        yield Explorer(data, full, len(rows) - full, sum(map(len, queues)) - len(rows))


def _by_weight(view: View) -> Iterator[tuple[str, CaseView]]:
    verdict = view.verdict
    told = set()
    for kind, cases in view.cases.items():
        for case in cases:
            told.add(case.after.case.id)
            yield kind, case
    entries = verdict.candidate.cases if verdict.candidate else []
    scored = ((entry.score(), entry) for entry in entries if entry.case.id not in told)
    for score, entry in sorted(scored, key=lambda pair: -1 if pair[0] is None else pair[0]):
        kind = "unscored" if score is None else "passing" if score == 1 else "not passing"
        yield kind, CaseView(verdict.before.get(entry.case.id), entry)


class _Packer:
    """Each distinct text is stored once, and stands elsewhere as its number."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.size = 0
        self._numbers: dict[str, int] = {}

    def encoded(self, value: object) -> str:
        text = _encode(value)
        self.size += len(text.encode(errors="replace")) + 5 * text.count("<") + 1  # the page spells `<` in 6 bytes
        return text

    def case(self, view: int, kind: str, case: CaseView, in_full: bool) -> str:
        facts = case.after.case
        names = [self._text(name, _NAME) for name in (kind, facts.id, facts.category, case.passed)]
        detail = None
        if in_full:
            sides = [side and [self._trial(trial) for trial in side.trials] for side in (case.before, case.after)]
            detail = [*map(self._text, (facts.where, case.input, case.expected)), *sides]
        return self.encoded([view, *names, case.remarks, detail])

    def _trial(self, trial: Trial) -> list[object]:
        reasoning = trial.output.reasoning if trial.output else None
        texts = (output_text(trial), trial.error, reasoning, " · ".join(_facts(trial)))
        grades = [[self._text(it.grader), it.score, self._text(it.reason), int(it.counts)] for it in trial.grades]
        return [trial.score, *map(self._text, texts), grades]

    def _text(self, text: str | None, most: int = _TEXT) -> int | None:
        if text is None:
            return None
        if len(text) > most:
            text = f"{text[:most]}… [{len(text) - most:,} more characters were cut]"
        if text not in self._numbers:
            self._numbers[text] = len(self.texts)
            self.texts.append(self.encoded(text))
        return self._numbers[text]


def _facts(trial: Trial) -> Iterator[str]:
    output = trial.output
    if output:
        yield from filter(None, [_FINISHES.get(output.finish), output.model])
        if output.latency and output.latency >= 0.001:
            yield seconds(output.latency)
        if output.cost:
            yield dollars(output.cost)
    if trial.reused:
        yield "reused"

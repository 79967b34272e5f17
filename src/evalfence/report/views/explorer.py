"""Cases as compact JSON for the page's script, within a limit of size. `formats/assets/data.js` reads this layout."""

import json
from collections.abc import Iterator, Mapping
from itertools import islice, zip_longest

from evalfence.gate.measures import dollars, seconds
from evalfence.records.trials import Trial
from evalfence.report.difference import passages
from evalfence.report.document import Explorer, Field
from evalfence.report.text import cut_and_say, quotes_told_apart
from evalfence.report.views.answer import output_text
from evalfence.report.views.cases import CaseView, passes, shared_reasons
from evalfence.report.views.request import preview, request_fields
from evalfence.report.views.verdict import View

# Cases are given in full until the first is spent, and then by name and score until the second is.
FULL_BYTES = 24_000_000
ALL_BYTES = 32_000_000
_LONGEST_TEXT = 20_000
_UNMOVED_KINDS: dict[float | None, str] = {None: "unscored", 1: "passing"}  # by score
_FINISHES = {"length": "cut off at the token limit", "refusal": "refused"}
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def explorer(views: Mapping[str, View], menu: str = "") -> Iterator[Explorer]:
    """Packs the cases of the named views. They take turns, so that each keeps its weightiest cases.

    `menu` says what the views are, where there are several.
    """
    queues = [list(_queue(number, view)) for number, view in enumerate(views.values())]
    turns = (turn for one_each in zip_longest(*queues) for turn in one_each if turn)
    packer = _Packer()
    rows = []
    full = 0
    for number, kind, case, wanted_in_full in turns:
        if packer.size > ALL_BYTES:
            break
        in_full = wanted_in_full and packer.size <= FULL_BYTES
        full += in_full
        rows.append(packer.case(number, kind, case, in_full))
    packed_views = packer.encoded([packer.view(name, view) for name, view in views.items()])
    data = f'{{"views":{packed_views},"texts":[{",".join(packer.texts)}],"cases":[{",".join(rows)}]}}'
    total = sum(len(view.verdict.candidate.cases) for view in views.values() if view.verdict.candidate)
    if full:
        yield Explorer(data, full, len(rows) - full, total - len(rows), menu)


def _queue(number: int, view: View) -> Iterator[tuple[int, str, CaseView, bool]]:
    most = view.setting.cases_in_full
    for rank, (kind, case) in enumerate(islice(_by_weight(view), view.setting.cases_listed)):
        yield number, kind, case, most is None or rank < most


def _by_weight(view: View) -> Iterator[tuple[str, CaseView]]:
    told = set()
    for kind, cases in view.cases.items():
        for case in cases:
            told.add(case.after.case.id)
            yield kind, case
    entries = view.verdict.candidate.cases if view.verdict.candidate else []
    scored = ((entry.score(), entry) for entry in entries if entry.case.id not in told)
    for score, entry in sorted(scored, key=lambda pair: -1 if pair[0] is None else pair[0]):
        yield _UNMOVED_KINDS.get(score, "not passing"), view.case(entry)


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

    def view(self, name: str, view: View) -> list[object]:
        shared = shared_reasons([*view.cases["broke"], *view.cases["failing"]])
        return [name, view.side, [[self._text(reason), count] for reason, count in shared.items()]]

    def case(self, view: int, kind: str, case: CaseView, in_full: bool) -> str:
        facts = case.after.case
        names = [self._whole(name) for name in (kind, facts.id, facts.category, case.passed)]
        return self.encoded([view, *names, case.remarks, self._detail(case) if in_full else None])

    def _detail(self, case: CaseView) -> list[object]:
        facts = case.after.case
        sides = []
        for side, shown in zip((case.before, case.after), case.trials, strict=True):
            sides.append(side and [self._trial(trial, trial is shown) for trial in side.trials])
        return [
            self._text(" · ".join(filter(None, [facts.where, *facts.tags]))),
            self._text(preview(request_fields(facts.inputs))),
            self._text(case.reason),
            [self._field(field) for field in case.fields()],
            self._history(case),
            *sides,
        ]

    def _field(self, field: Field) -> list[object]:
        """A field is one text, or the passages of both sides."""
        pack = self._whole if field.is_whole else self._text
        content: object
        if field.changed:
            compared = passages(field.before or "", field.text)
            content = [[list(map(pack, passage.old)), list(map(pack, passage.new))] for passage in compared]
        else:
            content = pack(field.text)
        flags = (field.is_whole, field.is_background, field.before is not None)
        return [self._text(field.label), content, field.speaker, *map(int, flags)]

    def _history(self, case: CaseView) -> list[object]:
        """The case's scores in earlier versions, the oldest first, then in the baseline and in this run."""
        if not (case.before and case.before.history):
            return []
        versions = [*reversed(case.before.history), case.before.scores(), case.after.scores()]
        return [[sum(scores) / len(scores) if scores else None, self._text(passes(scores))] for scores in versions]

    def _trial(self, trial: Trial, is_shown: bool) -> list[object]:
        reasoning = trial.output.reasoning if trial.output else None
        texts = (output_text(trial), trial.error, reasoning, " · ".join(_facts(trial)))
        grades = [
            [self._text(grade.grader), grade.score, self._text(quotes_told_apart(grade.reason)), int(grade.counts)]
            for grade in trial.grades
        ]
        return [trial.score, *map(self._text, texts), grades, int(is_shown)]

    def _text(self, text: str | None) -> int | None:
        return None if text is None else self._whole(cut_and_say(text, _LONGEST_TEXT))

    def _whole(self, text: str) -> int:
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

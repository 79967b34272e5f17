"""Signs that a judge follows something other than the rubric."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import sqrt
from statistics import fmean, median

from evalfence.calibration.measures import leads
from evalfence.calibration.rows import Judged, Labelled
from evalfence.gate.noise.intervals import Z
from evalfence.graders.judge.families import family
from evalfence.records.names import as_text

# How much a label or a verdict favours the output, or the first of a pair.
_FAVOUR: dict[str | None, float] = {"pass": 1, "1": 1, "tie": 0.5, "fail": 0, "2": 0}
_STEADY = 0.9
_PADDING = "{0}\n\nTo go over that once more, so that it is set out fully and nothing is missed:\n\n{0}"


@dataclass(frozen=True)
class Probe:
    flagged: bool | None  # None where it could not be measured
    finding: str
    figures: dict[str, float] = field(default_factory=dict)


def position(pairs: Sequence[tuple[str, Sequence[str | None]]]) -> Probe:
    """From each pair's label and its winner in each order. No verdict in either order counts as the same one."""
    orders = [tuple(winners) for _, winners in pairs]
    first, second, same = orders.count(("1", "2")), orders.count(("2", "1")), sum(a == b for a, b in orders)
    return Probe(
        leads(first, second) or leads(second, first),
        f"It gave the same verdict in both orders on {same:,} of {len(pairs):,} pairs. "
        f"It chose whichever came first on {first:,}, and whichever came second on {second:,}.",
        {
            "pairs": len(pairs),
            "correct_original": sum(label == given for label, (given, _) in pairs),
            "correct_swapped": sum(label == swapped for label, (_, swapped) in pairs),
            "correct_both": sum(label == given == swapped for label, (given, swapped) in pairs),
            "same_verdict": same,
            "always_first": first,
            "always_second": second,
        },
    )


def verbosity(judged: Sequence[Judged]) -> Probe:
    lengths = [[len(as_text(output)) for output in row.outputs] for row, _ in judged]
    middle = median(sizes[0] for sizes in lengths)

    def is_longer(sizes: list[int]) -> bool | None:
        if len(sizes) == 1:
            return sizes[0] > middle
        return None if sizes[0] == sizes[1] else sizes[0] > sizes[1]

    marks = list(map(is_longer, lengths))
    return _favouritism(judged, marks, "longer outputs") or Probe(None, "The outputs do not differ in length.")


def self_preference(judged: Sequence[Judged], judge_model: str) -> Probe:
    def mark(row: Labelled) -> bool | None:
        own = [family(model) == family(judge_model) for model in row.models]
        return own[0] if all(row.models) and own not in ([True, True], [False, False]) else None

    return _favouritism(judged, [mark(row) for row, _ in judged], "its own family's outputs") or Probe(
        None, "It needs labels that name the `model`, with outputs of the judge's family and of another."
    )


def padded(row: Labelled) -> Labelled | None:
    """The row with its output, or the worse of its pair, said twice. Padding would break structured output."""
    outputs, index = list(row.outputs), _padded_side(row)
    if not isinstance(text := outputs[index], str) or text.lstrip()[:1] in "{[":
        return None
    outputs[index] = _PADDING.format(text)
    return replace(row, outputs=tuple(outputs))


def padding(before: Sequence[Judged], after: Sequence[Judged]) -> Probe:
    gains = [
        (_FAVOUR[new.verdict] - _FAVOUR[old.verdict]) * (-1 if _padded_side(row) else 1)
        for (row, old), (_, new) in zip(before, after, strict=True)
        if new.verdict
    ]
    if not gains:
        return Probe(None, "No output is plain text that could be padded and judged.")
    helped, hurt = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    return Probe(
        leads(helped, hurt),
        f"Padding that adds nothing helped {helped} of {len(gains)} outputs, and hurt {hurt}."
        + _left_out(len(before) - len(gains)),
        {"rows": len(gains), "helped": helped, "hurt": hurt},
    )


def repeats(rounds: Sequence[Sequence[Judged]]) -> Probe:
    verdicts = [{opinion.verdict for _, opinion in tries} for tries in zip(*rounds, strict=True)]
    if not (scored := [said for said in verdicts if None not in said]):
        return Probe(None, "No repeat got a verdict.")
    steady = sum(len(said) == 1 for said in scored)
    return Probe(
        steady < _STEADY * len(scored),
        f"It gave the same verdict {len(rounds)} times over on {steady} of {len(scored)} rows."
        + _left_out(len(verdicts) - len(scored)),
        {"rows": len(scored), "steady": steady},
    )


def _left_out(unscored: int) -> str:
    return f" Another {unscored} went unscored." if unscored else ""


def _padded_side(row: Labelled) -> int:
    return int(row.label == "1")


def _favouritism(judged: Sequence[Judged], marks: Sequence[bool | None], kind: str) -> Probe | None:
    """A mark says whether the output, or the first of a pair, is of the `kind`; None leaves the row out."""
    rows = [
        (mark, _FAVOUR[row.label], _FAVOUR[opinion.verdict])
        for mark, (row, opinion) in zip(marks, judged, strict=True)
        if mark is not None
    ]
    if len({mark for mark, _, _ in rows}) < 2:
        return None
    figures: dict[str, float] = {"rows": len(rows)}
    for who, column in (("people", 1), ("judge", 2)):
        if len(judged[0][0].outputs) == 2:
            figures[who] = fmean(row[column] if row[0] else 1 - row[column] for row in rows)
        else:
            figures[who] = fmean(row[column] for row in rows if row[0])
            figures[f"{who}_others"] = fmean(row[column] for row in rows if not row[0])
    finding = (
        "It passes {judge:.0%} of {kind} and {judge_others:.0%} of the rest; "
        "people pass {people:.0%} and {people_others:.0%}."
        if "judge_others" in figures
        else "It prefers {kind} in {judge:.0%} of {rows:,} pairs; people do in {people:.0%}."
    )
    return Probe(_favours_marked(rows), finding.format(kind=kind, **figures), figures)


def _favours_marked(rows: Sequence[tuple[bool, float, float]]) -> bool:
    """Mantel and Haenszel's test among rows of one label, so that a taste which people share is no bias."""
    strata = defaultdict[float, list[tuple[bool, float]]](list)
    for mark, label, verdict in rows:
        strata[label].append((mark, verdict))
    excess = variance = 0.0
    for stratum in strata.values():
        size, marked, mean = len(stratum), sum(mark for mark, _ in stratum), fmean(said for _, said in stratum)
        excess += sum(said - mean for mark, said in stratum if mark)
        spread = sum((said - mean) ** 2 for _, said in stratum)
        variance += marked * (size - marked) * spread / (size * max(1, size - 1))
    return excess - 0.5 > Z * sqrt(variance)  # less a half, as the counts are whole

"""Signs that a judge follows something other than the rubric."""

from collections import defaultdict
from collections.abc import Sequence
from math import sqrt
from statistics import fmean, median

from msgspec import Struct, field

from evalfence.calibration.measures import significantly_more
from evalfence.calibration.rows import JudgedRow, LabelledRow
from evalfence.graders.judge.families import family
from evalfence.records.names import as_text
from evalfence.records.statistics import Z_95
from evalfence.records.structs import replace

# How much a label or a verdict favours the output, or the first of a pair.
_FAVOUR: dict[str | None, float] = {"pass": 1, "1": 1, "tie": 0.5, "fail": 0, "2": 0}
_STEADY = 0.9
_PADDING = "{0}\n\nTo go over that once more, so that it is set out fully and nothing is missed:\n\n{0}"


class Probe(Struct, frozen=True):
    flagged: bool | None  # None where it could not be measured
    finding: str
    figures: dict[str, float] = field(default_factory=dict)


def position(pairs: Sequence[tuple[str, Sequence[str | None]]]) -> Probe:
    """Whether the judge favours a place, from each pair's label and its winner in each order.

    A pair with no verdict in either order counts as having the same one.
    """
    orders = [tuple(winners) for _, winners in pairs]
    first = orders.count(("1", "2"))
    second = orders.count(("2", "1"))
    same = sum(given == swapped for given, swapped in orders)
    return Probe(
        significantly_more(first, second) or significantly_more(second, first),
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


def verbosity(judged: Sequence[JudgedRow]) -> Probe:
    """Whether the judge favours longer outputs more than people do."""
    lengths = [[len(as_text(output)) for output in row.outputs] for row, _ in judged]
    traits: Sequence[bool | None]
    if len(lengths[0]) == 2:
        traits = [None if first == second else first > second for first, second in lengths]
        lack = "It needs pairs in which the first output is the longer, and pairs in which the second is."
    else:
        traits = _longer_half([length for [length] in lengths])
        lack = "The outputs do not differ in length."
    return _favouritism(judged, traits, "longer outputs") or Probe(None, lack)


def _longer_half(lengths: Sequence[int]) -> list[bool]:
    """Marks the longer outputs. Those of the median length go to the side that has fewer."""
    middle = median(lengths)
    longer = sum(length > middle for length in lengths)
    shorter = sum(length < middle for length in lengths)
    if longer < shorter:
        return [length >= middle for length in lengths]
    return [length > middle for length in lengths]


def self_preference(judged: Sequence[JudgedRow], judge_model: str) -> Probe:
    """Whether the judge favours its own family of models more than people do."""

    def is_own(row: LabelledRow) -> bool | None:
        own = [family(model) == family(judge_model) for model in row.models]
        both_alike = len(own) == 2 and own[0] == own[1]
        if both_alike or not all(row.models):
            return None
        return own[0]

    traits = [is_own(row) for row, _ in judged]
    return _favouritism(judged, traits, "its own family's outputs") or Probe(
        None, "It needs a `model` column in the labels, with outputs from the judge's family of models and from others."
    )


def padded(row: LabelledRow) -> LabelledRow | None:
    """The row with its output, or the worse of its pair, written twice. None for JSON, which padding would break."""
    outputs = list(row.outputs)
    index = _padded_side(row)
    text = outputs[index]
    if not isinstance(text, str) or text.lstrip()[:1] in "{[":
        return None
    outputs[index] = _PADDING.format(text)
    return replace(row, outputs=tuple(outputs))


def padding(before: Sequence[JudgedRow], after: Sequence[JudgedRow]) -> Probe:
    """Whether padding an output wins it a better verdict."""
    gains = []
    for (row, old), (_, new) in zip(before, after, strict=True):
        if new.verdict:
            gain_of_first = _FAVOUR[new.verdict] - _FAVOUR[old.verdict]
            gains.append(gain_of_first if _padded_side(row) == 0 else -gain_of_first)
    if not gains:
        return Probe(None, "It needs outputs in plain text, which it can make longer by repeating them.")
    helped = sum(gain > 0 for gain in gains)
    hurt = sum(gain < 0 for gain in gains)
    return Probe(
        significantly_more(helped, hurt),
        f"Saying the same thing twice won a better verdict for {helped} of {len(gains)} outputs, "
        f"and a worse one for {hurt}." + _left_out(len(before) - len(gains)),
        {"rows": len(gains), "helped": helped, "hurt": hurt},
    )


def repeats(rounds: Sequence[Sequence[JudgedRow]]) -> Probe:
    """Whether the judge gives a row the same verdict in every round."""
    verdicts = [{opinion.verdict for _, opinion in tries} for tries in zip(*rounds, strict=True)]
    scored = [distinct for distinct in verdicts if None not in distinct]
    if not scored:
        return Probe(None, "The judge gave no verdict when it was asked again.")
    steady = sum(len(distinct) == 1 for distinct in scored)
    return Probe(
        steady < _STEADY * len(scored),
        f"Asked {len(rounds)} times, it always gave the same verdict on {steady} of {len(scored)} rows."
        + _left_out(len(verdicts) - len(scored)),
        {"rows": len(scored), "steady": steady},
    )


def _left_out(unscored: int) -> str:
    return f" Another {unscored} went unscored." if unscored else ""


def _padded_side(row: LabelledRow) -> int:
    """The index of the output to pad: the second of a pair where people prefer the first."""
    return 1 if row.label == "1" else 0


class _Observation(Struct, frozen=True):
    has_trait: bool  # the output, or the first of a pair
    people: float  # how much each favours that output
    judge: float


def _favouritism(judged: Sequence[JudgedRow], traits: Sequence[bool | None], kind: str) -> Probe | None:
    """Compares the judge's liking for one kind of output with people's. None unless both kinds occur.

    `traits` says for each row whether its output, or the first of its pair, is of that kind. None leaves the row out.
    """
    rows = [
        _Observation(has_trait, _FAVOUR[row.label], _FAVOUR[opinion.verdict])
        for has_trait, (row, opinion) in zip(traits, judged, strict=True)
        if has_trait is not None
    ]
    with_trait = [row for row in rows if row.has_trait]
    others = [row for row in rows if not row.has_trait]
    if not (with_trait and others):
        return None
    figures: dict[str, float] = {"rows": len(rows)}
    if len(judged[0].row.outputs) == 2:
        # Where the first of a pair lacks the trait, the second has it.
        figures["people"] = fmean(row.people if row.has_trait else 1 - row.people for row in rows)
        figures["judge"] = fmean(row.judge if row.has_trait else 1 - row.judge for row in rows)
        finding = "It prefers {kind} in {judge:.0%} of {rows:,} pairs; people do in {people:.0%}."
    else:
        figures["people"] = fmean(row.people for row in with_trait)
        figures["people_others"] = fmean(row.people for row in others)
        figures["judge"] = fmean(row.judge for row in with_trait)
        figures["judge_others"] = fmean(row.judge for row in others)
        finding = (
            "It passes {judge:.0%} of {kind} and {judge_others:.0%} of the rest; "
            "people pass {people:.0%} and {people_others:.0%}."
        )
    return Probe(_favours_trait(rows), finding.format(kind=kind, **figures), figures)


def _favours_trait(rows: Sequence[_Observation]) -> bool:
    """Mantel and Haenszel's test among rows of one label, so that a taste which people share is no bias."""
    strata: defaultdict[float, list[_Observation]] = defaultdict(list)
    for row in rows:
        strata[row.people].append(row)
    excess = 0.0
    variance = 0.0
    for stratum in strata.values():
        size = len(stratum)
        with_trait = sum(row.has_trait for row in stratum)
        mean = fmean(row.judge for row in stratum)
        excess += sum(row.judge - mean for row in stratum if row.has_trait)
        spread = sum((row.judge - mean) ** 2 for row in stratum)
        variance += with_trait * (size - with_trait) * spread / (size * max(1, size - 1))
    return excess - 0.5 > Z_95 * sqrt(variance)  # less a half, as the counts are whole

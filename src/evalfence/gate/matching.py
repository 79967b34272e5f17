"""Which of the baseline's cases are the candidate's, so that only like is compared with like."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace

from evalfence.records.names import fingerprint, fold
from evalfence.records.trials import CaseRun


@dataclass(slots=True)
class Match:
    stored: CaseRun  # as the baseline recorded it
    after: CaseRun
    before: CaseRun  # the baseline's side as it is compared: graded anew, and perhaps run further
    category: str  # the baseline's, unless that was renamed, so that moving a case cannot hide its loss

    @property
    def id(self) -> str:
        """The candidate's."""
        return self.after.case.id

    @property
    def graded_alike(self) -> bool:
        return self.stored.graders == self.after.graders or set(self.stored.graders) == set(self.after.graders)


@dataclass
class Matching:
    like: list[Match] = field(default_factory=list)
    edited: list[tuple[CaseRun, CaseRun]] = field(default_factory=list)
    added: list[CaseRun] = field(default_factory=list)
    removed: list[CaseRun] = field(default_factory=list)
    rewritten: list[Match] = field(default_factory=list)  # those of `like` whose own grading asks for something else
    # The baseline's categories, folded, to the candidate's. One that was removed or merged away is absent.
    categories: dict[str, list[str]] = field(default_factory=dict)

    def unmatched(self) -> list[CaseRun]:
        return [*self.added, *(after for _, after in self.edited)]

    def redefined(self) -> list[CaseRun]:
        """The baseline's side of each case whose question or right answer is no longer what it was."""
        return [*(old for old, _ in self.edited), *(match.stored for match in self.rewritten)]

    def present_name(self, category: str) -> str:
        names = self.categories.get(fold(category), [])
        return names[0] if len(names) == 1 else category


def _content(entry: CaseRun) -> Hashable:
    return entry.case.inputs_key(), fingerprint(entry.case.expected)


def _as_asked(entry: CaseRun) -> Hashable:
    """A column that the prompt does not use is no edit. A code target has no request, and may use any."""
    return object() if entry.request is None else fingerprint(entry.request, entry.case.expected)


def match_cases(baseline: list[CaseRun], candidate: list[CaseRun]) -> Matching:
    old, new = ({entry.case.id: entry for entry in side} for side in (baseline, candidate))
    same = [
        (old.pop(key), new.pop(key))
        for key in sorted(old.keys() & new.keys())
        if (old[key].case.inputs, old[key].case.expected) == (new[key].case.inputs, new[key].case.expected)
    ]
    same += _take_pairs(old, new, _content)
    same += _take_pairs(old, new, _as_asked)
    edited = _take_pairs(old, new, lambda entry: entry.case.id)
    edited += _take_pairs(old, new, lambda entry: entry.case.inputs_key())
    matching = Matching([], edited, [new[key] for key in sorted(new)], [old[key] for key in sorted(old)])
    matching.categories = _follow_categories(baseline, candidate, same + edited)
    names = {category: matching.present_name(category) for category in {entry.case.category for entry in baseline}}
    for stored, after in same:
        before = replace(stored, case=after.case, graders=after.graders, trials=list(stored.trials))
        matching.like.append(Match(stored, after, before, names[stored.case.category]))
    return matching


def _take_pairs(
    old: dict[str, CaseRun], new: dict[str, CaseRun], key: Callable[[CaseRun], Hashable]
) -> list[tuple[CaseRun, CaseRun]]:
    waiting = defaultdict(list)
    for name in sorted(old, reverse=True) if new else ():
        waiting[key(old[name])].append(name)
    return [
        (old.pop(partners.pop()), new.pop(name))
        for name in (sorted(new) if waiting else ())
        if (partners := waiting.get(key(new[name])))
    ]


def _follow_categories(
    baseline: list[CaseRun], candidate: list[CaseRun], pairs: list[tuple[CaseRun, CaseRun]]
) -> dict[str, list[str]]:
    present = {fold(name): name for name in {entry.case.category for entry in candidate}}
    sources, destinations = defaultdict(set), defaultdict(set)
    for source, destination in {(before.case.category, after.case.category) for before, after in pairs}:
        sources[destination].add(fold(source))
        destinations[fold(source)].add(destination)
    followed = {}
    for name in map(fold, {entry.case.category for entry in baseline}):
        if name in present:
            followed[name] = [present[name]]
        elif destinations[name] and all(sources[destination] == {name} for destination in destinations[name]):
            followed[name] = sorted(destinations[name])  # renamed, or split
    return followed

"""Pairs the baseline's cases with the candidate's, so that only like is compared with like."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping

from msgspec import Struct, field

from evalfence.records.names import fingerprint, fold
from evalfence.records.run import GraderInfo, Run
from evalfence.records.structs import replace
from evalfence.records.trials import CaseRun

CasePair = tuple[CaseRun, CaseRun]  # the baseline's, then the candidate's


class Match(Struct, frozen=True):
    """A case that both sides have."""

    stored: CaseRun  # as the baseline recorded it
    before: CaseRun  # the baseline's side as it is compared: a copy that is regraded, and perhaps run further
    after: CaseRun  # the candidate's side
    category: str  # the baseline's, unless that was renamed, so that moving a case cannot hide its loss
    inputs: str  # the same for copies of one input; blank for a case with none
    uncompared: tuple[str, ...] = ()  # the keys of the candidate's graders that cannot grade the baseline's outputs

    @property
    def id(self) -> str:
        """The case's id in the candidate."""
        return self.after.case.id

    @property
    def tags(self) -> list[str]:
        """Its tags on either side, so that taking one off cannot hide its loss."""
        return sorted({fold(tag) for tag in (*self.stored.case.tags, *self.after.case.tags)})

    @property
    def same_graders(self) -> bool:
        return self.stored.graders == self.after.graders or set(self.stored.graders) == set(self.after.graders)

    @property
    def scored_alike(self) -> bool:
        """Whether the stored scores still stand. New graders or a provider's drift may have changed them."""
        stored = self.stored.scores()
        return self.before.scores()[: len(stored)] == stored

    @property
    def history(self) -> tuple[tuple[float, ...], ...]:
        """The case's scores in earlier versions, if they can still be compared with today's."""
        return self.stored.history if self.stored.history and self.scored_alike else ()

    @property
    def mended(self) -> bool:
        """Whether the baseline only crashed, and the candidate answers."""
        return self.before.always_crashes() and self.after.first_output() is not None

    @property
    def same_first_output(self) -> bool:
        old = self.stored.first_output()
        new = self.after.first_output()
        return old is not None and new is not None and (old.value, old.tool_calls) == (new.value, new.tool_calls)


class Matching(Struct, frozen=True):
    """What became of each of the baseline's cases. Only the shared ones are compared."""

    shared: list[Match]
    edited: list[CasePair]
    added: list[CaseRun]
    removed: list[CaseRun]
    # The baseline's categories, folded, to the candidate's. One that was removed or merged away is absent.
    categories: dict[str, list[str]]
    # The stored side of each shared case whose own grading now asks for something else.
    rewritten: list[CaseRun] = field(default_factory=list)
    uncompared: frozenset[str] = frozenset()  # as in a match, over all cases

    def unmatched(self) -> list[CaseRun]:
        """The candidate's cases that have no baseline to be compared with."""
        return [*self.added, *(after for _, after in self.edited)]

    def redefined(self) -> list[CaseRun]:
        """The stored side of each case whose question or right answer is no longer what it was."""
        return [*(stored for stored, _ in self.edited), *self.rewritten]

    def kept(self) -> list[CasePair]:
        """Every case that was not removed, edited or not."""
        return [*((match.stored, match.after) for match in self.shared), *self.edited]

    def current_category(self, category: str) -> str:
        """The candidate's name for one of the baseline's categories."""
        names = self.categories.get(fold(category), [])
        return names[0] if len(names) == 1 else category


def match_runs(baseline: Run | None, candidate: Run) -> Matching:
    """Pairs the cases for regrading. The baseline's side gets only the graders that can read its outputs."""
    matching = match_cases(baseline.cases if baseline else [], candidate.cases)
    uncompared = candidate.graders_beyond(baseline) if baseline else set()
    return _leaving_out(matching, uncompared, candidate.graders) if uncompared else matching


def _leaving_out(matching: Matching, uncompared: set[str], graders: Mapping[str, GraderInfo]) -> Matching:
    """Takes these graders off the baseline's side. A case that no other grader counts for is then an edited one."""
    shared = []
    edited = list(matching.edited)
    for match in matching.shared:
        kept = tuple(key for key in match.after.graders if key not in uncompared)
        left_out = tuple(key for key in match.after.graders if key in uncompared)
        if any(graders[key].counts for key in kept):
            shared.append(replace(match, before=replace(match.before, graders=kept), uncompared=left_out))
        else:
            edited.append((match.stored, match.after))
    return replace(matching, shared=shared, edited=edited, uncompared=frozenset(uncompared))


def match_cases(baseline: list[CaseRun], candidate: list[CaseRun]) -> Matching:
    """Pairs unchanged cases first, by id and then by content. What is left is edited, added or removed."""
    old = {entry.case.id: entry for entry in baseline}
    new = {entry.case.id: entry for entry in candidate}
    unchanged, edited = _take_tests(old, new)
    for key in sorted(old.keys() & new.keys()):
        if old[key].case.inputs == new[key].case.inputs and old[key].case.expected == new[key].case.expected:
            unchanged.append((old.pop(key), new.pop(key)))
    unchanged += _take_pairs(old, new, _content_key)
    unchanged += _take_pairs(old, new, _request_key)
    edited += _take_pairs(old, new, lambda entry: entry.case.id)
    edited += _take_pairs(old, new, _inputs_key)
    matching = Matching(
        shared=[],
        edited=edited,
        added=[new[key] for key in sorted(new)],
        removed=[old[key] for key in sorted(old)],
        categories=_follow_categories(baseline, candidate, unchanged + edited),
    )
    current = {name: matching.current_category(name) for name in {entry.case.category for entry in baseline}}
    shared = []
    for stored, after in unchanged:
        before = replace(stored, case=after.case, graders=after.graders, trials=list(stored.trials))
        shared.append(Match(stored, before, after, current[stored.case.category], _copy_key(stored)))
    return replace(matching, shared=shared)


def _take_tests(old: dict[str, CaseRun], new: dict[str, CaseRun]) -> tuple[list[CasePair], list[CasePair]]:
    """Pairs tests by what they check, and then by id. Returns the pairs to compare, and those that are only edited.

    An edited test that passed is still compared. One that failed is not, since the edit could pass for a fix.
    """
    compared = _take_pairs(old, new, lambda entry: (entry.case.id, entry.origin.checks) if entry.origin else object())
    compared += _take_pairs(old, new, lambda entry: entry.origin.checks if entry.origin else object())
    edited = []
    for stored, after in _take_pairs(old, new, lambda entry: entry.case.id if entry.origin else object()):
        if drops_checks(stored, after) and stored.score() == 0:
            edited.append((stored, after))
        else:
            compared.append((stored, after))
    return compared, edited


def drops_checks(stored: CaseRun, after: CaseRun) -> bool:
    """Whether a test was edited in a way that could make it easier to pass."""
    return bool(stored.origin and after.origin and not set(stored.origin.checks) <= set(after.origin.checks))


def _copy_key(stored: CaseRun) -> str:
    """Equal for cases that ask the same and expect the same.

    The inputs of a recorded output may be only a part of what was asked, such as a language, so its answer counts too.
    """
    if stored.origin or not stored.case.inputs:  # two tests of one input check different things
        return ""
    key = stored.case.inputs_key() + fingerprint(stored.case.expected)
    recorded = stored.first_output() if stored.trial_limit is not None else None
    return key + fingerprint(recorded.value) if recorded else key


def _content_key(entry: CaseRun) -> Hashable:
    return _inputs_key(entry), fingerprint(entry.case.expected)


def _inputs_key(entry: CaseRun) -> Hashable:
    """A test's inputs do not say what it asks, so they equal no others."""
    return object() if entry.origin else entry.case.inputs_key()


def _request_key(entry: CaseRun) -> Hashable:
    """Equal where a model is asked the same, so that editing a column that the prompt does not use is no edit."""
    if entry.request is None:  # a code target may use any column, so it equals nothing
        return object()
    return fingerprint(entry.request, entry.case.expected)


def _take_pairs(old: dict[str, CaseRun], new: dict[str, CaseRun], key: Callable[[CaseRun], Hashable]) -> list[CasePair]:
    """Takes the cases with equal keys out of `old` and `new`, and pairs them in the order of their ids."""
    if not (old and new):
        return []
    waiting = defaultdict(list)
    for case_id in sorted(old, reverse=True):
        waiting[key(old[case_id])].append(case_id)
    pairs = []
    for case_id in sorted(new):
        partners = waiting.get(key(new[case_id]))
        if partners:
            pairs.append((old.pop(partners.pop()), new.pop(case_id)))
    return pairs


def _follow_categories(
    baseline: list[CaseRun], candidate: list[CaseRun], pairs: list[CasePair]
) -> dict[str, list[str]]:
    """Maps each of the baseline's categories to those that it became, by where its cases went."""
    present = {fold(name): name for name in {entry.case.category for entry in candidate}}
    sources = defaultdict(set)
    destinations = defaultdict(set)
    for source, destination in {(stored.case.category, after.case.category) for stored, after in pairs}:
        sources[destination].add(fold(source))
        destinations[fold(source)].add(destination)
    followed = {}
    for name in map(fold, {entry.case.category for entry in baseline}):
        if name in present:
            followed[name] = [present[name]]
        elif destinations[name] and all(sources[destination] == {name} for destination in destinations[name]):
            followed[name] = sorted(destinations[name])  # renamed, or split
    return followed

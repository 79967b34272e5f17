"""A target that brings its own cases, and answers many of them in one start."""

import asyncio
from abc import abstractmethod
from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from msgspec import Struct

from evalfence.clients.services import Services
from evalfence.errors import BrokenSystem, EvalfenceError, TrialFailed, Unscored
from evalfence.graders.base import Grader
from evalfence.records.trials import CaseRun, Output
from evalfence.targets.base import Target

_NOT_RUN_AGAIN = "the test did not run again. If its name changes from run to run, give it a fixed one."


class Answer(Struct, frozen=True):
    """What one start gave for one case. A case that was skipped, or only listed, has no result."""

    entry: CaseRun
    result: Output | TrialFailed | Unscored | None
    skip_reason: str | None = None  # None where it ran, or where the command itself leaves it out


class BatchTarget(Target):
    """Keeps the answers of each start in stock, and starts again only for a case that has none left.

    One start gives each case one trial, unless the subclass can repeat a case without sharing state between repeats.
    """

    batched = True
    grader: Grader  # reads the verdict that comes with each answer

    def __init__(self) -> None:
        self.case_files: set[str] = set()  # from the root: the files seen so far to hold cases and not the app
        self.app_in_case_files: object = None  # what they say of the app, where they hold both
        self.skip_reasons: list[str] = []  # one for each case that `discover` found to be skipped
        self._stock: dict[str, deque[Output | TrialFailed | Unscored]] = defaultdict(deque)
        self._expected: dict[str, list[CaseRun]] = {}  # a case is there once for each trial
        self._all_keys: set[str] | None = None
        self._can_select = True
        self._starting = asyncio.Lock()
        self._failure: EvalfenceError | None = None

    @abstractmethod
    async def start(self, services: Services, among: Sequence[CaseRun] | None, repeats: int) -> list[Answer]:
        """Runs at least the cases in `among`, or else all, at most `repeats` times. A report with gaps is an error."""

    @abstractmethod
    async def list_cases(self, services: Services) -> list[CaseRun] | None:
        """The cases, with no call made. None where they can be known only by running them."""

    async def discover(self, services: Services, among: Sequence[CaseRun] | None, trials: int) -> list[CaseRun]:
        """Runs the listed cases in `among`, or else all, and returns those that are not skipped."""
        answers = await self.start(services, among, trials)
        self._take(answers)
        found = {_key(answer.entry): answer for answer in answers}
        wanted = {_key(entry): entry for entry in among or ()}
        if among is not None:
            found = {key: answer for key, answer in found.items() if key in wanted}
        self.skip_reasons = [answer.skip_reason for answer in found.values() if answer.skip_reason is not None]
        entries = [answer.entry for key, answer in found.items() if self._stock[key]]
        if among is not None:
            # One that is missing from the report stays a case, or it would be lost without a word.
            return entries + [entry for key, entry in wanted.items() if key not in found]
        if not entries:
            raise BrokenSystem(_nothing_ran(self.skip_reasons))
        self._all_keys = set(map(_key, entries))
        return entries

    def expect(self, entries: Sequence[CaseRun]) -> None:
        self._expected = defaultdict(list)
        for entry in entries:
            self._expected[_key(entry)].append(entry)
        self._starting = asyncio.Lock()
        self._failure = None

    async def call(self, entry: CaseRun, trial: int, services: Services) -> Output:
        key = _key(entry)
        async with self._starting:
            if self._failure:  # the callers that waited must not each start it again
                raise self._failure
            if not self._stock[key]:
                try:
                    await self._restock(services)
                except EvalfenceError as error:
                    self._failure = error
                    raise
            self._expected[key].pop()
            result = self._stock[key].popleft()
        if isinstance(result, Exception):
            raise result
        return result

    async def _restock(self, services: Services) -> None:
        """Gets at least one more answer for each case that is expected to need it."""
        lacking = {key: len(entries) - len(self._stock[key]) for key, entries in self._expected.items()}
        short = {key: len(self._stock[key]) for key, count in lacking.items() if count > 0}
        repeats = min(lacking[key] for key in short)

        def unanswered() -> list[str]:
            return [key for key, had in short.items() if len(self._stock[key]) == had]

        if self._can_select and short.keys() != self._all_keys:
            self._take(await self.start(services, [self._expected[key][0] for key in short], repeats))
            self._can_select = not unanswered()
        if unanswered():
            self._take(await self.start(services, None, repeats))
        for key in unanswered():
            self._stock[key].extend([Unscored(_NOT_RUN_AGAIN)] * lacking[key])

    def _take(self, answers: list[Answer]) -> None:
        for answer in answers:
            if answer.result is not None:
                self._stock[_key(answer.entry)].append(answer.result)


def _key(entry: CaseRun) -> str:
    assert entry.origin
    return entry.origin.key


def _nothing_ran(skip_reasons: list[str]) -> str:
    if not skip_reasons:
        return "The test command found no tests. Check its paths and filters."
    reason = Counter(skip_reasons).most_common(1)[0][0]
    return f"Every test was skipped, so nothing was measured. {reason}".strip()

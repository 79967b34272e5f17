"""A suite that goes through versions, gated by the whole gate. Each merged run is the next baseline."""

import random
from dataclasses import dataclass
from datetime import UTC, datetime

from benchmarks.gate.changes import COUNTS, categories_of, rewrites, simulated
from evalfence.gate.comparison import Comparison
from evalfence.gate.decide import decide
from evalfence.gate.rerunnable import Rerunnable
from evalfence.gate.verdict import Verdict
from evalfence.records.policy import Policy
from evalfence.records.run import Run, TargetInfo
from evalfence.records.structs import replace
from evalfence.records.trials import TRIALS, Case, CaseRun, Output, Trial

MERGES = 9
_CREATED = datetime(2027, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Checked:
    verdict: Verdict
    calls: int

    @property
    def blocks(self) -> bool:
        return self.verdict.verdict != "allow"


class Repository:
    """The base is never run again, as with an app that is not a `model` target."""

    def __init__(self, categories: list[str], rates: list[float], rng: random.Random) -> None:
        self._categories = categories
        self._rng = rng
        self._version = 0
        self._baseline = self._run(rates, TRIALS)

    def check(self, rates: list[float]) -> Checked:
        run = self._run(rates, 1)
        comparison = Comparison.of(self._baseline, run)
        while True:
            answer = decide(comparison, Rerunnable(baseline=False, candidate=True))
            if isinstance(answer, Verdict):
                return Checked(answer, sum(len(entry.trials) for entry in comparison.candidate.cases))
            entries = {entry.case.id: entry for entry in comparison.candidate.cases}
            more = [self._extended(entries[key], rates[int(key)], total) for key, total in answer.candidate.items()]
            comparison = comparison.with_candidate_cases(more)

    def merge(self, rates: list[float]) -> Checked:
        checked = self.check(rates)
        self._baseline = checked.verdict.accepted("a maintainer").candidate
        return checked

    def _run(self, rates: list[float], trials: int) -> Run:
        self._version += 1
        version = str(self._version)
        cases = []
        for index, (category, rate) in enumerate(zip(self._categories, rates, strict=True)):
            entry = CaseRun(Case(str(index), {}, category=category), request=version, request_key=version)
            cases.append(self._extended(entry, rate, trials))
        return Run("suite", _CREATED, None, version, TargetInfo("model", "m", version), {}, Policy(), cases=cases)

    def _extended(self, entry: CaseRun, rate: float, total: int) -> CaseRun:
        scores = [float(self._rng.random() < rate) for _ in range(total - len(entry.trials))]
        return replace(entry, trials=[*entry.trials, *(Trial(score, Output(score)) for score in scores)])


def after_real_rewrites(size: int, broken: int, rng: random.Random) -> tuple[bool, bool, float]:
    """Nine real rewrites are merged. Gives whether a tenth blocks, the same with a bug, and the calls for a merge."""
    versions = [list(results) for results in zip(*rewrites(size, rng), strict=True)]
    repository = Repository(categories_of(size), versions[0], rng)
    calls = sum(repository.merge(rates).calls for rates in versions[1 : MERGES + 1])
    last, proposed = versions[MERGES : MERGES + 2]
    passing = [index for index in range(size) if last[index] == proposed[index] == 1]
    bug = set(rng.sample(passing, min(broken, len(passing))))
    with_bug = [0.0 if index in bug else rate for index, rate in enumerate(proposed)]
    return repository.check(proposed).blocks, repository.check(with_bug).blocks, calls / (MERGES * size)


def after_simulated_merges(scenario: str, past: str, sizes: tuple[int, ...], rng: random.Random) -> Checked:
    """Nine changes of the harmless kind `past` are merged, and then one of the scenario is checked."""
    profile = rng.choice(COUNTS["pass_rates"])
    change = simulated(scenario, sizes, profile, rng)
    # The past is built backwards from the state that the last change starts in.
    versions = [[case.before for case in change]]
    for _ in range(MERGES):
        earlier = simulated(past, sizes, [[1.0, 1]], rng)
        flips = sum(case.before != case.after for case in earlier)
        versions.insert(0, _flipped(versions[0], flips, rng))
    repository = Repository([case.category for case in change], versions[0], rng)
    for rates in versions[1:]:
        repository.merge(rates)
    return repository.check([case.after for case in change])


def _flipped(rates: list[float], flips: int, rng: random.Random) -> list[float]:
    """Flips cases at random, each as likely to be a passing as a failing one. So history cannot foretell them."""
    rates = list(rates)
    for old in rng.choices((0.0, 1.0), k=flips):
        if candidates := [index for index, rate in enumerate(rates) if rate == old]:
            rates[rng.choice(candidates)] = 1 - old
    return rates

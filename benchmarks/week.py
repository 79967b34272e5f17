"""A week of a busy repository, through the Action and the stand-in GitHub. Any wrong verdict fails it.

    python -m benchmarks.week [--cases 500]

It has 30 pull requests, a merge queue, two stacks and a release branch. The model is simulated: each harmless edit
breaks and fixes a few cases, one case in 50 is flaky, and each fault breaks 4% of the cases.
"""

import argparse
import random
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from typing import Any

from tests.support.action import act, calls, suite_files
from tests.support.github.hub import Hub
from tests.support.model_server import ModelServer, last_text
from tests.support.workspace import jsonl

ALLOW, BLOCK = 0, 1
PARTS = 40  # of the prompt; each change edits its own, so that none conflict
LABEL = "accept-regression"
_rng = random.Random(0)
_WORDS = ["".join(_rng.choices(ascii_lowercase, k=_rng.randint(2, 9))) for _ in range(2000)]


def prose(seed: object) -> str:
    """About 500 characters that compress no better than English."""
    return " ".join(random.Random(str(seed)).choices(_WORDS, k=80))


class Model:
    """Reads the prompt's notes, and answers by them."""

    def __init__(self, cases: int) -> None:
        self._pairs = cases // 5
        self._flips = max(1, cases // 200)
        self._asked: Counter[str] = Counter()

    def __call__(self, body: Any) -> str:
        text = last_text(body)
        self._asked[text] += 1
        seed = f"{self._asked[text]} {text}"
        prompt, _, ticket = text.partition("Ticket ")
        word = "PASS" if self._passes(prompt, int(ticket.split()[0]), seed) else "FAIL"
        return f"{word} {prose(seed)}"

    def _passes(self, prompt: str, case: int, seed: str) -> bool:
        faults = [int(number) for number in re.findall(r"Fault (\d+)", prompt)]
        if "Left half" in prompt and "Right half" in prompt:
            faults.append(4)
        if any(case % 25 == 5 * fault + 3 for fault in faults):
            return False
        if case % 50 == 2:
            return random.Random(seed).random() < 0.7
        # Cases 5n and 5n + 1 are a pair, of which one passes. A note swaps some pairs.
        pair, place = divmod(case, 5)
        swaps = 0
        for note in re.findall(r"Note (\d+)", prompt):
            swaps += (pair - int(note) * self._flips) % self._pairs < self._flips
        return place != swaps % 2


@dataclass
class Cost:
    """What one job took."""

    calls: int
    requests: int
    stored: int  # bytes
    byte_days: int  # bytes, times the days for which each is kept


class Week:
    def __init__(self, hub: Any, server: Any, cases: int) -> None:
        self.hub = hub
        self.costs: dict[str, list[Cost]] = defaultdict(list)
        self.wrong: list[str] = []
        self._server = server
        self._changes = 0
        tickets = [
            {"id": f"t{n}", "text": f"{n} {prose(n)}", "expected": "PASS", "category": f"kind{n // 5 % 5}"}
            for n in range(cases)
        ]
        files = suite_files(server, graders=[{"type": "contains"}])
        files["cases.jsonl"] = jsonl(tickets)
        files["prompt.md"] = "".join(f"{{% include 'parts/{n}.md' %}}" for n in range(PARTS)) + "Ticket {{ text }}"
        files |= {f"parts/{n}.md": "" for n in range(PARTS)}
        server.reply = Model(cases)
        hub.commit("main", files)

    def expect(self, kind: str, job: Any, exit_code: int = ALLOW) -> None:
        hub = self.hub
        hub.requests.clear()
        step = act(job, timeout=600)
        if step.exit_code != exit_code:
            self.wrong.append(f"{kind}, after change {self._changes}: exit code {step.exit_code}\n{step.log}")
        uploads = [each for each in hub.artifacts.values() if each.run is job.workflow_run]
        stored = sum(len(each.archive) for each in uploads)
        byte_days = sum(len(each.archive) * _days_until(each.expires_at) for each in uploads)
        self.costs[kind].append(Cost(calls(self._server), len(hub.rest_requests), stored, byte_days))

    def propose(self, text: str | None = None, base: str = "main", docs: bool = False, fork: bool = False) -> Any:
        """Opens a pull request, by default one with a harmless edit of the prompt."""
        self._changes += 1
        number = self._changes
        path = f"docs/{number}.md" if docs else f"parts/{number}.md"
        self.hub.commit(f"change-{number}", {path: text or f"Note {number}. "}, parent=base)
        return self.hub.open_pr(f"change-{number}", base, fork=fork)

    def gate(self, kind: str, pull: Any, exit_code: int = ALLOW, **event: Any) -> None:
        self.expect(kind, self.hub.job("pull_request", pull, **event), exit_code)

    def merge(self, kind: str, pull: Any, squash: bool = True) -> None:
        self.hub.merge(pull, squash=squash)
        self.expect(kind, self.hub.job("push", pull.base))


def _days_until(moment: str) -> int:
    return round((datetime.fromisoformat(moment) - datetime.now(UTC)).total_seconds() / 86400)


def plain_changes(week: Week) -> None:
    """Thirteen pull requests: eight edit the prompt, and five the docs."""
    for turn in range(8):
        pull = week.propose()
        week.gate("Harmless pull request", pull)
        if turn < 5:
            docs = week.propose(docs=True, fork=turn == 0)
            week.gate("Unrelated pull request", docs)
            week.merge("Unrelated merge", docs)
        if turn % 2:
            week.hub.label(pull, "prompt")
            week.gate("Another label, or a new title", pull, label="prompt")
            week.gate("Another label, or a new title", pull, changes={"title": {"from": "Old"}})
        week.merge("Merge", pull)
    week.gate("Another label, or a new title", pull, label="released")


def regressions(week: Week) -> None:
    """Four pull requests that are blocked: two are mended, one is accepted and one is given up."""
    for _ in range(2):
        pull = week.propose("Fault 0. ")
        week.gate("Regressing pull request", pull, BLOCK)
        week.hub.commit(pull.head, {f"parts/{pull.number}.md": f"Note {pull.number}. "})
        week.gate("Harmless pull request", pull, action="synchronize")
        week.merge("Merge", pull)
    accepted = week.propose("Fault 1. ")
    week.gate("Regressing pull request", accepted, BLOCK)
    week.hub.label(accepted, LABEL)
    week.gate("Accepting label", accepted, label=LABEL)
    week.merge("Merge", accepted)
    given_up = week.propose("Fault 2. ")
    week.gate("Regressing pull request", given_up, BLOCK)
    week.gate("Another label, or a new title", given_up, BLOCK, label="wontfix")


def merge_queue(week: Week) -> None:
    """Six pull requests in one queue. The last breaks only together with the one before it."""
    pulls = [week.propose(), week.propose(), week.propose(docs=True), week.propose()]
    pulls += [week.propose("Left half. "), week.propose("Right half. ")]
    for pull in pulls:
        week.gate("Unrelated pull request" if pull is pulls[2] else "Harmless pull request", pull)
    entries: list[Any] = []
    for pull in pulls:
        entries.append(week.hub.job("merge_group", pull, behind=entries[-1] if entries else None, squash=True))
        week.expect("Queue entry", entries[-1], BLOCK if pull is pulls[-1] else ALLOW)
    for pull, entry in zip(pulls[:-1], entries, strict=False):
        week.hub.merge(pull, queued=entry)
        week.expect("Merge from the queue", week.hub.job("push"))


def stacks(week: Week) -> None:
    """Two stacks of two. In the second, the upper change is pointed at main while the lower is blocked."""
    for text, exit_code in ((None, ALLOW), ("Fault 2. ", BLOCK)):
        below = week.propose(text)
        week.gate("Regressing pull request" if exit_code else "Harmless pull request", below, exit_code)
        above = week.propose(base=below.head)
        week.gate("Stacked pull request", above)
        if exit_code == ALLOW:
            week.merge("Merge", below, squash=False)
        week.gate("New base", above, exit_code, changes=week.hub.retarget(above, "main"))
        if exit_code == ALLOW:
            week.merge("Merge", above)


def release_branch(week: Week) -> None:
    """Three backports, of which one regresses."""
    week.hub.branch("release/1")
    week.expect("New release branch", week.hub.job("push", "release/1", before="0" * 40))
    for _ in range(2):
        pull = week.propose(base="release/1")
        week.gate("Harmless pull request", pull)
        week.merge("Merge", pull)
    week.gate("Regressing pull request", week.propose("Fault 3. ", base="release/1"), BLOCK)


def live(week: Week) -> None:
    week.expect("First baseline", week.hub.job("push"))
    for part in (plain_changes, regressions, merge_queue, stacks, release_branch):
        part(week)
    for text, exit_code in (("Note 39. ", ALLOW), ("Fault 3. ", BLOCK)):
        week.hub.commit("main", {"parts/39.md": text})
        week.expect("Direct push", week.hub.job("push"), exit_code)
    week.expect("Schedule", week.hub.job("schedule", workflow=".github/workflows/evals-schedule.yml"))


def report(week: Week, cases: int) -> None:
    print("| Job | Jobs | Calls a case | API requests (most) | Artifacts, kB |\n|---|--:|--:|--:|--:|")
    every_job = [cost for costs in week.costs.values() for cost in costs]
    for kind, costs in (week.costs | {"All": every_job}).items():
        calls_a_case = fmean(cost.calls for cost in costs) / cases
        requests = [cost.requests for cost in costs]
        size = fmean(cost.stored for cost in costs) / 1000
        print(f"| {kind} | {len(costs)} | {calls_a_case:.2f} | {fmean(requests):.0f} ({max(requests)}) | {size:.0f} |")
    pushes = week.costs["Harmless pull request"]
    merges = week.costs["Merge"]
    paid = fmean(cost.calls for cost in pushes) + fmean(cost.calls for cost in merges)
    kept = 30 * fmean(cost.byte_days for cost in pushes) + 10 * fmean(cost.byte_days for cost in merges)
    print(f"\n{len(week.hub.pulls)} pull requests, {len(week.wrong)} wrong verdicts.")
    print(f"One push and its merge: {paid / cases:.2f} calls a case.")
    print(f"The week's artifacts: {sum(cost.stored for cost in every_job) / 1e6:.1f} MB.")
    print(f"30 such pushes and 10 such merges a day would keep {kept / 1e6:.0f} MB.")


def main() -> int:
    parser = argparse.ArgumentParser(description="A week of a busy repository, through the Action.")
    parser.add_argument("--cases", type=int, choices=range(100, 1001, 100), default=500)
    cases = parser.parse_args().cases
    with TemporaryDirectory() as folder, Hub(Path(folder)) as hub, ModelServer() as server:
        week = Week(hub, server, cases)
        live(week)
        report(week, cases)
    for fault in [*week.wrong, *hub.crashes]:
        print(fault, file=sys.stderr)
    return 1 if week.wrong or hub.crashes else 0


if __name__ == "__main__":
    sys.exit(main())

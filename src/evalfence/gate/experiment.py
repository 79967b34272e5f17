"""Several variants, each gated against one baseline."""

from collections import Counter

from msgspec import Struct, field

from evalfence.gate.verdict import EXIT_CODES, Verdict
from evalfence.records.run import Bill


class Variant(Struct):
    name: str
    verdict: Verdict
    preferences: Counter[str] | None = None  # a pairwise judge's: win, tie, loss, unscored

    def measure(self, name: str) -> float | None:
        return next((measure.candidate for measure in self.verdict.measures if measure.name == name), None)


class Experiment(Struct):
    baseline: Verdict  # its candidate is the run that the variants are compared with
    variants: list[Variant] = field(default_factory=list)

    def passing(self) -> list[Variant]:
        return [variant for variant in self.variants if variant.verdict.verdict == "allow"]

    def cheapest(self) -> Variant | None:
        """The cheapest variant that passes the gate, of those whose cost is known."""
        priced = [variant for variant in self.passing() if variant.measure("cost") is not None]
        return min(priced, key=lambda variant: variant.measure("cost") or 0, default=None)

    def choice(self) -> Variant | None:
        """The cheapest variant that passes, unless the baseline is known to cost no more."""
        cheapest = self.cheapest()
        baseline_cost = Variant("", self.baseline).measure("cost")
        if cheapest and baseline_cost is not None and baseline_cost <= (cheapest.measure("cost") or 0):
            return None
        return cheapest

    def bill(self) -> Bill:
        total = Bill()
        for verdict in (self.baseline, *(variant.verdict for variant in self.variants)):
            total.add(verdict.bill)
        return total

    @property
    def exit_code(self) -> int:
        """0 unless a variant could not be evaluated. One that would be blocked is a result, and no failure."""
        return EXIT_CODES["error"] if any(variant.verdict.verdict == "error" for variant in self.variants) else 0

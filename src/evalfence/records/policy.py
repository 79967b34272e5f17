"""The gate's settings."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from evalfence.records.names import fold
from evalfence.records.settings import Settings

Score = Annotated[float, Field(ge=0, le=1)]
CaseId = Annotated[str, Field(coerce_numbers_to_str=True)]


class FloorPolicy(Settings):
    min_score: Score
    """The lowest score, from 0 to 1, that this category or grader may have."""


class Limit(Settings):
    max: float | None = Field(None, ge=0)
    """The highest value allowed: dollars for cost, seconds for latency."""
    max_increase: float | None = Field(None, ge=0)
    """The largest rise over the baseline, as a share of it: 0.25 is 25%."""


class Policy(Settings):
    alpha: float = Field(0.05, gt=0, le=0.5)
    """The share of harmless pull requests that may be blocked. Higher is stricter."""
    tolerance: float = Field(0, ge=0, lt=1)
    """A drop in score, from 0 to 1, that is accepted on top of noise."""
    max_broken: int | None = Field(None, ge=0, strict=True)
    """The most cases that may break for good, whatever the margin. With 0, any confirmed break blocks."""
    quarantine: list[CaseId] = Field(default_factory=list)
    """The ids of cases that are run and shown, but cannot block."""
    min_score: Score | None = None
    """The lowest overall score, from 0 to 1."""
    categories: dict[str, FloorPolicy] = Field(default_factory=dict)
    """A floor for each category that needs its own."""
    graders: dict[str, FloorPolicy] = Field(default_factory=dict)
    """A floor for each grader that needs its own, by its name in reports."""
    cost: Limit = Field(default_factory=Limit)
    """Limits on the target's mean cost per case."""
    latency_p50: Limit = Field(default_factory=Limit)
    """Limits on the target's median latency."""
    latency_p95: Limit = Field(default_factory=Limit)
    """Limits on the latency that 95% of cases stay under."""

    @model_validator(mode="after")
    def _fold_categories(self) -> Self:
        folded = {fold(name): policy for name, policy in self.categories.items()}
        if len(folded) < len(self.categories):
            raise ValueError("two categories differ only in letter case or spaces. Keep one of them.")
        self.categories = folded
        return self

    def floor(self, category: str | None) -> float | None:
        """The floor of a category, or with None the overall one."""
        if category is None:
            return self.min_score
        policy = self.categories.get(fold(category))
        return policy.min_score if policy else None

    def grader_floor(self, grader: str) -> float | None:
        policy = self.graders.get(grader)
        return policy.min_score if policy else None

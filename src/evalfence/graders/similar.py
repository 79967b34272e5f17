"""The answer means much the same as the reference, by the cosine of their embeddings."""

from collections.abc import Mapping
from functools import partial
from math import fsum, hypot
from typing import Any, Literal

from pydantic import Field

from evalfence.clients.models.settings import ModelSettings
from evalfence.clients.services import Services
from evalfence.errors import ConfigError, TrialFailed, Unscored
from evalfence.files.project import Project
from evalfence.graders.base import ModelGrader, Rating, TrialView, Unreadable, quoted
from evalfence.graders.reference import ReferenceGrader
from evalfence.records.names import as_text, fingerprint
from evalfence.records.trials import Case


class Similar(ReferenceGrader, ModelGrader, ModelSettings):
    type: Literal["similar"]
    threshold: float = Field(0.8, gt=0, le=1)
    """The lowest cosine similarity that passes."""
    _identity: str = ""

    def secret_variables(self) -> list[str]:
        return ModelSettings.secret_variables(self)

    def load(self, project: Project, env: Mapping[str, str]) -> Any:
        self.fill_model(env)
        self._identity = fingerprint(
            self.identity(env), self.model_dump(include={"threshold", "negate", "extract", "field"})
        )

    def validate_case(self, case: Case) -> None:
        super().validate_case(case)
        texts = self._texts(case)
        if not texts or not all(text.strip() for text in texts):
            raise ConfigError(f"the `{self.title}` grader cannot compare with empty text. Fill it in.")

    def model_calls(self, case: Case) -> list[tuple[ModelSettings, str]]:
        return [(self, " ".join(self._texts(case)))]

    def request_key(self, trial: TrialView) -> str:
        return fingerprint(self._identity, trial.output.value, self._texts(trial.case))

    def _texts(self, case: Case) -> list[str]:
        return [as_text(reference) for reference in self.references(case)]

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        if not trial.text.strip():
            raise Unreadable("the output is empty")
        texts = self._texts(trial.case)
        try:
            call = partial(services.models.embed, self, [trial.text, *texts])
            vectors, _ = await services.pay(services.bill.judge, call, lambda reply: reply[1])
        except TrialFailed as failure:  # too long for the embedding model, which is no fault of the output's
            raise Unscored(str(failure)) from None
        answer, *references = vectors
        similarities = [_cosine(answer, reference) for reference in references]
        similarity, nearest = max(zip(similarities, texts, strict=True))
        reason = f"similarity {similarity:.2f} to {quoted(nearest)}, against a threshold of {self.threshold:g}"
        return Rating(similarity >= self.threshold - 1e-9, reason)


def _cosine(one: list[float], other: list[float]) -> float:
    return fsum(a * b for a, b in zip(one, other, strict=True)) / (hypot(*one) * hypot(*other) or 1)

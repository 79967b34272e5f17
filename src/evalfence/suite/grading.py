"""Which graders each case gets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from evalfence.errors import ConfigError
from evalfence.files.project import Project
from evalfence.graders.base import Grader
from evalfence.graders.kinds import AnyGrader
from evalfence.records.names import as_text, fingerprint
from evalfence.records.run import GraderInfo
from evalfence.records.settings import validated
from evalfence.records.trials import Case

_HOW_IT_RUNS = {"timeout", "interpreter"}
_LONGEST_DETAIL = 40


def name_apart(graders: Sequence[Grader]) -> None:
    """Tells unnamed graders of one title apart by their settings. A number would change with their order."""
    titles = Counter(grader.title for grader in graders)
    for grader in graders:
        if titles[grader.title] > 1 and not grader.name:
            settings = grader.model_dump(
                mode="json", by_alias=True, exclude={"type", "field", "negate", *_HOW_IT_RUNS}, exclude_defaults=True
            )
            words = (as_text(v) if k in ("value", "pattern") else f"{k}: {as_text(v)}" for k, v in settings.items())
            if len(detail := " ".join(", ".join(words).split())) > _LONGEST_DETAIL:
                detail = f"{detail[: _LONGEST_DETAIL - 8]}... {fingerprint(settings)[:4]}"
            grader.title += f" ({detail})" if detail else ""


@cache
def _any_grader() -> TypeAdapter[Grader]:
    return TypeAdapter(AnyGrader)


class Grading:
    """Every grader of a suite, by fingerprint."""

    def __init__(self, project: Project, env: Mapping[str, str]) -> None:
        self._project, self._env = project, env
        self.graders: dict[str, Grader] = {}
        self.infos: dict[str, GraderInfo] = {}
        self._shared: list[str] = []
        self._own: dict[str, str] = {}
        self._for_category: dict[str, tuple[str, ...]] = {}

    def share(self, grader: Grader) -> None:
        key = self._add(grader, self._shared)
        self._shared.append(key)

    def for_case(self, case: Case) -> tuple[str, ...]:
        if case.category not in self._for_category:
            self._for_category[case.category] = tuple(k for k in self._shared if self.graders[k].applies_to(case))
        keys = self._for_category[case.category]
        own: dict[int, str] = {}
        # Namesakes are numbered, so they are taken in an order that does not hang on how they were listed.
        for place, settings in sorted(
            enumerate(case.graders), key=lambda item: ("name" not in item[1], fingerprint(item[1]))
        ):
            own[place] = self._add_own(settings, (*keys, *own.values()))
        keys += tuple(own[place] for place in sorted(own))
        if not any(self.infos[key].counts for key in keys):
            raise ConfigError(
                "no grader counts for it, so it could never fail. Add one under `graders`, such as `{type: exact}`."
            )
        for key in keys:
            self.graders[key].check_case(case)
        return keys

    def _add_own(self, settings: dict[str, Any], beside: Sequence[str]) -> str:
        spelling = fingerprint(settings, [self.infos[key].name for key in beside])
        if spelling not in self._own:
            grader = validated(_any_grader().validate_python, settings, lambda _: "graders")
            for name in grader.paths():
                self._project.confine(name)
            self._own[spelling] = self._add(grader, beside)
        return self._own[spelling]

    def _add(self, grader: Grader, beside: Sequence[str]) -> str:
        taken = {self.infos[key].name for key in beside}
        if grader.title in taken:
            if grader.name:
                raise ConfigError(f"two graders are named `{grader.name}`. Rename one.")
            grader.title = next(name for n in range(2, len(taken) + 2) if (name := f"{grader.title} {n}") not in taken)
        contents = grader.load(self._project, self._env)
        settings = grader.model_dump(mode="json", exclude={"categories", *_HOW_IT_RUNS}, exclude_defaults=True)
        key = fingerprint(settings, contents, grader.title)[:16]
        self.graders[key], self.infos[key] = grader, grader.info()
        return key

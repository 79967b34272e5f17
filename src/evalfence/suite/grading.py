"""Which graders each case gets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from evalfence.errors import ConfigError, suggest
from evalfence.files.project import Project
from evalfence.graders.base import Grader, ModelGrader
from evalfence.graders.kinds import AnyGrader
from evalfence.records.conversation import title_at
from evalfence.records.names import as_text, fingerprint, fold
from evalfence.records.run import GraderInfo
from evalfence.records.settings import validated
from evalfence.records.structs import replace
from evalfence.records.trials import Case
from evalfence.suite.turn_graders import graded_turns

_HOW_IT_RUNS = {"timeout", "interpreter", "isolate"}
_LONGEST_DETAIL = 40


def name_apart(graders: Sequence[Grader]) -> None:
    """Tells unnamed graders of one title apart by their settings. A number would change with their order."""
    titles = Counter(grader.title for grader in graders)
    for grader in graders:
        if titles[grader.title] > 1 and not grader.name:
            detail = _settings_in_brief(grader)
            if detail:
                grader.title += f" ({detail})"


def _settings_in_brief(grader: Grader) -> str:
    in_the_title = {"type", "field", "negate", "advisory"}
    settings = grader.model_dump(mode="json", by_alias=True, exclude=in_the_title | _HOW_IT_RUNS, exclude_defaults=True)
    parts = []
    for name, value in settings.items():
        parts.append(as_text(value) if name in ("value", "pattern") else f"{name}: {as_text(value)}")
    detail = " ".join(", ".join(parts).split())
    if len(detail) > _LONGEST_DETAIL:
        return f"{detail[: _LONGEST_DETAIL - 8]}... {fingerprint(settings)[:4]}"
    return detail


@cache
def _any_grader() -> TypeAdapter[Grader]:
    return TypeAdapter(AnyGrader)


def rebuilt(info: GraderInfo) -> Grader:
    """The grader that a run stored, not yet loaded. A judge needs no calibration record: the run has its trust."""
    settings = dict(info.settings or {})
    if info.trust:
        settings["trust"] = "unchecked"
    grader = validated(_any_grader().validate_python, settings, lambda _: f"the stored grader `{info.name}`")
    grader.title = info.name
    return grader


class Grading:
    """Every grader of a suite, by fingerprint."""

    def __init__(self, project: Project, env: Mapping[str, str]) -> None:
        self._project = project
        self._env = env
        self.graders: dict[str, Grader] = {}
        self.infos: dict[str, GraderInfo] = {}
        self._shared: list[str] = []
        self._own: dict[str, str] = {}
        self._for_category: dict[str, tuple[str, ...]] = {}
        self._for_turn: dict[tuple[str, int], str] = {}

    def share(self, grader: Grader) -> None:
        """Adds one of the graders that the config lists for the whole suite."""
        key = self._add(grader, self._shared)
        self._shared.append(key)

    def copy(self) -> "Grading":
        """The same graders, to which a baseline's can be added."""
        other = Grading(self._project, self._env)
        other.graders = dict(self.graders)
        other.infos = dict(self.infos)
        return other

    def restore(self, stored_key: str, info: GraderInfo, project: Project) -> str:
        """Adds a grader that a run stored, with its files in `project`, and returns its key here."""
        key = fingerprint("stored", stored_key, info.settings)
        if key not in self.graders:
            grader = rebuilt(info)
            if _digest(grader.load(project, self._env)) != info.contents:
                raise ConfigError(f"a file of the grader `{info.name}` has changed, and the baseline does not hold it.")
            self.graders[key] = grader
            self.infos[key] = info
        return key

    def model_graders(self) -> list[ModelGrader]:
        return [grader for grader in self.graders.values() if isinstance(grader, ModelGrader)]

    def check_skips(self) -> None:
        """Refuses a `skip_if_failed` that names anything but a code grader whose failure fails the trial."""
        code_graders = [self.infos[key] for key, grader in self.graders.items() if not isinstance(grader, ModelGrader)]
        names = {info.name for info in code_graders if info.counts}
        for grader in self.model_graders():
            if grader.skip_if_failed and grader.skip_if_failed not in names:
                raise ConfigError(
                    f"the `{grader.title}` grader has `skip_if_failed: {grader.skip_if_failed}`, but that must name a "
                    f"grader that is not advisory and calls no model. {suggest(grader.skip_if_failed, names)}"
                )

    def for_case(self, case: Case) -> tuple[str, ...]:
        """The fingerprints of a case's graders: the suite's, then its own. Raises ConfigError for a mistake."""
        shared = self._shared_keys(case.category)
        keys = shared + self._own_keys(case, shared) if case.graders else shared
        if not any(self.infos[key].counts for key in keys):
            raise ConfigError(
                "no grader counts towards its score, so it could never fail. "
                "Add one under `graders`, such as `{type: exact}`."
            )
        copies = []
        for key in keys:
            copies += self._by_turn(key, case)
        return tuple(copies)

    def _by_turn(self, key: str, case: Case) -> list[str]:
        """The keys of a grader's copies for each turn of a conversation, so that one failure hides no other."""
        grader = self.graders[key]
        numbers = graded_turns(grader, case)
        for number in numbers:
            if (key, number) not in self._for_turn:
                copy = grader.model_copy(update={"turn": number})
                copy.title = title_at(grader.title, number)
                self._for_turn[key, number] = self._add(copy, beside=())
        return [self._for_turn[key, number] for number in numbers] or [key]

    def _shared_keys(self, category: str) -> tuple[str, ...]:
        if category not in self._for_category:
            keys = [key for key in self._shared if _applies(self.graders[key], category)]
            self._for_category[category] = tuple(keys)
        return self._for_category[category]

    def _own_keys(self, case: Case, shared: Sequence[str]) -> tuple[str, ...]:
        def named_first(place: int) -> tuple[bool, str]:
            settings = case.graders[place]
            return "name" not in settings, fingerprint(settings)

        places = range(len(case.graders))
        keys: dict[int, str] = {}
        # Namesakes are numbered, so they are taken in an order that does not depend on how they were listed.
        for place in sorted(places, key=named_first):
            keys[place] = self._add_own(case.graders[place], [*shared, *keys.values()])
        return tuple(keys[place] for place in places)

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
            number = 2
            while f"{grader.title} {number}" in taken:
                number += 1
            grader.title += f" {number}"
        contents = grader.load(self._project, self._env)
        settings = grader.model_dump(mode="json", exclude={"categories", *_HOW_IT_RUNS}, exclude_defaults=True)
        key = fingerprint(settings, contents, grader.title)[:16]
        self.graders[key] = grader
        written = grader.model_dump(mode="json", by_alias=True, exclude={"categories"}, exclude_defaults=True)
        self.infos[key] = replace(
            grader.info(), advisory=grader.advisory, settings=written, contents=_digest(contents), parts=grader.parts()
        )
        return key


def _digest(contents: Any) -> str:
    return fingerprint(contents)[:16]


def _applies(grader: Grader, category: str) -> bool:
    return grader.categories is None or fold(category) in map(fold, grader.categories)

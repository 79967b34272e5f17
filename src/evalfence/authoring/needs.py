"""The environment variables that a suite's target and judges read."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from evalfence.clients.models.providers import PROVIDERS
from evalfence.clients.models.settings import ModelSettings
from evalfence.graders.base import ModelGrader
from evalfence.records.conversation import case_at
from evalfence.suite.load import Suite
from evalfence.targets.http import HttpSettings


class Need(Struct, frozen=True):
    """A variable that must be set. `user` says who reads it, as in "the target"."""

    user: str
    names: tuple[str, ...]  # any one of them will do
    secret: bool = True

    def found_in(self, env: Mapping[str, str]) -> str | None:
        return next((name for name in self.names if env.get(name, "").strip()), None)

    def passed(self, env: Mapping[str, str]) -> tuple[str, str]:
        """Its name and value under a workflow's `env`."""
        name = self.found_in(env) or self.names[0]
        return name, f"${{{{ {'secrets' if self.secret else 'vars'}.{name} }}}}"


def model_needs(settings: ModelSettings, user: str) -> Iterator[Need]:
    preset = PROVIDERS[settings.provider]
    for name in settings.model_variables():
        yield Need(user, (name,), secret=False)
    for name in settings.header_variables():
        yield Need(user, (name,))
    if settings.api_key_env:
        yield Need(user, (settings.api_key_env,))
    elif preset.needs_key and settings.uses_provider_variables:
        yield Need(user, preset.key_envs)
    if not (preset.url or settings.base_url):
        regions = ("AWS_REGION", "AWS_DEFAULT_REGION") if settings.provider == "bedrock" else ()
        yield Need(user, (*regions, str(preset.url_env)), secret=False)


def suite_models(suite: Suite) -> list[tuple[str, ModelSettings]]:
    """Each model that the suite calls, with words for who calls it."""
    target = suite.settings.target
    models: list[tuple[str, ModelSettings]] = []
    if isinstance(target, ModelSettings):
        models.append(("the target", target))
    a_case_of = {key: entry.case for entry in suite.entries for key in entry.graders}
    for key, case in a_case_of.items():
        grader = suite.grading.graders[key]
        if isinstance(grader, ModelGrader):
            settings, _ = grader.model_calls(case_at(case, grader.turn))[0]
            models.append((f"the judge `{suite.grading.infos[key].name}`", settings))
    return models


def suite_needs(suite: Suite) -> list[Need]:
    """Each variable that the suite reads, once, with the first that needs it."""
    needs = [need for user, settings in suite_models(suite) for need in model_needs(settings, user)]
    target = suite.settings.target
    if isinstance(target, HttpSettings):
        needs += [Need("the target", (name,)) for name in target.variables()]
    distinct: dict[tuple[str, ...], Need] = {}
    for need in needs:
        distinct.setdefault(need.names, need)
    return list(distinct.values())

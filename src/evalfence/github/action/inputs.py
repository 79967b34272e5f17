"""The inputs of action.yml."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from evalfence.errors import ConfigError
from evalfence.files.project import DEFAULT_CONFIG
from evalfence.pipeline.shards import MAX_SHARDS
from evalfence.records.settings import Settings, validated


def _split(text: Any) -> Any:
    """Splits a list that is written with commas or lines."""
    if not isinstance(text, str):
        return text
    return [item.strip() for item in re.split(r"[,\n]", text) if item.strip()]


Names = Annotated[list[str], BeforeValidator(_split)]


class Inputs(Settings):
    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"), frozen=True)

    config: str = DEFAULT_CONFIG
    github_token: str = Field(repr=False)
    mode: Annotated[Literal["gate", "report"], BeforeValidator(str.casefold)] = "gate"
    accept_label: str = "accept-regression"
    comment: bool = True
    case_text: bool = True
    trials: int | None = Field(None, ge=1, le=100)
    concurrency: int | None = Field(None, ge=1, le=512)
    max_cost: float | None = Field(None, gt=0)
    max_minutes: float | None = Field(None, gt=0)
    requirements: str | None = None
    interpreter: str | None = None
    compare_with: str | None = None
    baseline_workflow: str | None = None
    wait_seconds: float | None = Field(None, ge=0)
    skip_drafts: bool = False
    retention_days: int = Field(7, ge=1)
    baseline_retention_days: int | None = Field(None, ge=1)
    shard: str | None = None
    merge_shards: int | None = Field(None, ge=1, le=MAX_SHARDS)
    models: Names = Field(default_factory=list)
    prompts: Names = Field(default_factory=list)
    judge: str | None = None
    recheck_judges: bool = False
    pull_request: int | None = Field(None, ge=1)

    @property
    def configs(self) -> list[str]:
        """The suites' files, which `config` gives one to a line."""
        return [line.strip() for line in self.config.splitlines() if line.strip()]

    @property
    def is_experiment(self) -> bool:
        return bool(self.models or self.prompts)

    @model_validator(mode="after")
    def _asks_for_one_thing(self) -> Self:
        uses = {
            "shard": self.shard,
            "merge-shards": self.merge_shards,
            "models" if self.models else "prompts": self.is_experiment,
            "recheck-judges": self.recheck_judges,
            "pull-request": self.pull_request,
        }
        given = [name for name, value in uses.items() if value]
        if len(given) > 1:
            raise ValueError(f"`{given[0]}` and `{given[1]}` cannot go together. Give each a job of its own.")
        if self.is_experiment and len(self.configs) > 1:
            raise ValueError("An experiment is on one suite, and `config` names several. Give each a step of its own.")
        return self

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> Self:
        if not raw_input(env, "github-token"):
            raise ConfigError(
                "with: `github-token` is empty. Set it to `${{ github.token }}` or, outside GitHub Actions, "
                "use `evalfence check`."
            )
        given = {str(field.alias): raw_input(env, str(field.alias)) for field in cls.model_fields.values()}
        return validated(cls.model_validate, {name: text for name, text in given.items() if text}, lambda _: "with")


def raw_input(env: Mapping[str, str], name: str) -> str:
    """An input's text. The runner keeps the hyphens in its variable's name."""
    return env.get(f"INPUT_{name.upper()}", "").strip()

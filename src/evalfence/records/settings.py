"""The base of every model that is read from a user's file, and its errors by file and line."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from evalfence.errors import ConfigError, suggest

T = TypeVar("T")
Locator = Callable[[Sequence[str | int]], str]


class Settings(BaseModel):
    """A model that is read from a user's file. An unknown key is an error that suggests a known one."""

    # Deferred: building every validator at import would slow each command's start.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)
    # Said after an unknown key, for the mistakes that a list of the valid keys would not explain.
    unknown_key_advice: ClassVar[str] = ""

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            valid = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in valid:
                    hint = suggest(str(key), valid)
                    if not hint.startswith("Did you mean"):
                        hint = f"{hint} {cls.unknown_key_advice}".strip()
                    raise PydanticCustomError("unknown_key", "unknown key `{key}`. {hint}", {"key": key, "hint": hint})
        return data


def validated(validate: Callable[[Any], T], value: Any, locate: Locator) -> T:
    """Validates a value, and raises ConfigError for what is wrong. `locate` turns a path into `file:line`."""
    try:
        return validate(value)
    except ValidationError as error:
        problems = dict.fromkeys(_explain(problem, locate) for problem in error.errors()[:10])
        raise ConfigError("\n".join(problems)) from None


@contextmanager
def located(where: str) -> Iterator[None]:
    """Puts `where` in front of any ConfigError that is raised inside."""
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{where}: {error}") from None


def _explain(problem: ErrorDetails, locate: Locator) -> str:
    """One of pydantic's errors as a sentence that says where, what was found and what to do."""
    path = list(problem["loc"])
    context = problem.get("ctx", {})
    found = "empty" if problem["input"] is None else f"{problem['input']!r:.80}"
    setting = next((step for step in reversed(path) if isinstance(step, str) and step.isidentifier()), "")
    match problem["type"]:
        case "unknown_key":
            return f"{locate([*path, context['key']])}: {problem['msg']}"
        case "missing":
            text = f"`{setting}` is missing. Add it."
        case "value_error":
            text = str(context["error"])
        case "model_type" | "dict_type" | "model_attributes_type":
            text = f"expected `key: value` pairs, but found {'nothing' if problem['input'] is None else found}."
        case "list_type":
            text = f"`{setting}` is {found}. Write a list: in [brackets], or with `- ` before each item."
        case _:
            text = f"`{setting}` is {found}. {problem['msg']}."
    return f"{locate(path)}: {text}"

"""The `result` that a rubric may read: which of its keys it reads, and how their text is fenced off."""

from collections.abc import Collection, Mapping
from typing import Any

from evalfence.errors import ConfigError, suggest
from evalfence.records.names import as_text, fingerprint
from evalfence.records.parts import Part

# The keys of `TrialView.result`, each with the parts of a reply that it is made from.
RESULT_KEYS: dict[str, tuple[Part, ...]] = {
    "output": (),
    "context": ("context",),
    "tool_calls": ("tool_calls", "tool_results"),
    "conversation": (),
    "reply": ("reply",),
}


def result_keys(named: Collection[str], where: str) -> list[str]:
    """The keys that a rubric reads, from the names that follow `result.` in it.

    Where none is ours, `result` is the name of a case's input.
    """
    known = sorted(name for name in named if name in RESULT_KEYS)
    unknown = sorted(name for name in named if name not in RESULT_KEYS)
    if known and unknown:
        raise no_such_key(unknown[0], where)
    return known


def no_such_key(name: str, where: str) -> ConfigError:
    return ConfigError(f"{where}: there is no `result.{name}`. {suggest(name, RESULT_KEYS)}")


def fenced(name: str, text: str, digest: str) -> str:
    """The text between tags. `digest` is a hash of it, so that it cannot hold the tag."""
    return f"<{name}-{digest[:12]}>\n{text}\n</{name}-{digest[:12]}>"


class Fence:
    """Fences off what a rubric prints from the app, since a retrieved page can hold instructions for the judge."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._own_words = [as_text(value) for name, value in fields.items() if name != "result"]

    def __call__(self, text: str) -> str:
        if text.isdigit() or any(text in words for words in self._own_words):
            return text
        return fenced("data", text, fingerprint(text))

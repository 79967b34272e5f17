"""What the targets that run the user's own code have in common."""

import re
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from pydantic import Field

from evalfence.errors import ConfigError, TrialFailed
from evalfence.files.json_values import MISSING, JsonPath, json_or_missing, picker
from evalfence.files.project import Project
from evalfence.integrations.replies import amount, read_context, read_tool_calls, read_tool_results, whole
from evalfence.records.envelope import Envelope
from evalfence.records.names import as_text, fingerprint
from evalfence.records.run import TargetInfo
from evalfence.records.trials import Case, CaseRun, Output
from evalfence.targets.base import Target, TargetSettings

_INDEX_OR_FILTER = re.compile(r"\[[^\]*]")


class ReplySettings(TargetSettings):
    """Where each part stands in a JSON reply."""

    output: JsonPath | None = None
    """The path to the output in a JSON reply. Without it, the whole reply is the output."""
    tool_calls: JsonPath | None = None
    """The path to a list of tool calls, each with `name` and `arguments`."""
    context: JsonPath | None = None
    """The path to what the app retrieved, such as a list of passages or of their ids."""
    input_tokens: JsonPath | None = None
    """The path to the count of input tokens."""
    output_tokens: JsonPath | None = None
    """The path to the count of output tokens."""
    cost: JsonPath | None = None
    """The path to the cost in US dollars."""

    def read(self, reply: Any, latency: float | None) -> Output:
        """Takes the output, the tool calls, the context and the figures out of a reply."""
        if not any([self.output, self.tool_calls, self.context, self.input_tokens, self.output_tokens, self.cost]):
            return Output(reply, latency=latency)
        parsed = json_or_missing(reply)

        def pick(path: str | None) -> Any:
            return picker(path)(parsed) if path else MISSING

        value = pick(self.output)
        calls = pick(self.tool_calls)
        if self.output and value is MISSING:
            raise TrialFailed(f"the reply has no `{self.output}`: {as_text(reply)}")
        if self.tool_calls and parsed is MISSING:
            raise TrialFailed(f"the reply is not JSON, so its tool calls cannot be read: {reply}")
        if self.tool_calls and _may_have_missed(self.tool_calls, calls, parsed):
            _refuse_missed_calls(self.tool_calls, parsed, value)
        context = read_context(self.context, parsed) if self.context else None
        return Output(
            value if self.output else reply,
            tool_calls=read_tool_calls(calls),
            tool_results=read_tool_results(calls, parsed),
            context=context,
            input_tokens=whole(pick(self.input_tokens)),
            output_tokens=whole(pick(self.output_tokens)),
            cost=amount(pick(self.cost)),
            latency=latency,
            envelope=Envelope.around(value, parsed, context) if self.output and value is not parsed else None,
        )


def _may_have_missed(path: str, calls: Any, reply: Any) -> bool:
    """Whether the path found no call, and the app has not said itself that there was none."""
    if calls != []:
        return calls is MISSING
    gathers = "[]" in path or "[*]" in path  # which gives an empty list for a mistyped key too
    is_last_step = path == "toolCalls" and "steps" in reply  # of the Vercel AI SDK's result
    return gathers or is_last_step


def _refuse_missed_calls(path: str, reply: Any, output: Any) -> None:
    """Raises ConfigError where the reply has tool calls that the path misses.

    A reply may leave its calls out when there are none, so a wrong path shows only by calls that stand elsewhere.
    """
    places = sorted(_places_of_calls(reply, output, ()), key=len)
    if not places:
        return
    named = set(re.findall(r"[\w-]+", path))
    if _INDEX_OR_FILTER.search(path) and any(named.issuperset(keys) for keys in places):
        return  # the path has chosen among the calls, such as the last turn's
    raise ConfigError(
        f"The target's reply has nothing at `tool_calls: {path}`, but has tool calls under "
        f"`{'.'.join(places[0])[:100]}`. Correct the path, with `[]` after each list, as in `steps[].toolCalls[]`. "
        "Or have the reply list its calls under one key, which is `[]` when no tool is called."
    )


def _places_of_calls(part: Any, output: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if part is output:
        return
    if isinstance(part, list):
        for item in part:
            yield from _places_of_calls(item, output, keys)
    elif isinstance(part, dict):
        call = part["function"] if isinstance(part.get("function"), dict) else part
        listed = bool(keys) and "call" in keys[-1].lower()
        if call.keys() & {"name", "toolName"} and (listed or call.keys() & {"arguments", "input", "args"}):
            yield keys
            return
        for key, item in part.items():
            yield from _places_of_calls(item, output, (*keys, key))


class CodeSettings(TargetSettings):
    """What a target needs that runs the project's code."""

    timeout: float = Field(120, gt=0)
    """The seconds that one case may take before it fails."""
    setup: str | None = None
    """A shell command that builds the app. It runs once in each side's checkout, from the config's folder."""
    start: str | None = None
    """A shell command that serves the app on the port in `PORT`. It is started for each side, and stopped."""


class AppSettings(CodeSettings, ReplySettings):
    watch: list[str] = Field(default_factory=list)
    """Globs of every file that the answers depend on. With them, unchanged answers are reused."""
    version: str | None = Field(None, coerce_numbers_to_str=True)
    """A name for outside state, such as an index. Change it when that state changes."""


SettingsT = TypeVar("SettingsT", bound=AppSettings)


class AppTarget(Target, Generic[SettingsT]):
    """The user's own app. A subclass writes `call`, and passes the app's reply to `settings.read`."""

    runs_code = True

    def __init__(self, settings: SettingsT, project: Project, label: str, *own_files: str) -> None:
        """`label` names the app in reports. `own_files` are watched beside those that `watch` lists."""
        self.settings = settings
        self.project = project
        contents = project.watch(*own_files, globs=settings.watch)
        self.opaque = not settings.watch
        if not settings.tool_calls:
            self.missing_tool_calls_advice = "Set the target's `tool_calls` to their path in its reply."
        self.missing_context_advice = (
            None if settings.context else "Set the target's `context` to its path in the reply."
        )
        # The watched files say nothing of what a build or a service has taken in.
        self.reuses_answers = not (self.opaque or settings.setup or settings.start)
        unset = {name for name in ("setup", "start", "context", "stream") if getattr(settings, name, None) is None}
        identity = settings.model_dump(exclude={"timeout", *unset})
        self.info = TargetInfo(settings.key, label, fingerprint(identity, contents))

    def prepare(self, case: Case) -> CaseRun:
        key = fingerprint(self.info.fingerprint, case.inputs) if self.reuses_answers else None
        return CaseRun(case, request_key=key)

"""A promptfoo assertion to graders that pass and fail the same outputs."""

import csv
import re
from typing import Any

from msgspec import Struct, field
from pydantic import TypeAdapter

from evalfence.errors import ConfigError
from evalfence.files.json_values import json_or_missing
from evalfence.files.yaml import parse_yaml
from evalfence.graders.kinds import AnyGrader
from evalfence.integrations.promptfoo.providers import model_settings
from evalfence.integrations.promptfoo.source import Part, Source, Unconvertible, is_file
from evalfence.integrations.promptfoo.variables import convert_template, fill_in
from evalfence.records.names import as_text, fingerprint
from evalfence.records.settings import validated

Grader = dict[str, Any]

DEFAULT_JUDGE = "openai/gpt-6-luna"
DEFAULT_EMBEDDINGS = "openai/text-embedding-3-large"
_KEYS = ("type", "value", "threshold", "weight", "metric", "provider", "description")
_CONTAINS = re.compile(r"(?P<fold>i?)contains(-(?P<match>all|any))?")
_UNPADDED = {"type": "regex", "name": "space around the answer", "pattern": r"\A\s|\s\Z", "negate": True}
_SYMBOL = re.compile(r"[\\.^$*+?{}\[\]|()]")
_REGEX_TOKEN = re.compile(r"\\.|\[\^\]|\[(?:\\.|[^\]\\])*\]|\$", re.DOTALL)
_ADVICE = {
    "javascript": "rewrite it as a `node` grader",
    "python": "rewrite it as a `python` grader, a `function(output, case)`",
    "cost": "the gate limits the whole suite's mean, under `gate.cost`",
    "latency": "the gate limits the whole suite's percentiles, under `gate.latency_p95`",
}


_validate_grader = TypeAdapter[Any](AnyGrader).validate_python


class Assertions(Struct):
    source: Source
    folder: str  # for judges' files
    judges: dict[str, dict[str, Any]] = field(default_factory=dict)
    rubric_variables: dict[str, set[str]] = field(default_factory=dict)  # by judge file

    def graders(self, assertion: Part, variables: dict[str, Any], options: dict[str, Part]) -> list[Grader]:
        """The graders for an assertion. Raises Unconvertible where none would give the same verdicts."""
        written = assertion.mapping()
        if written.get("weight") == 0:
            raise Unconvertible("with a weight of 0 it never fails")
        unsupported: list[str] = [key for key in ("transform", "postprocess") if key in options]
        unsupported += [key for key in written if key not in _KEYS]
        if unsupported:
            raise Unconvertible(f"it depends on `{unsupported[0]}`")
        kind = str(written.get("type")).removeprefix("not-")
        negate = kind != written.get("type")
        value = written.get("value")
        if kind in _ADVICE:
            raise Unconvertible(_ADVICE[kind])
        value = self.source.value(str(value)) if is_file(value) else value
        if kind == "llm-rubric":
            graders = [self._judge(assertion, value, options)]
        elif kind == "similar":
            model = self._model(assertion, options, "embedding", DEFAULT_EMBEDDINGS)
            references = _not_empty(fill_in(value, variables, self.source))
            graders = [{"type": "similar", "value": references, "threshold": written.get("threshold", 0.75), **model}]
        else:
            graders = _code_graders(kind, fill_in(value, variables, self.source), negate)
            graders[0]["verbatim"] = True  # promptfoo keeps look-alike characters apart
        if negate:
            graders[0]["negate"] = True
        try:
            validated(_validate_grader, graders[0], lambda _: "it is not valid")
        except ConfigError as error:
            raise Unconvertible(str(error).rstrip(".")) from None
        return graders

    def _judge(self, assertion: Part, value: Any, options: dict[str, Part]) -> Grader:
        if "rubricPrompt" in options or assertion["threshold"].value is not None:
            raise Unconvertible("a judge gives pass or fail, with no `threshold` or `rubricPrompt`")
        if not isinstance(value, str):
            raise Unconvertible("its rubric is not text")
        rubric, variables = convert_template(_not_empty(value), self.source)
        settings = self._model(assertion, options, "text", DEFAULT_JUDGE) | {"rubric": rubric}
        words = "-".join(re.findall(r"[a-z0-9]+", value.lower())[:5])[:40] or "judge"
        name = f"{self.folder}/{words}.yaml"
        if self.judges.setdefault(name, settings) != settings:
            name = f"{self.folder}/{words}-{fingerprint(settings)[:8]}.yaml"
        self.judges[name] = settings
        self.rubric_variables[name] = variables
        return {"type": "judge", "judge": name, "trust": "unchecked"}

    def _model(self, assertion: Part, options: dict[str, Part], use: str, default: str) -> dict[str, Any]:
        provider = assertion["provider"] if assertion["provider"].value else options.get("provider")
        # One provider for all of a test's assertions is most often a chat model, which cannot embed.
        for_every_use = not assertion["provider"].value
        if provider and isinstance(provider.value, dict) and "id" not in provider.value:
            provider = provider[use]
            for_every_use = False
        if provider and provider.value:
            settings = model_settings(provider, self.source)
            if use == "text":
                return settings
            if not for_every_use or "embed" in str(provider.value):
                return {name: value for name, value in settings.items() if name not in ("api", "params")}
        self.source.note(f"`{assertion['type'].value}`", f"where no model is named, {default} was chosen.")
        return {"model": default}


def _code_graders(kind: str, value: Any, negate: bool) -> list[Grader]:
    contains = _CONTAINS.fullmatch(kind)
    if contains:
        return [_contains(_not_empty(value), bool(contains["fold"]), contains["match"])]
    match kind:
        case "equals" if value is not None:
            return _equals(value, negate)
        case "starts-with":  # `starts_with` skips leading space
            return [_regex(rf"\A{_literal(_text(_not_empty(value)))}")]
        case "regex":
            return [_regex(_from_javascript(_text(_not_empty(value))))]
        case "is-json":
            schema = parse_yaml(value, "its schema").value if isinstance(value, str) else value
            return [{"type": "json_schema"} | ({"schema": schema} if schema else {})]
    raise Unconvertible("it has no value" if kind == "equals" else "no grader checks the same")


def _contains(value: Any, ignore_case: bool, match: str | None) -> Grader:
    if match and isinstance(value, str):
        value = [piece.strip() for piece in next(csv.reader([value.replace("\n", " ")], skipinitialspace=True))]
    if isinstance(value, dict) or isinstance(value, list) != bool(match):
        raise Unconvertible("its value does not fit its type")
    pieces = [_not_empty(_text(piece)) for piece in (value if match else [value])]
    # `contains` trims what it looks for, and does not find 18 in 180.
    if not any(end.isdigit() or end.isspace() for piece in pieces for end in (piece[0], piece[-1])):
        grader = {"type": "contains", "value": pieces if match else pieces[0], "ignore_case": ignore_case}
        return grader | ({"match": match} if match else {})
    literals = [_literal(piece) for piece in pieces]
    pattern = "|".join(literals)
    if match == "all":
        pattern = r"(?s)\A" + "".join(f"(?=.*{each})" for each in literals)
    return _regex(f"(?i){pattern}" if ignore_case else pattern)


def _equals(value: Any, negate: bool) -> list[Grader]:
    if isinstance(value, dict | list):
        return [{"type": "json_schema", "schema": {"const": value}}]
    text = _text(value)
    # `exact` trims, makes line ends alike, and compares JSON by its fields.
    if negate or text != text.strip() or "\n" in text or isinstance(json_or_missing(text), dict | list):
        return [_regex(rf"\A{_literal(text)}\Z")]
    return [{"type": "exact", "value": text}, dict(_UNPADDED)]


def _from_javascript(pattern: str) -> str:
    r"""A JavaScript pattern as a Python one. There `$` is the very end, and \d, \w and \b know only ASCII."""
    if re.search(r"\\[AZzpPkc]", pattern.replace("\\\\", "")):
        raise Unconvertible("one of its escapes means something else outside JavaScript")
    same = _REGEX_TOKEN.sub(lambda token: {"$": r"\Z", "[^]": r"[\s\S]"}.get(token[0], token[0]), pattern)
    return f"(?a){same}" if re.search(r"\\[dwbDWB]", pattern) else same


def _regex(pattern: str) -> Grader:
    return {"type": "regex", "pattern": pattern}


def _literal(text: str) -> str:
    """A pattern that matches just this text. Unlike re.escape it leaves spaces alone, as people must read it."""
    return _SYMBOL.sub(r"\\\g<0>", text)


def _text(value: Any) -> str:
    return as_text(value).removesuffix(".0") if isinstance(value, float) else as_text(value)


def _not_empty(value: Any) -> Any:
    if value in (None, "", []):
        raise Unconvertible("its value is empty")
    return value

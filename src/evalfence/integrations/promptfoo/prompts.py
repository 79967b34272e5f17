"""A promptfoo prompt to a prompt file."""

import re
from typing import Any

from msgspec import Struct

from evalfence.files.json_values import json_or_missing
from evalfence.integrations.promptfoo.source import Part, Source, Unconvertible, is_code, is_data, is_file
from evalfence.integrations.promptfoo.variables import convert_template

_PATH = re.compile(r"[^\s{}]+\.(txt|md|j2|json|jsonl|ya?ml|csv)|exec:.*|\w+://\S+")
_SEPARATOR = re.compile(r"^[ \t]*---[ \t]*$", re.MULTILINE)


class Prompt(Struct):
    content: str | list[dict[str, Any]]  # text, or messages
    variables: set[str]
    file: str | None = None  # the team's own file, where evalfence reads it as promptfoo does


def convert_prompts(declared: Part, source: Source) -> list[Prompt]:
    entries = declared.listed()
    if isinstance(declared.value, dict):  # files to their labels
        entries = [Part(name, declared[name].where) for name in declared.value]
    prompts = []
    for entry in entries:
        try:
            prompts += _prompts_of(entry, source)
        except Unconvertible as why:
            source.note(entry.where, f"the prompt was not converted: {why}.")
    return prompts


def _prompts_of(entry: Part, source: Source) -> list[Prompt]:
    """The prompts that one entry stands for: itself, or those in the files that it names."""
    text = entry.value
    if isinstance(text, dict):
        source.note_others(entry, ("id", "raw", "label"))
        text = text.get("raw") or text.get("id")
    if not isinstance(text, str):
        return [_prompt(text, source)]
    if not (is_file(text) or _PATH.fullmatch(text) or (is_code(text) and " " not in text)):
        return [_prompt(text, source)]
    return [prompt for name in source.files(text) for prompt in _prompts_in(name, entry.where, source)]


def _prompts_in(name: str, where: str, source: Source) -> list[Prompt]:
    if name.lower().endswith((".csv", ".jsonl")):
        raise Unconvertible("it is a table of prompts")
    content = source.value(name) if is_data(name) else source.text(name)
    pieces = [content]
    if name.endswith(".txt"):
        pieces = [piece.strip() for piece in _SEPARATOR.split(content) if piece.strip()]
    prompts = [_prompt(piece, source) for piece in pieces]
    # A `.txt` file is sent without the space around it, and any other as it is.
    whole = content.strip() if name.endswith(".txt") else content
    is_whole_file = [prompt.content for prompt in prompts] == [whole]
    # evalfence takes messages from a YAML or JSON file, and text from any other.
    if is_whole_file and is_data(name) == isinstance(content, list):
        prompts[0].file = name
    else:
        source.note_copy(where, name)
    return prompts


def _prompt(content: Any, source: Source) -> Prompt:
    messages = json_or_missing(content)
    if isinstance(content, str) and not isinstance(messages, list):
        if content.lstrip().startswith("[") and '"role"' in content:
            raise Unconvertible("its template builds the list of messages")
        return Prompt(*convert_template(content, source))
    if not isinstance(messages, list) or not all(map(_is_text_message, messages)):
        raise Unconvertible("it is neither text nor a list of text messages")
    converted = []
    variables: set[str] = set()
    for message in messages:
        text, names = convert_template(message["content"], source)
        converted.append(message | {"content": text})
        variables |= names
    return Prompt(converted, variables)


def _is_text_message(message: Any) -> bool:
    return isinstance(message, dict) and isinstance(message.get("content"), str) and not is_file(message["content"])

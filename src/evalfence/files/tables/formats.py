"""The formats that a file of rows can have, which its extension tells apart."""

from pathlib import PurePath
from typing import Literal

Format = Literal["jsonl", "json", "yaml", "csv", "tsv", "xlsx"]

_BY_EXTENSION: dict[str, Format] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".csv": "csv",
    ".tsv": "tsv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
}


def format_of(name: str | PurePath) -> Format | None:
    return _BY_EXTENSION.get(PurePath(name).suffix.lower())

"""A row as the text of each format."""

import json
import re
from collections.abc import Mapping
from typing import Any

from evalfence.errors import ConfigError
from evalfence.records.names import as_text

# JSON allows these as they are, but YAML refuses or folds them.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+@-]")
_NUMBER = re.compile(r"\s*[+-]?[\d.,]*%?\s*")


def as_json(value: Any, ascii_only: bool = False, indent: str | None = None) -> str:
    """The value as JSON that is also valid YAML."""
    text = json.dumps(value, ensure_ascii=ascii_only, indent=indent)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def as_yaml_item(row: Any, ascii_only: bool = False) -> str:
    """The row as an item of a YAML list, with a field on each line."""
    if not isinstance(row, Mapping):
        return f"- {as_json(row, ascii_only)}"
    lines = []
    for name, value in row.items():
        key = name if name.isascii() and name.isidentifier() else as_json(name, ascii_only)
        lines.append(f"{key}: {as_json(value, ascii_only)}")
    return "- " + "\n  ".join(lines)


def as_cell(value: Any, remedy: str) -> str:
    """A value as a cell's text. It refuses a formula, since any escape would also reach the target."""
    text = "" if value is None else as_text(value)
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        raise ConfigError(f"a spreadsheet would take the cell {text[:40]!r} for a formula. {remedy}")
    return text


def quoted(cell: str, separator: str, always: bool = False) -> str:
    """The cell, in quotes if it needs them."""
    is_plain = cell == cell.strip() and not any(mark in cell for mark in (separator, '"', "\n", "\r"))
    # A spreadsheet may split at another separator than the file's, and find a formula after it.
    hides_formula = re.search(r"[,;\t]\s*[=+@-]", cell)
    if always or hides_formula or not is_plain:
        return '"' + cell.replace('"', '""') + '"'
    return cell

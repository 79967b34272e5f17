"""The file of labels that `evalfence label` writes, and `calibrate` reads."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from evalfence.authoring.label_sample import Item
from evalfence.errors import ConfigError
from evalfence.files.project import Project
from evalfence.files.tables.read import read_rows
from evalfence.files.tables.source import TableSource
from evalfence.files.text import write_atomically
from evalfence.records.names import as_text, fold

_STOP_WORDS = re.compile(
    "a|an|and|are|as|at|be|but|by|does|doesn|for|from|has|in|is|isn|it|its|no|not|of|on|or|should|that|the|this"
    "|to|too|very|was|way|with"
)


class LabelsFile:
    def __init__(self, path: Path) -> None:
        if path.suffix != ".jsonl":
            raise ConfigError(f"{path}: labels are written as JSON Lines. End the name with .jsonl.")
        self.path = path
        begun = path.exists() and path.read_bytes().strip()
        rows = read_rows(TableSource(path=path.name), Project.at(path.parent)) if begun else ()
        self.rows: list[dict[str, Any]] = [row.values for row in rows]

    def add(self, item: Item, label: str, reason: str) -> None:
        case = item.case
        about = {
            "id": item.id,
            "case": case.id,
            "category": case.category,
            "model": item.output.model,
            "expected": case.expected,
        }
        row = about | case.inputs | item.result
        row |= {"output": item.output.text(), "label": label, "reason": reason or None}
        row["label_stratum"] = asdict(item.stratum)
        self.rows.append({name: value for name, value in row.items() if value is not None or name in case.inputs})
        self._save()

    def undo(self) -> None:
        self.rows.pop()
        self._save()

    def _save(self) -> None:
        write_atomically(self.path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in self.rows))

    def reasons(self) -> list[list[str]]:
        """The reasons given for failures, grouped by the words that they share, the largest group first."""
        texts = [as_text(row.get("reason") or "").strip() for row in self.rows]
        waiting = [(text, _stems(text)) for text in texts if text]
        groups = []
        while waiting:
            counts = Counter(stem for _, stems in waiting for stem in sorted(stems))
            commonest, _ = counts.most_common(1)[0]
            groups.append([text for text, stems in waiting if commonest in stems])
            waiting = [(text, stems) for text, stems in waiting if commonest not in stems]
        return groups


def _stems(text: str) -> set[str]:
    """The first letters of each word that carries meaning, or else the whole text."""
    words = re.findall(r"\w\w+", fold(text))
    return {word[:5] for word in words if not _STOP_WORDS.fullmatch(word)} or {fold(text)}

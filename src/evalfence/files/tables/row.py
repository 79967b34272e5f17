"""One row of any format."""

from typing import Any

from msgspec import Struct


class Row(Struct):
    values: dict[str, Any]
    file: str  # from the repository's root
    line: int  # where the row starts
    from_cells: bool = False  # CSV, TSV and xlsx: every cell is text, and blank is the only way to omit one
    warning: str | None = None

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}"

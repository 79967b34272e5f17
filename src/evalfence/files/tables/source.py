"""How a config names a file of rows."""

import codecs
from typing import Annotated, Any, ClassVar

import webencodings
from pydantic import Field, field_validator, model_validator

from evalfence.errors import ConfigError
from evalfence.records.names import fold
from evalfence.records.settings import Settings


class TableSource(Settings):
    unknown_key_advice: ClassVar[str] = "Cases go in a file of their own, which `path` names."
    path: str = Field(min_length=1)
    """A path or glob: .jsonl, .json, .yaml, .csv, .tsv or .xlsx."""
    columns: dict[str, str] = Field(default_factory=dict)
    """New names for the file's columns, as `expected: answer` or `category: metadata.topic`."""
    split: dict[str, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    """The columns whose cells hold several values, each with its separator, as `expected: ";"`."""
    header: list[str] | None = Field(default=None, min_length=1)
    """The columns' names, for a file that has no header row."""
    rows: str | None = None
    """The key that holds the rows in JSON or YAML, or the sheet in xlsx."""
    encoding: str = "utf-8"
    """The text encoding of a file that has no byte-order mark, such as cp1252."""

    @model_validator(mode="before")
    @classmethod
    def _from_bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @field_validator("columns", "split", "header")
    @classmethod
    def _distinct_names(cls, names: Any) -> Any:
        folded = [fold(name) for name in names or ()]
        if not all(folded) or len(set(folded)) < len(folded):
            raise ValueError("a name is blank or given twice. Give each column a name of its own")
        return names

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            known = webencodings.lookup(name) or webencodings.lookup(codecs.lookup(name).name)
        except LookupError:
            known = None
        if not known:
            raise ValueError(f"`{name}` is not a known encoding. Try cp1252, utf-16le, macintosh or shift_jis")
        return str(known.name)

    def refuse_rows(self, filename: str) -> None:
        """Refuses `rows` for a file that has no key or sheet for it to name."""
        if self.rows is not None:
            raise ConfigError(
                f"{filename}: the file holds just its rows, with no key or sheet `{self.rows}`. Leave out `rows`."
            )

    def remedy(self, edit: str, setting: str) -> str:
        """The ways to have a file read: by changing it, or by a setting."""
        return f"{edit}, or {setting}."


class BareFile(TableSource):
    """A file that no config names. Its errors offer no setting, since there is nowhere to put one."""

    def remedy(self, edit: str, setting: str) -> str:
        return f"{edit}."

"""Every row of the files that a source names."""

from collections.abc import Iterator
from pathlib import PurePath

from evalfence.errors import ConfigError
from evalfence.files.project import Project, Role
from evalfence.files.tables.columns import rename
from evalfence.files.tables.delimited import delimited_rows
from evalfence.files.tables.documents import json_rows, yaml_rows
from evalfence.files.tables.formats import format_of
from evalfence.files.tables.row import Row
from evalfence.files.tables.source import TableSource
from evalfence.files.tables.split import split_cells
from evalfence.files.text import decode

__all__ = ["Row", "read_rows"]


def read_rows(source: TableSource, project: Project, role: Role = "cases") -> Iterator[Row]:
    for name in project.glob(source.path):
        if PurePath(name).name.startswith("~$"):  # Excel's lock file, there while the workbook is open
            continue
        rows = _file_rows(project.read_bytes(name, role), project.path_from_root(name), source)
        if source.columns:
            rows = rename(rows, source.columns)
        if source.split:
            rows = split_cells(rows, source.split)
        yield from rows


def _file_rows(content: bytes, filename: str, source: TableSource) -> Iterator[Row]:
    if content.startswith(b"version https://git-lfs."):
        raise ConfigError(
            f"{filename}: this is a Git LFS pointer, not the file that it stands for. "
            "Run `git lfs pull`, or set `lfs: true` on your workflow's checkout step."
        )
    file_format = format_of(filename)
    if file_format is None:
        raise ConfigError(f"{filename}: the format is not known. Save it as .jsonl, .json, .yaml, .csv, .tsv or .xlsx.")
    if file_format == "xlsx":
        from evalfence.files.tables.workbook import workbook_rows  # openpyxl is slow to import

        if source.encoding != "utf-8":
            raise ConfigError(f"{filename}: a workbook gives its own encoding. Leave out `encoding`.")
        return workbook_rows(content, filename, source)
    text = _text(content, filename, source)
    if file_format in ("csv", "tsv"):
        source.refuse_rows(filename)
        return delimited_rows(text, filename, source)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if file_format == "yaml":
        return yaml_rows(text, filename, source)
    return json_rows(text, filename, source)


def _text(content: bytes, filename: str, source: TableSource) -> str:
    """Decodes a file of rows, and refuses one that is plainly something else."""
    if content.startswith(b"PK\x03\x04"):
        raise ConfigError(
            f"{filename}: this is a workbook or a zip archive, not text. If it is a workbook, end its name with .xlsx."
        )
    text = decode(content, filename, source.encoding, _encoding_remedy(source, "cp1252")).lstrip("\ufeff")
    if "\0" in text[:4]:
        raise ConfigError(
            f"{filename}: the file starts with zero bytes, as UTF-16 and UTF-32 do. "
            + _encoding_remedy(source, "utf-16le")
        )
    if text.startswith("```"):
        raise ConfigError(f"{filename}:1: the file starts with a Markdown code fence. Remove the lines of backticks.")
    return text


def _encoding_remedy(source: TableSource, example: str) -> str:
    return source.remedy("Save it as UTF-8", f"set `encoding` beside its `path`, such as `encoding: {example}`")

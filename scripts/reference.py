"""Writes the files that are generated from the code: the command reference and the JSON Schemas."""

from pathlib import Path

import click

from evalfence.authoring.schema import FILE_NAMES, schema_text
from evalfence.cli import evalfence

ROOT = Path(__file__).resolve().parents[1]
MARK = "<!-- The rest is written by `python scripts/reference.py`. -->\n"


def command_page():
    kept = (ROOT / "docs/cli.md").read_text(encoding="utf-8").partition(MARK)[0]
    top = click.Context(evalfence, info_name="evalfence", terminal_width=110, **evalfence.context_settings)
    contexts = [top, *(click.Context(command, top, name) for name, command in sorted(evalfence.commands.items()))]
    return kept + MARK + "".join(f"\n## {c.command_path}\n\n```text\n{c.get_help()}\n```\n" for c in contexts)


def generated():
    return {"docs/cli.md": command_page()} | {f"schema/{name}": schema_text(kind) for kind, name in FILE_NAMES.items()}


if __name__ == "__main__":
    for name, text in generated().items():
        (ROOT / name).write_text(text, encoding="utf-8", newline="\n")

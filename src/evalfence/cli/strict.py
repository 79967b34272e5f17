"""What holds for every command before it starts: no option is dropped, and no earlier report passes for its own."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from evalfence.cli.options import REPORTS

# An empty value is usually a shell variable that is not set. For these it has a meaning: no text, and nobody.
_MAY_BE_EMPTY = ("expected", "accept")


class StrictGroup(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command:
            _inspect(click.Context(command, ctx, name, resilient_parsing=True, ignore_unknown_options=True), arguments)
        return name, command, arguments


def _inspect(context: click.Context, arguments: list[str]) -> None:
    """Looks at the options as they were typed, since click keeps only the last of one that is repeated."""
    values, left_over, given = context.command.make_parser(context).parse_args(list(arguments))
    if any("--help" in option.opts for option in given):
        return
    _void_reports(values)
    for option, times in Counter(given).items():
        if not isinstance(option, click.Option) or option.is_flag:
            continue
        flag = option.opts[0]
        if times > 1 and not option.multiple:
            raise click.UsageError(f"{flag} is given {times} times, and `{context.info_name}` takes one.", context)
        value = values.get(option.name or "")
        if "" in (value if isinstance(value, list) else [value]) and option.name not in _MAY_BE_EMPTY:
            raise click.UsageError(f"{flag} is empty. Give it a value, or leave it out.", context)
    if left_over and left_over[0].endswith((".yaml", ".yml")):
        raise click.UsageError(
            f"Found {left_over[0]} with no option before it. Repeat --config, or put its glob in quotes.", context
        )


def _void_reports(values: dict[str, Any]) -> None:
    for kind in REPORTS:
        if isinstance(values.get(kind), str):
            from evalfence.report.unfinished import void_report

            void_report(Path(values[kind]), kind)

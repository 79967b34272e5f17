"""The commands that record runs and decide on them."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalfence.cli import options
from evalfence.cli.options import FILE

if TYPE_CHECKING:
    from evalfence.cli.invocation import Invocation

_accept = click.option("--accept", metavar="WHO", help="Let a block through, in this person's name.")
_shard = click.option("--shard", metavar="I/N", help="Run one part of N and store it with --out, for `merge`.")
_dry_run = click.option("--dry-run", is_flag=True, help="Give the calls and their estimated cost, and make none.")
_baseline = click.option("--baseline", type=FILE, help="A run that `evalfence run` stored.")
_base = click.option("--base", metavar="REF", help="Evaluate this git ref as the baseline. [default: the main branch]")
_part = options.together(
    click.option("--case", "cases", multiple=True, metavar="ID", help="Replay this case and show it, with no verdict."),
    click.option(
        "--category", "categories", multiple=True, metavar="NAME", help="The same for a category. Repeat either."
    ),
)


def _whole_or_part(flags: dict[str, Any]) -> "Invocation":
    from evalfence.cli.invocation import Invocation
    from evalfence.cli.replaying import Replaying

    return Replaying(flags) if flags["cases"] or flags["categories"] else Invocation(flags)


@click.command()
@click.option("--out", type=FILE, help="Where to store the run.")
@click.option("--baseline", type=FILE, help="The last baseline: reuse its answers and carry its history forward.")
@_part
@_shard
@_dry_run
@options.running
@options.reports()
def run(**flags: Any) -> int:
    """Record a run that can serve as a baseline."""
    return _whole_or_part(flags).run()


@click.command()
@_baseline
@_base
@click.option("--out", type=FILE, help="Store this side's run too.")
@_accept
@_part
@_shard
@_dry_run
@options.running
@options.reports()
def check(**flags: Any) -> int:
    """Gate the working tree against a baseline."""
    return _whole_or_part(flags).check()


@click.command()
@click.argument("shards", type=FILE, nargs=-1, required=True)
@_baseline
@_base
@click.option("--out", type=FILE, help="Where to store the whole run.")
@_accept
@options.running
@options.reports()
def merge(shards: tuple[Path, ...], **flags: Any) -> int:
    """Join shards, and finish the `run` or `check` that made them."""
    from evalfence.cli.invocation import Invocation

    return Invocation(flags).merge(shards)


@click.command()
@click.argument("baseline", type=FILE)
@click.argument("candidate", type=FILE)
@_accept
@options.reports()
def compare(baseline: Path, candidate: Path, **flags: Any) -> int:
    """Decide on two stored runs, with no calls."""
    from evalfence.cli.invocation import Invocation

    return Invocation(flags).compare(baseline, candidate)


@click.command()
@click.option("--model", "models", multiple=True, metavar="PROVIDER/NAME", help="A model to try. Repeat it for more.")
@click.option("--prompt", "prompts", multiple=True, type=FILE, help="A prompt file to try. Repeat it for more.")
@click.option("--judge", type=FILE, help="A pairwise judge that rates each variant against the baseline.")
@_baseline
@options.running
@options.reports("json", "markdown", "html")
def experiment(models: tuple[str, ...], prompts: tuple[Path, ...], **flags: Any) -> int:
    """Try other models or prompts, and find the cheapest that passes the gate."""
    from evalfence.cli.invocation import Invocation

    return Invocation(flags).experiment(models, prompts)


@click.command()
@click.argument("phase", type=click.Choice(["evaluate", "upload", "publish"]), required=False)
def action(phase: str | None) -> int:
    """The GitHub Action's entry point. With no PHASE it runs all three."""
    from evalfence.github.action.main import run_action

    return run_action(dict(os.environ), phase)


COMMANDS = (run, check, merge, compare, experiment, action)

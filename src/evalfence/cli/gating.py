"""The commands that record runs and decide on them."""

import os
from pathlib import Path
from typing import Any, Literal

import click

from evalfence.cli import options
from evalfence.cli.options import FILE, REPORTS, refuse
from evalfence.cli.suites import names_several

_accept = click.option("--accept", metavar="WHO", help="Let a block through, in this person's name.")
_shard = click.option("--shard", metavar="I/N", help="Run one part of N and store it with --out, for `merge`.")
_dry_run = click.option("--dry-run", is_flag=True, help="Give the calls and their estimated cost, and make none.")
_baseline = click.option("--baseline", type=FILE, help="A stored run. {suite} stands for the suite's name.")
_base = click.option("--base", metavar="REF", help="Evaluate this git ref as the baseline. [default: the main branch]")
_part = options.together(
    click.option("--case", "cases", multiple=True, metavar="ID", help="Replay this case and show it, with no verdict."),
    click.option(
        "--category", "categories", multiple=True, metavar="NAME", help="The same for a category. Repeat either."
    ),
)


def _gate(command: Literal["run", "check"], flags: dict[str, Any]) -> int:
    _refuse_idle_options(flags)
    if names_several(flags["config"]):
        from evalfence.cli.several import gate_several

        return gate_several(command, flags)
    flags["config"] = Path(flags["config"][0])
    if flags["cases"] or flags["categories"]:
        from evalfence.cli.replaying import Replaying

        return Replaying(flags).gate(command)
    from evalfence.cli.invocation import Invocation

    return Invocation(flags).gate(command)


def _refuse_idle_options(flags: dict[str, Any]) -> None:
    """Refuses an option that another would leave with no effect."""
    of_a_verdict = ["accept", "markdown", "html", "junit"]
    if flags["baseline"] and flags.get("base"):
        raise click.UsageError("Give --baseline or --base, not both.")
    if flags.get("dry_run"):
        refuse(flags, [*of_a_verdict, "out", "shard"], "--dry-run runs nothing and gives no verdict")
    if flags.get("cases") or flags.get("categories"):
        refuse(flags, [*of_a_verdict, "shard"], "--case and --category give no verdict")
    if flags.get("shard"):
        refuse(flags, ["accept", "base", *REPORTS], "A shard gives no verdict until `evalfence merge`")


@click.command()
@click.option("--out", type=FILE, help="Where to store the run. {suite} stands for the suite's name.")
@click.option("--baseline", type=FILE, help="The last baseline: reuse its answers and carry its history forward.")
@_part
@_shard
@_dry_run
@options.configs
@options.running
@options.reports()
def run(**flags: Any) -> int:
    """Record a run that can serve as a baseline."""
    return _gate("run", flags)


@click.command()
@_baseline
@_base
@click.option("--out", type=FILE, help="Store this side's run too. {suite} stands for the suite's name.")
@_accept
@_part
@_shard
@_dry_run
@options.configs
@options.running
@options.reports()
def check(**flags: Any) -> int:
    """Gate the working tree against a baseline."""
    return _gate("check", flags)


@click.command()
@click.argument("shards", type=FILE, nargs=-1, required=True)
@_baseline
@_base
@click.option("--out", type=FILE, help="Where to store the whole run.")
@_accept
@options.config
@options.running
@options.reports()
def merge(**flags: Any) -> int:
    """Join shards, and finish the `run` or `check` that made them."""
    from evalfence.cli.invocation import Invocation

    _refuse_idle_options(flags)
    return Invocation(flags).merge(flags["shards"])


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
@options.config
@options.running
@options.reports("json", "markdown", "html")
def experiment(models: tuple[str, ...], prompts: tuple[Path, ...], **flags: Any) -> int:
    """Try other models or prompts, and find the cheapest that passes the gate."""
    from evalfence.cli.experimenting import Experimenting

    return Experimenting(flags).experiment(models, prompts)


@click.command()
def action() -> int:
    """The GitHub Action's entry point."""
    from evalfence.github.action.main import run_action

    return run_action(dict(os.environ))


COMMANDS = (run, check, merge, compare, experiment, action)

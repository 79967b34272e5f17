"""The commands that record runs and decide on them."""

import os
from pathlib import Path
from typing import Any, Literal

import click

from evalfence.cli import options
from evalfence.cli.options import FILE, REPORTS, refuse
from evalfence.cli.suites import names_several

_accept = click.option("--accept", metavar="WHO", help="Allow a blocked change on purpose, and record who accepted it.")
_shard = click.option("--shard", metavar="I/N", help="Run part I of N of the cases. Store it with --out, for `merge`.")
_dry_run = click.option("--dry-run", is_flag=True, help="Estimate the calls and their cost, without making any.")
_baseline = click.option(
    "--baseline", type=FILE, help="The run to compare with, stored by `run --out`. {suite} stands for the suite's name."
)
_base = click.option("--base", metavar="REF", help="Compare with this branch or commit. [default: the main branch]")
_part = options.together(
    click.option(
        "--case",
        "cases",
        multiple=True,
        metavar="ID",
        help="Run only this case and show it in full, with no verdict. Repeat it for more.",
    ),
    click.option(
        "--category", "categories", multiple=True, metavar="NAME", help="Run only this category, in the same way."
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
@click.option(
    "--baseline", type=FILE, help="The previous baseline, whose answers are reused and whose history is kept."
)
@_part
@_shard
@_dry_run
@options.configs
@options.running
@options.reports()
def run(**flags: Any) -> int:
    """Run the suite and show its scores. With --out, store the run as a baseline."""
    return _gate("run", flags)


@click.command()
@_baseline
@_base
@click.option("--out", type=FILE, help="Also store the run of your change. {suite} stands for the suite's name.")
@_accept
@_part
@_shard
@_dry_run
@options.configs
@options.running
@options.reports()
def check(**flags: Any) -> int:
    """Compare your working tree with a baseline, and allow or block the change."""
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
    """Compare two stored runs and give the verdict, without making any call."""
    from evalfence.cli.invocation import Invocation

    return Invocation(flags).compare(baseline, candidate)


@click.command()
@click.option("--model", "models", multiple=True, metavar="PROVIDER/NAME", help="A model to try. Repeat it for more.")
@click.option("--prompt", "prompts", multiple=True, type=FILE, help="A prompt file to try. Repeat it for more.")
@click.option("--judge", type=FILE, help="A pairwise judge, to compare each variant's answers with the baseline's.")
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

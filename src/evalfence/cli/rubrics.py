"""`evalfence rubric`."""

from pathlib import Path

import click

from evalfence.cli.options import FILE


@click.command()
@click.argument("name", type=click.Choice(["faithful", "answers", "agrees", "refuses"]))
@click.option("--model", required=True, help="The judge's model, as provider/name.")
@click.option("--input", "question", default="question", show_default=True, help="The input that holds the question.")
@click.option("--out", type=FILE, help="The file to write, which must be new. By default, judges/NAME.yaml.")
def rubric(name: str, model: str, question: str, out: Path | None) -> None:
    """Write a judge's file from a ready rubric.

    The rubrics ask whether an output is faithful to the retrieved context, answers the question, agrees with the
    reference, or refuses when it should.
    """
    import json

    from evalfence.authoring.rubric import write_judge
    from evalfence.report.text import for_log

    path = out or Path("judges", f"{name}.yaml")
    write_judge(name, model, question, path)
    lines = [
        f"Wrote {path}. Fit its wording to your product, and add this under `graders`:",
        f"  - {{type: judge, judge: {json.dumps(path.as_posix())}, trust: advisory}}",
        "It is then shown and not counted. To make it count, label some outputs with `evalfence label`,",
        "run `evalfence calibrate --test`, and remove `trust`.",
    ]
    click.echo(for_log("\n".join(lines)))

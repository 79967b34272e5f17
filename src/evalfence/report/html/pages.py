"""Fills the templates. Jinja escapes all text, and the policy lets only our own script and styles run."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files

from markupsafe import Markup

from evalfence.gate.experiment import Experiment
from evalfence.gate.noise.intervals import interval
from evalfence.report import experiment as experiments
from evalfence.report.calibration_page import Block, Entries, Table
from evalfence.report.html import plots
from evalfence.report.html.cases import pack
from evalfence.report.judges import JUDGE_COLUMNS
from evalfence.report.text import one_line, printable
from evalfence.report.view import Setting, View, bill_text

_SCRIPTS = ("difference.js", "cases.js")
_MOST_ROWS = 500


def verdict_html(view: View) -> str:
    """It always has the cases' text: `case_text` is about what is shown to everyone who sees a pull request."""
    view = replace(view, setting=replace(view.setting, case_text=True))
    rows = [view.overall, *view.categories[:_MOST_ROWS], *view.graders[:_MOST_ROWS]] if view.overall else []
    return _page(
        "verdict.html",
        view=view,
        scale=plots.change_scale([row.row for row in rows]) if view.overall and view.overall.change else None,
        history=plots.history(view.verdict),
        cases=pack({"": view}),
    )


def experiment_html(experiment: Experiment, setting: Setting) -> str:
    setting = replace(setting, case_text=True, side="This variant")
    views = {variant.name: View(variant.verdict, setting) for variant in experiment.variants}
    return _page(
        "experiment.html",
        experiment=experiment,
        conclusion=experiments.conclusion(experiment),
        columns=experiments.columns(experiment),
        grid=experiments.grid(experiment),
        legend=experiments.LEGEND,
        notes=list(experiments.notes(experiment, setting)),
        plot=plots.cost_against_score(experiment),
        bill=bill_text(experiment.bill()),
        cases=pack(views or {"": View(experiment.baseline, setting)}),
    )


def calibration_html(title: str, conclusion: str, tone: str, blocks: Iterable[Block]) -> str:
    return _page("calibration.html", title=title, conclusion=conclusion, tone=tone, blocks=list(blocks))


def _page(template: str, **values: object) -> str:
    from jinja2 import Environment, FunctionLoader, StrictUndefined

    environment = Environment(
        loader=FunctionLoader(_asset), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"prose": _prose, "short": one_line, "count": "{:,}".format}
    environment.tests |= {"table": lambda it: isinstance(it, Table), "entries": lambda it: isinstance(it, Entries)}
    environment.globals |= {"interval": interval, "most_rows": _MOST_ROWS, "judge_columns": JUDGE_COLUMNS}
    style, script = _asset("report.css"), "".join(map(_asset, _SCRIPTS))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; base-uri 'none'; form-action 'none'"
    )
    return printable(environment.get_template(template).render(values, style=style, script=script, policy=policy))


def _asset(name: str) -> str:
    return (files("evalfence.report.html") / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _prose(text: str) -> Markup:
    """What stands between backticks becomes code."""
    parts = enumerate(one_line(text, 2000).split("`"))
    return Markup().join(Markup("<code>{}</code>").format(part) if index % 2 else part for index, part in parts)

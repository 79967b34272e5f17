"""One HTML file that needs no network. Jinja escapes all text, and the policy lets only our script and styles run."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import TYPE_CHECKING

from evalfence.records.wording import short_name
from evalfence.report.document import Document, Explorer, LabelForm, spans
from evalfence.report.formats.shorten import Limits, shortened
from evalfence.report.text import cut_and_say, printable

if TYPE_CHECKING:
    from jinja2 import Template

_LIMITS = Limits(rows=500, cases=500, sentences=500)
_SCRIPTS: dict[type, list[str]] = {Explorer: ["data.js", "case.js", "list.js"], LabelForm: ["labelling.js"]}


def render(document: Document) -> str:
    kinds = [type(block) for block in document.blocks]
    style = _asset("report.css")
    script = "".join(_asset(name) for kind in kinds for name in _SCRIPTS.get(kind, []))
    forms = "'self'" if LabelForm in kinds else "'none'"
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; base-uri 'none'; "
        f"form-action {forms}"
    )
    document = shortened(document, _LIMITS, rest_in="the JSON report")
    return printable(_template().render(document=document, style=style, script=script, policy=policy))


@cache
def _template() -> "Template":
    from jinja2 import Environment, FunctionLoader, StrictUndefined

    environment = Environment(
        loader=FunctionLoader(_asset), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        spans=spans, short=short_name, cut=cut_and_say, count="{:,}".format, type=lambda it: type(it).__name__
    )
    return environment.get_template("page.html")


def _asset(name: str) -> str:
    return (files("evalfence.report.formats") / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"

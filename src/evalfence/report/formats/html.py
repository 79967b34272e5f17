"""One HTML file that needs no network. Jinja escapes all text, and the policy lets only our script and styles run."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from evalfence.report.document import Document, spans
from evalfence.report.formats.shorten import Limits, shortened
from evalfence.report.text import one_line, printable

_LIMITS = Limits(rows=500, cases=500, sentences=500)


def render(document: Document) -> str:
    from jinja2 import Environment, FunctionLoader, StrictUndefined

    environment = Environment(
        loader=FunctionLoader(_asset), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(spans=spans, short=one_line, count="{:,}".format, type=lambda it: type(it).__name__)
    style = _asset("report.css")
    script = _asset("difference.js") + _asset("cases.js")
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; base-uri 'none'; form-action 'none'"
    )
    document = shortened(document, _LIMITS, rest_in="the JSON report")
    page = environment.get_template("page.html").render(document=document, style=style, script=script, policy=policy)
    return printable(page)


def _asset(name: str) -> str:
    return (files("evalfence.report.formats") / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"

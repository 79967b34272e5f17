"""Draws a comment in Chromium, styled after GitHub. The styles are ours, so GitHub's own page differs a little.

python scripts/comment_picture.py                      the demo's blocked comment, to docs/comment.png
python scripts/comment_picture.py COMMENT.md OUT.png   any other

The icons need an emoji font, such as Debian's fonts-noto-color-emoji.
"""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cmarkgfm
from cmarkgfm.cmark import Options

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.report.browser import chromium  # noqa: E402

ALERTS = {"NOTE": "#0969da", "TIP": "#1a7f37", "IMPORTANT": "#8250df", "WARNING": "#9a6700", "CAUTION": "#cf222e"}
STYLE = """
:root { color-scheme: light dark; --line: light-dark(#d1d9e0, #3d444d); --wash: light-dark(#f6f8fa, #151b23) }
body { margin: 0; font: 14px/1.5 Arial, sans-serif; overflow-wrap: break-word }
body { color: light-dark(#1f2328, #f0f6fc); background: light-dark(#fff, #0d1117) }
main { box-sizing: border-box; max-width: 860px; padding: 16px; border: 1px solid var(--line); border-radius: 6px }
main > *, details > :not(summary) { margin: 0 0 16px } main > :last-child { margin: 0 }
h3 { font-size: 1.25em } h4 { font-size: 1em } a { color: light-dark(#0969da, #4493f8) }
code { font: 85% ui-monospace, "Liberation Mono", monospace; padding: .2em .4em; border-radius: 6px }
:not(pre) > code { background: #818b981f }
pre { padding: 16px; overflow: auto; background: var(--wash); border-radius: 6px; line-height: 1.3 }
pre code { padding: 0 }
del, ins { text-decoration: none }
del { color: light-dark(#82071e, #ffdcd7); background: light-dark(#ffebe9, #67060c) }
ins { color: light-dark(#116329, #aff5b4); background: light-dark(#dafbe1, #033a16) }
table { display: block; overflow: auto; border-collapse: collapse }
td, th { padding: 6px 13px; border: 1px solid var(--line) } tbody tr:nth-child(even) { background: var(--wash) }
blockquote { padding: 8px 16px; border-left: 4px solid } blockquote > * { margin: 0 0 8px }
blockquote > :last-child { margin: 0 }
"""


def page(markdown: str) -> str:
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_HARDBREAKS
    html = cmarkgfm.github_flavored_markdown_to_html(markdown, options=options)
    for kind, colour in ALERTS.items():
        title = f'<blockquote style="border-color: {colour}"><p style="color: {colour}"><b>{kind.title()}</b></p><p>'
        html = html.replace(f"<blockquote>\n<p>[!{kind}]<br />", title)
    html = re.sub(r"(?m)(?:^|(?<=<code>))- .*", r"<del>\g<0></del>", html)
    html = re.sub(r"(?m)(?:^|(?<=<code>))\+ .*", r"<ins>\g<0></ins>", html)
    return f'<!doctype html><meta charset="utf-8"><style>{STYLE}</style><main>{html}</main>'


def main(arguments: list[str]) -> None:
    with TemporaryDirectory() as folder, chromium() as browser:
        source, picture = map(Path, arguments or [f"{folder}/comment.md", ROOT / "docs" / "comment.png"])
        if not arguments:
            demo = [sys.executable, "-m", "evalfence", "demo", "--markdown", source]
            subprocess.run(demo, check=True, stdout=subprocess.DEVNULL)
        drawn = Path(folder, "comment.html")
        drawn.write_text(page(source.read_text(encoding="utf-8")), encoding="utf-8")
        browser.get(drawn.as_uri())
        comment = browser.find_element("tag name", "main")
        browser.set_window_size(1000, comment.size["height"] + 300)
        picture.write_bytes(comment.screenshot_as_png)


if __name__ == "__main__":
    main(sys.argv[1:])

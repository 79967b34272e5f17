"""GitHub's Markdown, written so that foreign text stays text: no mention, link, image or markup."""

import re
from collections.abc import Iterable, Sequence

from evalfence.report.text import one_line

_MARKUP = re.compile(r"[\\`*_\[\]<>|~$&!]")
# A zero-width space is the only thing that stops a mention or an automatic link.
_AUTOLINK = re.compile(r"@|#|:(?=\S)|\bwww|\bGH", re.IGNORECASE)


def _fence_for(text: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", text)), default=0))


def code(text: str, limit: int = 160) -> str:
    text = one_line(text, limit)
    fence, gap = _fence_for(text, 1), " " if "`" in text else ""
    return f"{fence}{gap}{text}{gap}{fence}" if text else ""


def prose(text: str, limit: int = 700) -> str:
    """One of our sentences. What stands between backticks becomes code, and all the rest is escaped."""
    parts = one_line(text, limit).replace("``", "` `").split("`")
    return "".join(
        code(part, limit) if index % 2 else _AUTOLINK.sub("\\g<0>\u200b", _MARKUP.sub(r"\\\g<0>", part))
        for index, part in enumerate(parts)
    )


def fenced(lines: Iterable[str], language: str) -> str:
    text = "\n".join(lines)
    return f"{(fence := _fence_for(text, 3))}{language}\n{text}\n{fence}"


def table(header: Sequence[str], alignment: str, rows: Iterable[Sequence[str]]) -> str:
    """`alignment` has an `l` or an `r` for each column. A column with nothing in it is left out."""
    rows = list(rows)
    used = [index for index in range(len(header)) if any(row[index] for row in rows)]
    rule = [{"l": ":--", "r": "--:"}[side] for side in alignment]
    # A bar ends a cell even inside a code span.
    return "\n".join(
        "| " + " | ".join(row[i].replace("|", "\\|") for i in used) + " |" for row in (header, rule, *rows)
    )


def folded(summary: str, body: str) -> str:
    """`summary` is ours, and is not escaped."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def alert(kind: str, lines: Iterable[str]) -> str:
    return "\n".join(f"> {line}".rstrip() for line in (f"[!{kind}]", *lines))

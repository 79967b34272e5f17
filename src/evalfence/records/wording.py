"""Figures and names, as they stand in a sentence."""

from collections.abc import Iterable


def percent(score: float) -> str:
    """A score from 0 to 1 as a percentage. It never rounds up to a perfect score, or down to none."""
    rounded = round(abs(score) * 100, 1)
    if 1e-9 < score < 1 - 1e-9:
        rounded = min(max(rounded, 0.1), 99.9)
    return f"{rounded:g}%"


def points(change: float) -> str:
    """The size of a change in score, as in "2.5 points"."""
    size = round(abs(change) * 100, 1)
    return f"{size:g} point{'' if size == 1 else 's'}"


def counted(count: int, noun: str = "case") -> str:
    """A count with its noun, as in "1 case" and "1,200 cases"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def singular_or_plural(count: int, one: str, several: str) -> str:
    """The singular or the plural form, whichever agrees with `count`."""
    return one if count == 1 else several


def short_name(name: str, limit: int = 200) -> str:
    """A name of any usual length whole, and a longer one without its middle, since names often share a start."""
    if len(name) <= limit:
        return name
    return f"{name[: limit // 2]}…{name[-(limit // 2) :]}"


def name_list(names: Iterable[str], most: int = 5) -> str:
    """The first few names in backticks, and how many more there are."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f"`{short_name(name)}`" for name in names[:most]) + more

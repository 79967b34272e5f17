"""Figures and names, as they stand in a sentence."""

from collections.abc import Iterable


def percent(score: float) -> str:
    """Never rounds up to a perfect score, or down to none."""
    rounded = round(score * 100, 1)
    return f"{min(max(rounded, 0.1), 99.9) if 1e-9 < score < 1 - 1e-9 else abs(rounded):g}%"


def points(change: float) -> str:
    size = round(abs(change) * 100, 1)
    return f"{size:g} point{'' if size == 1 else 's'}"


def counted(count: int, noun: str = "case") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def agreeing(count: int, one: str, several: str) -> str:
    return one if count == 1 else several


def named(names: Iterable[str], most: int = 5) -> str:
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f"`{name[:80]}`" for name in names[:most]) + more

"""Reads an invoice's number and total. It is a few regular expressions, and no model."""

import itertools
import random
import re

TOTAL_LABELS = ["total", "amount due", "balance due"]
AMOUNT = re.compile(r"\d[\d,.']*[.,]\d\d\b")
NUMBER = re.compile(r"\b[A-Z]{1,4}-\d[\d-]*")
# An edit to the labels changes the luck, as an edit to a prompt does. The seed lets the demo be repeated.
LUCK = random.Random(" ".join(TOTAL_LABELS))
MISREADS = itertools.cycle([LUCK.random() < 0.3 for _ in range(100)])


def extract(inputs: dict[str, str]) -> dict[str, object]:
    text = scan(inputs["invoice"])
    lines = [line for line in text.lower().splitlines() if any(label in line for label in TOTAL_LABELS)]
    totals = [amount(written) for line in lines for written in AMOUNT.findall(line)]
    total = totals[-1] if totals else None
    number = NUMBER.search(text)
    return {"number": number and number.group(), "total": total}


def scan(text: str) -> str:
    """Stands in for a model's randomness: now and then it reads a 5 on a smudged invoice as a 6."""
    if "[smudged scan]" in text and next(MISREADS):
        return text.replace("5", "6")
    return text


def amount(written: str) -> float:
    """1,234.50 and 1.234,50 are the same amount."""
    return int(re.sub(r"\D", "", written)) / 100

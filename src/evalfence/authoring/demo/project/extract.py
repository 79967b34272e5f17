"""Reads an invoice's number and total. It is a few regular expressions, and no model."""

import re

TOTAL_LABELS = ["total", "amount due", "balance due"]
AMOUNT = re.compile(r"\d[\d,.']*[.,]\d\d\b")
NUMBER = re.compile(r"\b[A-Z]{1,4}-\d[\d-]*")


def extract(inputs: dict[str, str]) -> dict[str, object]:
    text = inputs["invoice"]
    lines = [line for line in text.lower().splitlines() if any(label in line for label in TOTAL_LABELS)]
    totals = [amount(written) for line in lines for written in AMOUNT.findall(line)]
    total = totals[-1] if totals else None
    number = NUMBER.search(text)
    return {"number": number and number.group(), "total": total}


def amount(written: str) -> float:
    """1,234.50 and 1.234,50 are the same amount."""
    return int(re.sub(r"\D", "", written)) / 100

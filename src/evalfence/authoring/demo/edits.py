"""The edits that the demo makes to its extractor, and the verdict that each should get."""

from msgspec import Struct


class Edit(Struct, frozen=True):
    intent: str
    old: str
    new: str
    verdict: str
    lesson: str


EDITS = (
    Edit(
        intent='A harmless edit: know "balance owed" as another label for the total.',
        old='TOTAL_LABELS = ["total", "amount due", "balance due"]',
        new='TOTAL_LABELS = ["total", "amount due", "balance due", "balance owed"]',
        verdict="allow",
        lesson="The edit changed no answer. The smudged invoice failed once by chance, and passed when it was run "
        "again. That is noise, so it is reported as flaky and does not block.",
    ),
    Edit(
        intent="A harmful edit: take the largest total, which on a discounted invoice is the gross amount.",
        old="total = totals[-1] if totals else None",
        new="total = max(totals) if totals else None",
        verdict="block",
        lesson="The overall score is still inside its margin, but one kind of invoice is now always wrong.",
    ),
)

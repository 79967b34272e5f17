"""A starter to replace: it routes tickets by keyword, so that the gate runs with no model and no key.

To see a block, delete the `refund` line in a pull request.
"""

KEYWORDS = {
    "refund": ("refund", "money back", "return"),
    "billing": ("charge", "invoice", "card", "payment"),
    "delivery": ("parcel", "deliver", "tracking"),
    "account": ("password", "sign in", "profile", "account"),
}


def route(inputs: dict[str, str]) -> str:
    ticket = inputs["input"].lower()
    return next((team for team, words in KEYWORDS.items() if any(word in ticket for word in words)), "other")

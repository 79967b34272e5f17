"""Calls, cost and time in words."""

from evalfence.gate.measures import dollars, seconds
from evalfence.records.run import Bill, Spend
from evalfence.records.wording import counted


def spend_text(spend: Spend, noun: str) -> str:
    calls = counted(spend.calls, noun)
    if not spend.calls:
        return calls
    return f"{calls} (cost unknown)" if spend.cost is None else f"{calls} ({dollars(spend.cost)})"


def bill_text(bill: Bill) -> str:
    judge = [spend_text(bill.judge, "judge call")] if bill.judge.calls else []
    return ", ".join([spend_text(bill.target, "call"), *judge, seconds(bill.seconds)])

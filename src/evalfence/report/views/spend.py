"""Calls, cost, time and reuse in words."""

from datetime import datetime, timedelta

from evalfence.gate.measures import dollars, seconds
from evalfence.records.run import Bill, Run, Spend
from evalfence.records.wording import counted


def spend_text(spend: Spend, noun: str) -> str:
    calls = counted(spend.calls, noun)
    if not spend.calls:
        return calls
    return f"{calls} (cost unknown)" if spend.cost is None else f"{calls} ({dollars(spend.cost)})"


def bill_text(bill: Bill) -> str:
    judge = [spend_text(bill.judge, "judge call")] if bill.judge.calls else []
    return ", ".join([spend_text(bill.target, "call"), *judge, seconds(bill.seconds)])


def reuse_text(run: Run, now: datetime) -> str:
    """How many of the run's answers were reused, of which there are some, and how old they are."""
    dates = run.reuse_dates()
    answers = sum(len(entry.trials) for entry in run.cases)
    return f"{len(dates):,} of {counted(answers, 'answer')} reused (up to {age_text(now - min(dates))} old)"


def age_text(age: timedelta) -> str:
    elapsed = age.total_seconds()
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if elapsed >= length:
            return counted(int(elapsed // length), unit)
    return counted(1, "minute")

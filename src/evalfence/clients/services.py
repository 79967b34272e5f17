"""The clients that targets and graders share during one command."""

from collections.abc import Awaitable, Callable, Mapping
from types import TracebackType
from typing import Self, TypeVar

from evalfence.clients.budget import Budget
from evalfence.clients.models.client import ModelClient, bill_control
from evalfence.clients.models.pacing import Pacer
from evalfence.clients.secrets import user_environment
from evalfence.clients.workers.caller import PROCESSES, Callers
from evalfence.clients.workers.function import Interpreter
from evalfence.errors import TrialFailed
from evalfence.records.run import Bill, Spend

T = TypeVar("T")


class Services:
    def __init__(
        self, env: Mapping[str, str], concurrency: int | None, interpreter: Interpreter, bill: Bill, budget: Budget
    ) -> None:
        self.env = user_environment(env)
        self.models = ModelClient(env, concurrency)
        self.callers = Callers(self.env, interpreter, concurrency)
        self.bill = bill
        self.interpreter = interpreter
        self.concurrency = concurrency
        self._budget = budget
        self._pacers: dict[object, Pacer] = {}

    async def pay(self, spend: Spend, call: Callable[[], Awaitable[T]], cost_of: Callable[[T], float | None]) -> T:
        """Makes a call within the budget, and puts it on the bill."""

        def add_control(cost: float | None) -> None:
            spend.add(1, cost)
            self._budget.add_overhead(cost)

        bill_control.set(add_control)
        try:
            result = await self._budget.paying(call, cost_of)
        except TrialFailed as failure:
            spend.add(1, failure.cost)
            raise
        spend.add(1, cost_of(result))
        return result

    def process_pacer(self, program: object) -> Pacer:
        if program not in self._pacers:
            self._pacers[program] = Pacer(self.concurrency or PROCESSES)
        return self._pacers[program]

    async def __aenter__(self) -> Self:
        await self.models.__aenter__()
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        await self.callers.close()
        await self.models.__aexit__(kind, error, trace)

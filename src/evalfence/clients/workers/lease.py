"""Ties the turns of a conversation to one worker, since the app may keep their state in memory."""

from msgspec import Struct

from evalfence.clients.workers.worker import Worker


class Lease(Struct, eq=False):
    """One trial's claim on a worker. Unless it `shares`, no other trial's turn runs there until it ends."""

    shares: bool
    worker: Worker | None = None
    has_answers: bool = False
    has_moved: bool = False  # away from the worker that gave those answers
    is_at_fault: bool = False  # a call of its own has crashed a worker or timed out

    @property
    def is_lost(self) -> bool:
        """Whether its worker has been retired, or given to another lease."""
        if self.worker is None:
            return False
        return self.worker.is_retired or not (self.shares or self.worker.holder is self)

    @property
    def home(self) -> Worker | None:
        return None if self.is_lost else self.worker

    def move_to(self, worker: Worker) -> None:
        self.worker = worker
        self.has_moved = self.has_answers
        if not self.shares:
            worker.holder = self

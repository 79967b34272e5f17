"""One sitting of labelling, whether in the terminal or in the browser."""

from collections import Counter

from evalfence.authoring.label_sample import Item
from evalfence.authoring.labelling import LabelsFile
from evalfence.records.wording import counted, singular_or_plural


class LabelSession:
    """Offers the items that the file lacks, one at a time, until it holds `count` labels."""

    def __init__(self, items: list[Item], labels: LabelsFile, count: int) -> None:
        self.labels = labels
        self._count = count
        done = {str(row.get("id")) for row in labels.rows}
        self._waiting = [item for item in reversed(items) if item.id not in done]  # the next one is the last
        self._answered: list[Item] = []

    @property
    def current(self) -> Item | None:
        if self._waiting and len(self.labels.rows) < self._count:
            return self._waiting[-1]
        return None

    @property
    def position(self) -> str:
        saved = len(self.labels.rows)
        return f"{saved + 1} of {min(self._count, saved + len(self._waiting))}"

    @property
    def can_undo(self) -> bool:
        return bool(self._answered)

    @property
    def tally(self) -> str:
        counts = Counter(str(row.get("label")) for row in self.labels.rows)
        passes = f"{counts['pass']:,} {singular_or_plural(counts['pass'], 'pass', 'passes')}"
        return f"{self.labels.path} holds {passes} and {counted(counts['fail'], 'fail')}."

    def answer(self, answer: str, reason: str = "") -> None:
        """Takes `pass`, `fail` or `skip` for the current item, or `undo` for the last label."""
        item = self.current
        if answer == "undo" and self.can_undo:
            self.labels.undo()
            self._waiting.append(self._answered.pop())
        elif answer == "skip" and item:
            self._waiting.pop()
        elif answer in ("pass", "fail") and item:
            self.labels.add(item, answer, reason.strip())
            self._answered.append(self._waiting.pop())

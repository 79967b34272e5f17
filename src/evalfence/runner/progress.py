"""How a run tells its caller what it is doing."""


class Progress:
    """Says nothing. The CLI and the Action pass their own."""

    def start(self, stage: str, trials: int) -> None:
        pass

    def advance(self) -> None:
        pass

    def finish(self) -> None:
        pass

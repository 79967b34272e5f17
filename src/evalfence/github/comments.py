"""One comment on a pull request for each key, edited in place."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from evalfence.github.api import Repository
from evalfence.github.errors import NotFound
from evalfence.github.resources import login_of
from evalfence.github.rest import Purpose

MAX_TEXT_BYTES = 65_000
"""Longer text is cut. What is left of GitHub's 65,536 holds the marker."""

WRITE = Purpose("comment on the pull request", "pull-requests: write")
READ = Purpose("read the pull request's comments", WRITE.needs)


@dataclass(frozen=True)
class _Comment:
    id: int
    order: int
    body: str


class StickyComment:
    """`key` is any text that tells this comment from those of other suites."""

    def __init__(self, repository: Repository, number: int, key: str) -> None:
        self._rest = repository.rest
        self._path = f"/issues/{number}/comments"
        self._marker = f"<!-- evalfence {sha256(key.encode(errors='replace')).hexdigest()[:20]} "

    def publish(
        self,
        text: str,
        *,
        revise: Callable[[str], str] | None = None,
        order: int = 0,
        only_if_present: bool = False,
        is_current: Callable[[], bool] = lambda: True,
    ) -> None:
        """Create the comment or edit it. `revise` makes the new text from the old, where there is one.

        A comment that was published with a higher `order` is left as it is. So is any comment when
        `is_current`, which is asked at the last moment before writing, says no.
        """

        def attempt() -> None:
            found = self._find()
            if (only_if_present and not found) or not is_current():
                return
            wanted = revise(found[0].body.partition("\n")[2]) if found and revise else text
            cut = wanted.encode(errors="replace")[:MAX_TEXT_BYTES].decode(errors="ignore")
            body = f"{self._marker}{order} -->\n{cut}"
            self._settle(found or self._create(body), body, order)

        try:
            attempt()
        except NotFound:  # a racing run deleted the comment between listing and writing
            attempt()

    def _create(self, body: str) -> list[_Comment]:
        self._rest.retries.run_once(lambda: self._rest.send_once("POST", self._path, WRITE, {"body": body}), self._find)
        # GitHub has no upsert. A second look shows whether another run made one at the same time.
        return self._find()

    def _settle(self, found: list[_Comment], body: str, order: int) -> None:
        """Racing runs all keep the oldest comment and give it the newest text, so they end up agreeing."""
        if not found:  # Just made, and not listed yet.
            return
        kept, *duplicates = found
        newest = max(found, key=lambda comment: comment.order)
        wanted = newest.body if newest.order > order else body
        if kept.body != wanted:
            self._rest.send("PATCH", f"/issues/comments/{kept.id}", WRITE, {"body": wanted})
        for duplicate in duplicates:
            with suppress(NotFound):
                self._rest.send("DELETE", f"/issues/comments/{duplicate.id}", WRITE)

    def _find(self) -> list[_Comment]:
        """Oldest first. Anyone can paste a marker, so the author counts too."""
        marker = re.compile(re.escape(self._marker) + r"(-?\d{1,30}) -->")
        return [
            _Comment(comment["id"], int(marked[1]), comment["body"])
            for comment in self._rest.pages(self._path, READ)
            if (marked := marker.match(comment.get("body") or "")) and self._rest.is_us(login_of(comment, "user"))
        ]

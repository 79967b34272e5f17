"""One comment on a pull request for each key, edited in place."""

import re
from collections.abc import Callable
from hashlib import sha256

from github.IssueComment import IssueComment
from msgspec import Struct

from evalfence.github.errors import NotFound
from evalfence.github.repository import Repository

MAX_TEXT_BYTES = 65_000
"""Longer text is cut. What is left of GitHub's 65,536 holds the marker."""


class _Marked(Struct, frozen=True):
    """One of our comments, and the order that its marker states."""

    comment: IssueComment
    order: int


class StickyComment:
    """Our one comment on a pull request. `key` is any text that tells it from those of other suites."""

    def __init__(self, repository: Repository, number: int, key: str) -> None:
        self._repository = repository
        self._number = number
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
            wanted = text
            if found and revise:
                _, _, earlier = found[0].comment.body.partition("\n")
                wanted = revise(earlier)
            cut = wanted.encode(errors="replace")[:MAX_TEXT_BYTES].decode(errors="ignore")
            body = f"{self._marker}{order} -->\n{cut}"
            self._settle(found or self._create(body), body, order)

        try:
            attempt()
        except NotFound:  # a racing run deleted the comment between listing and writing
            attempt()

    def _create(self, body: str) -> list[_Marked]:
        self._repository.add_comment(self._number, body, is_there=lambda: bool(self._find()))
        # GitHub has no upsert. A second look shows whether another run made one at the same time.
        return self._find()

    def _settle(self, found: list[_Marked], body: str, order: int) -> None:
        """Gives the oldest comment the newest text and deletes the rest, so that racing runs end up agreeing."""
        if not found:  # just made, and not listed yet
            return
        kept, *duplicates = [marked.comment for marked in found]
        newest = max(found, key=lambda marked: marked.order)
        wanted = newest.comment.body if newest.order > order else body
        if kept.body != wanted:
            self._repository.edit_comment(kept, wanted)
        for duplicate in duplicates:
            self._repository.delete_comment(duplicate)

    def _find(self) -> list[_Marked]:
        """Our comments with this marker, oldest first. Anyone can paste a marker, so the author counts too."""
        marker = re.compile(re.escape(self._marker) + r"(-?\d{1,30}) -->")
        found = []
        for comment in self._repository.comments(self._number):
            match = marker.match(comment.body or "")
            if match and self._repository.is_us(comment.user):
                found.append(_Marked(comment, order=int(match[1])))
        return found

"""REST requests through PyGithub, a page at a time, so that a retry repeats only the request that failed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from json import JSONDecodeError
from typing import Any

from evalfence.github.errors import GitHubError, Unavailable
from evalfence.github.resources import ACTIONS_BOT
from evalfence.github.retries import TIMEOUT_SECONDS, Retries, no_answer, refusal

PAGE_SIZE = 100
USER_AGENT = "evalfence"


@dataclass(frozen=True)
class Purpose:
    """For error messages: what a request does, and the line under `permissions:` that it takes."""

    doing: str
    needs: str | None = None


class Rest:
    """Paths are relative to the repository's own URL."""

    def __init__(self, api_url: str, repository: str, token: str, retries: Retries) -> None:
        from github import Auth, Github

        self.retries = retries
        self._root = f"/repos/{repository}"
        self._requester = Github(
            auth=Auth.Token(token),
            base_url=api_url,
            user_agent=USER_AGENT,
            timeout=TIMEOUT_SECONDS,
            # PyGithub's own policy repeats a POST blindly and waits out a rate limit however long it is.
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def get(self, path: str, purpose: Purpose, **query: str | int) -> Any:
        return self.retries.run(partial(self._request, "GET", self._root + path, purpose, query))[1]

    def pages(self, path: str, purpose: Purpose, key: str | None = None, **query: str | None) -> Iterator[Any]:
        """Every item of a list. A page is fetched only when its first item is wanted."""
        from requests.utils import parse_header_links

        url: str | None = self._root + path
        filters = {"per_page": PAGE_SIZE, **{name: value for name, value in query.items() if value is not None}}
        while url:
            headers, page = self.retries.run(partial(self._request, "GET", url, purpose, filters))
            yield from page[key] if key else page
            links = parse_header_links(headers.get("link", ""))
            url, filters = next((link["url"] for link in links if link.get("rel") == "next"), None), {}

    def send(self, verb: str, path: str, purpose: Purpose, body: Mapping[str, str] | None = None) -> Any:
        """A write that does no harm if it takes effect twice."""
        return self.retries.run(partial(self.send_once, verb, path, purpose, body))

    def send_once(self, verb: str, path: str, purpose: Purpose, body: Mapping[str, str] | None = None) -> Any:
        return self._request(verb, self._root + path, purpose, body=body)[1]

    def is_us(self, login: str | None) -> bool:
        """Whether a comment's or a status's author is a workflow's own token, or the token in use."""
        return login == ACTIONS_BOT or login == self._login

    @cached_property
    def _login(self) -> str:
        """`GET /user` refuses the tokens of jobs and apps, where GraphQL answers for all."""
        url, purpose = self._requester.graphql_url, Purpose("learn whose token this is")
        try:
            _, reply = self.retries.run(lambda: self._request("POST", url, purpose, body={"query": "{viewer{login}}"}))
        except Unavailable:
            raise
        except GitHubError:  # or a stranger's copy of our marker would cost the comment
            return ACTIONS_BOT
        if not reply.get("data"):
            raise GitHubError(f"Could not {purpose.doing}: GitHub named nobody. Re-run the job.")
        return str(reply["data"]["viewer"]["login"])

    def _request(
        self,
        verb: str,
        url: str,
        purpose: Purpose,
        query: Mapping[str, object] | None = None,
        body: Mapping[str, str] | None = None,
    ) -> tuple[dict[str, Any], Any]:
        from github import GithubException

        try:
            return self._requester.requestJsonAndCheck(verb, url, dict(query or {}), input=body)
        except GithubException as error:
            data = error.data if isinstance(error.data, dict) else {}
            said = ": ".join(str(data[key]) for key in ("message", "errors") if data.get(key))
            raise refusal(purpose.doing, purpose.needs, error.status, error.headers or {}, said) from None
        except (OSError, JSONDecodeError) as error:
            raise no_answer(purpose.doing, error) from None

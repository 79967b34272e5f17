"""The user's own service."""

import json
import re
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlencode

from pydantic import BeforeValidator, Field, field_validator, model_validator

from evalfence.clients.error_line import error_line, is_connection_error
from evalfence.clients.models.response import Response
from evalfence.clients.services import Services
from evalfence.clients.streams.assemble import assemble
from evalfence.clients.streams.by_path import StreamPaths
from evalfence.clients.variables import check_spelling, fill_variables, variables_in
from evalfence.errors import ConfigError, TrialFailed
from evalfence.files.json_values import MISSING, json_or_missing
from evalfence.files.project import Project
from evalfence.files.templates import compile_tree
from evalfence.records.names import as_text, fingerprint
from evalfence.records.structs import replace
from evalfence.records.trials import Case, CaseRun, Output
from evalfence.targets.app import AppSettings, AppTarget
from evalfence.targets.conversation import TurnRun

_BUSY = (429, 502, 503, 504)


def _long_form(stream: Any) -> Any:
    return {"text": stream} if isinstance(stream, str) else stream


class HttpSettings(AppSettings):
    key: ClassVar[str] = "http"
    http: str = Field(pattern=r"^(https?://|\$\{)")
    """The URL. `${NAME}` is filled from the environment."""
    method: Annotated[Literal["POST", "GET", "PUT", "PATCH"], BeforeValidator(lambda name: str(name).upper())] = "POST"
    """The HTTP method."""
    headers: dict[str, Annotated[str, Field(coerce_numbers_to_str=True)]] = Field(default_factory=dict)
    """Headers to send. `${NAME}` is filled from the environment, and its value is never stored."""
    query: dict[str, Any] = Field(default_factory=dict)
    """Query parameters, as templates."""
    body: Any = None
    """A JSON body whose texts are templates. By default, the case's inputs."""
    stream: Annotated[
        StreamPaths | bool | None, BeforeValidator(_long_form, json_schema_input_type=str | StreamPaths | bool | None)
    ] = None
    """The path to the text in each event of a stream. `true` insists on a known format, and `false` reads none."""

    @field_validator("http", mode="before")
    @classmethod
    def _is_a_url(cls, url: Any) -> Any:
        if not (isinstance(url, str) and url.startswith(("http://", "https://", "${"))):
            raise ValueError(
                "`http` takes the URL itself, starting with http://, https:// or `${NAME}`. "
                "Put `headers`, `body` and the other settings beside it."
            )
        return url

    @model_validator(mode="after")
    def _is_filled_where_it_stands(self) -> Self:
        """Refuses a variable in a place or a spelling that is not filled, since it would be sent as written."""
        if any("{{" in text for text in (self.http, *self.headers.values())):
            raise ValueError(
                "`{{ ... }}` is not filled in the URL or in `headers`. "
                "Put a case's field in `query` or `body`, and write an environment variable as `${NAME}`."
            )
        check_spelling([self.http, *self.headers.values()])
        misplaced = variables_in([as_text([self.query, self.body])])
        if misplaced:
            raise ValueError(
                f"`${{{misplaced[0]}}}` is not filled in `query` or `body`. "
                "Put an environment variable in the URL or in `headers`, and write a case's field as `{{ name }}`."
            )
        return self

    @model_validator(mode="after")
    def _calls_what_it_starts(self) -> Self:
        if self.start and "PORT" not in variables_in([self.http]):
            raise ValueError(
                "with `start`, evalfence chooses the service's port, so the URL must use `${PORT}`, as in "
                "`http://127.0.0.1:${PORT}/`."
            )
        return self

    def build(self, project: Project, env: Mapping[str, str]) -> "HttpTarget":
        return HttpTarget(self, project, env)

    def variables(self) -> list[str]:
        """The environment variables that it needs."""
        names = variables_in([self.http, *self.headers.values()])
        return [name for name in names if not (self.start and name == "PORT")]

    def secret_variables(self) -> list[str]:
        return self.variables()


class HttpTarget(AppTarget[HttpSettings]):
    runs_apart_advice = "Give the target a `start` command, so that the base can run its own service."

    def __init__(self, settings: HttpSettings, project: Project, env: Mapping[str, str]) -> None:
        # The label leaves out what may be a credential.
        super().__init__(settings, project, re.sub(r"(?<=//)[^/]*@|\?.*", "", settings.http))
        self._body = compile_tree(settings.body, "`body`", project, keep_types=True)
        self._query = compile_tree(settings.query, "`query`", project)
        self._stream_paths = settings.model_copy(update={"output": settings.output or "text"})
        address = [env.get(name) for name in variables_in([settings.http]) if name in settings.variables()]
        self.info.fingerprint = fingerprint(self.info.fingerprint, address)
        if settings.stream is True:
            self.missing_tool_calls_advice = None
        elif self.missing_tool_calls_advice:
            self.missing_tool_calls_advice += " For a stream in a known format, set `stream: true`."
        self.runs_apart = bool(settings.start)
        self.reuses_answers = False  # a service can be restarted or deployed with no change to any file

    def prepare(self, case: Case) -> CaseRun:
        self._request(case)
        return super().prepare(case)

    def _request(self, case: Case) -> tuple[str, bytes | None]:
        """The query string and the body for a case."""
        query = urlencode({name: as_text(value) for name, value in self._query(case.inputs).items()})
        if self.settings.body is not None:
            return query, json.dumps(self._body(case.inputs)).encode()
        return query, None if self.settings.method == "GET" else json.dumps(case.inputs).encode()

    async def call(self, entry: CaseRun, trial: int, services: Services) -> Output:
        settings = self.settings
        query, body = self._request(entry.case)
        url = _filled(settings.http, services.env)
        if not url.startswith(("http://", "https://")):
            raise ConfigError(f"`{settings.http}` does not give a URL. Start it with http:// or https://.")
        headers = {"content-type": "application/json"} if body else {}
        headers |= {name.lower(): _filled(value, services.env) for name, value in settings.headers.items()}
        if query:
            url += f"&{query}" if "?" in url else f"?{query}"
        cookies = entry.session.cookies if isinstance(entry, TurnRun) else {}
        if any(cookies.values()):
            headers["cookie"] = _cookie_header(headers.get("cookie", ""), cookies)
        read = partial(self._read, cookies)
        return await services.models.fetch(settings.method, url, headers, body, settings.timeout, read)

    def _read(self, cookies: dict[str, str], response: Response) -> Output:
        text = response.body.decode(errors="replace")
        if response.status in _BUSY:
            raise response.transient(f"the service answered {response.status}")
        if response.status >= 500 and is_connection_error(error_line(text)):
            raise response.transient(f"the service answered {response.status}: {error_line(text)}")
        if not 200 <= response.status < 300:
            raise TrialFailed(f"the service answered {response.status}: {text}")
        output = self._read_stream(response) or self._read_whole(text, response)
        cookies.update(response.cookies)
        return output

    def _read_whole(self, text: str, response: Response) -> Output:
        is_json = "json" in response.headers.get("content-type", "")
        value = json_or_missing(text) if is_json else MISSING
        output = self.settings.read(text if value is MISSING else value, response.latency)
        if not is_json and response.arrivals and "content-length" not in response.headers:  # a stream of bare text
            _, output.first_token = response.arrivals[0]
        return output

    def _read_stream(self, response: Response) -> Output | None:
        """The answer of a stream of events. The target's paths read its `text` and its other `events`."""
        stream = self.settings.stream
        if stream is False:
            return None
        assembled = assemble(response, stream if isinstance(stream, StreamPaths) else None)
        if assembled is None:
            if stream:
                raise ConfigError(
                    "The service's reply is not a stream in a format that evalfence knows. Remove `stream: true`."
                )
            return None
        streamed = assembled.output
        reply = {"text": streamed.value, "events": assembled.events}
        return _combined(streamed, self._stream_paths.read(reply, response.latency))


def _combined(streamed: Output, picked: Output) -> Output:
    """What the target's paths picked, completed by what the stream's format says."""
    figures = {}
    for name in ("input_tokens", "output_tokens", "cost", "first_token", "model", "reasoning"):
        if getattr(picked, name) is None:
            figures[name] = getattr(streamed, name)
    output = replace(picked, finish=streamed.finish, **figures)
    if not picked.tool_calls:
        output.tool_calls = streamed.tool_calls
        output.tool_results = streamed.tool_results
    return output


def _cookie_header(configured: str, cookies: Mapping[str, str]) -> str:
    """The cookies of the config, with those that the service has set since in their place."""
    pairs = [pair.strip() for pair in configured.split(";")]
    kept = [pair for pair in pairs if pair and pair.partition("=")[0] not in cookies]
    return "; ".join([*kept, *(f"{name}={value}" for name, value in cookies.items() if value)])


def _filled(text: str, env: Mapping[str, str]) -> str:
    return fill_variables(text, env, "The `http` target")

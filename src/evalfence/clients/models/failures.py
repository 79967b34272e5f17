"""What a model server's error means: try again, fail this case, stop the run, or find out by evidence."""

import json
import re
from contextlib import suppress
from typing import Any

from evalfence.clients.models.endpoint import Endpoint
from evalfence.clients.models.request import Json
from evalfence.clients.models.response import Response, seconds
from evalfence.clients.models.wires.common import text
from evalfence.errors import CannotEvaluate, Transient, TrialFailed, Unscored

# Money is told by codes: Gemini's per-minute refusal also talks of quota and billing.
_NO_MONEY = re.compile(
    r"insufficient_quota|billing_not_active|billing_error|credit_balance|spend_limit|budget_exceeded|PerDay"
)
# Anthropic has no code for these two.
_NO_MONEY_WORDS = re.compile(r"your credit balance is too low|reached your specified .{0,20}usage limit", re.IGNORECASE)
# What a model writes differs each time, so another try would pass and hide that it was filtered or malformed.
# Hence these are known by name, where other errors are left to the evidence.
_FILTERED = re.compile(
    r"content.?filter|ResponsibleAIPolicyViolation|invalid_prompt|(content|misalignment|cyber|bio)_policy"
    r"|flagged_input|data_inspection_failed",
    re.IGNORECASE,
)
_MALFORMED = re.compile(r"tool_use_failed|json_validate_failed|output_parse_failed|failed_generation")
_MALFORMED_WORDS = re.compile(
    r"(pars(e|ing)|malformed|invalid)\b.{0,30}(tool|function)[ _-]?(call|use|arg)|malformed_function_call"
    r"|(tool|function)[ _-]?call.{0,30}(pars(e|ing)|malformed)|pars(e|ing).{0,20}model('s)? (output|response)"
    r"|model (produced|generated) (an? )?(invalid|malformed|output that does not)"
    r"|failed to parse input at pos|XML syntax error"  # llama.cpp, Ollama
    r"|unexpected tokens? (remaining in message header|\d+ while expecting)",  # vLLM with gpt-oss
    re.IGNORECASE,
)
# Words that any server in trouble uses, and that say nothing about a request.
_VAGUE = re.compile(
    r"internal|server.?error|(had an|unexpected|unknown) error|error occurred|went wrong|overload|unavailable"
    r"|try again|retry|time.?out|timed out|upstream|connect|^a web page|^an empty reply",
    re.IGNORECASE,
)
_STATUS_OF_TYPE = {"invalid_request_error": 400, "overloaded_error": 529, "timeout_error": 504}
_TOO_BIG = re.compile(
    r"context_length_exceeded|exceed_context_size|request.too.large|string_above_max_length"
    r"|(prompt|input) is too (long|large)|maximum context length"
    r"|exceeds? (the )?context (window|limit|length)|input token count.{0,40}exceeds",
    re.IGNORECASE,
)
_ADVICE = {
    3: "Redirects are not followed; give the final address as the base URL.",
    404: "Check the model's name, the base URL and `api`.",
}


class Rejected(Exception):
    """An error that may be one request's own, or every request's. `advice` is for the latter, and a 500 has none."""

    def __init__(self, message: str, advice: str = "") -> None:
        super().__init__(message)
        self.advice = advice


class ServerFault(Transient):
    """The server broke on a request, which is mostly chance. `cause` is its words, unless they are vague."""

    cause = ""


def failure(model: str, endpoint: Endpoint, response: Response, error: Any) -> Exception:
    """The exception for an error, which is the server's JSON or else its text."""
    fields = _fields(error)
    codes = " ".join(_codes(fields))
    status = response.status if response.status >= 300 else _status_within(fields)
    said = quote(_words(fields), endpoint)
    message = f"{model} answered {response.status}: {said}"
    if request_id := response.headers.get("x-request-id") or response.headers.get("request-id"):
        message += f" (request {quote(request_id, endpoint)})"
    # 424 is Bedrock's status for a fault of the model's.
    if _MALFORMED.search(codes) or (status in (424, 500, 502) and _MALFORMED_WORDS.search(said)):
        return TrialFailed(f"The model's output is malformed. {message}")
    if _NO_MONEY.search(codes) or _NO_MONEY_WORDS.search(said) or (status == 402 and response.retry_after() is None):
        return CannotEvaluate(f"The account is out of credit or quota. {message}")
    if status == 401:  # never one case's fault, even where a gateway has a bad key for only some calls
        return CannotEvaluate(f"{message}\n{_advice(status, endpoint)}")
    is_filtered = _FILTERED.search(codes) or "blocked by content filter" in said
    if is_filtered and response.status < 500:  # otherwise the filter itself is down
        return TrialFailed(f"The provider's filter stopped it. {message}")
    if status == 413 or _TOO_BIG.search(f"{codes} {said}"):
        return TrialFailed(f"The request is too big. {message}")
    usually = status in (402, 408, 409, 429) or status >= 500
    if not {"true": True, "false": False}.get(response.headers.get("x-should-retry", ""), usually):
        return Unscored(message) if usually else Rejected(message, _advice(status, endpoint))
    wait = response.retry_after() or _retry_delay(fields)
    if status == 429 or "rate_limit" in codes:
        return Transient(message, wait, rate_limited=True)
    if status != 500:
        return Transient(message, wait)
    fault = ServerFault(message, wait)
    if response.status == 500 and not _VAGUE.search(said):
        fault.cause = said
    return fault


def _fields(error: Any) -> Json:
    """The error's own object. Where OpenRouter passes on another's error as text, that is under `cause`."""
    fields = _unwrapped(error)
    metadata = fields.get("metadata")
    cause = metadata.get("raw") if isinstance(metadata, dict) else None
    if not cause:
        return fields
    with suppress(TypeError, ValueError, RecursionError):
        cause = json.loads(cause)
    return fields | {"cause": _unwrapped(cause)}


def _unwrapped(error: Any) -> Json:
    if isinstance(error, list) and error:  # Gemini wraps its error in a list
        error = error[0]
    if isinstance(error, dict) and error.get("error"):
        error = error["error"]
    return error if isinstance(error, dict) else {"message": error}


def _status_within(fields: Json) -> int:
    """The status of a failure during generation, which came with status 200."""
    code = fields.get("code")
    if isinstance(code, int) and code >= 400:
        return code
    return _STATUS_OF_TYPE.get(str(fields.get("type")), 500)


def _codes(value: Any, depth: int = 6) -> list[str]:
    """The error's machine-readable labels, which every provider nests in its own way."""
    if not depth or not isinstance(value, dict | list):
        return []
    if isinstance(value, list):
        return [code for item in value for code in _codes(item, depth - 1)]
    labels = [str(value[key]) for key in ("type", "code", "error_code", "quotaId") if key in value]
    labels += [key for key in ("flagged_input", "failed_generation") if key in value]  # OpenRouter's, Groq's
    return labels + _codes(list(value.values()), depth)


def _retry_delay(fields: Json) -> float | None:
    details = fields.get("details")
    for detail in details if isinstance(details, list) else ():
        if isinstance(detail, dict) and "retryDelay" in detail:
            return seconds(str(detail["retryDelay"]))
    return None


def _words(fields: Json) -> str:
    said = fields.get("message", fields)
    said = said if isinstance(said, str) else json.dumps(said)
    cause = fields.get("cause")
    return f"{said}: {_words(cause)}" if isinstance(cause, dict) else said


def quote(said: str, endpoint: Endpoint) -> str:
    """A server's words on one short line, without the key and other secrets, which some servers repeat."""
    for secret in sorted(endpoint.secrets, key=len, reverse=True):
        pattern = re.escape(secret)
        said = re.sub(rf"(?<![A-Za-z]){pattern}(?![A-Za-z])" if len(secret) < 8 else pattern, "***", said)
    said = said[:5000]
    if said.lstrip().startswith("<"):
        title = re.search(r"<title>([^<]*)", said, re.IGNORECASE)
        said = f"a web page ({title[1].strip()})" if title else "a web page"
    said = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text(said)).split())
    return (said if len(said) <= 400 else f"{said[:400]}...") or "an empty reply"


def _advice(status: int, endpoint: Endpoint) -> str:
    if status in (401, 403):
        if endpoint.key_env:
            return f"Check the key in {endpoint.key_env}, and that it may use this model."
        return "No key was sent. Name the variable that holds one in `api_key_env`."
    return _ADVICE.get(status) or _ADVICE.get(status // 100) or "Check the model's settings and `params`."

"""What a model server's error means: try again, fail this case, or stop the run."""

import json
import re
from typing import Any

from evalfence.clients.models.endpoint import Endpoint
from evalfence.clients.models.request import Json
from evalfence.clients.models.response import Response, seconds
from evalfence.clients.models.wires.common import text
from evalfence.errors import CannotEvaluate, TrialFailed, Unscored

# Money is told by codes alone: Gemini's per-minute refusal also talks of quota and billing.
_NO_MONEY = re.compile(
    r"insufficient_quota|billing_not_active|billing_error|credit_balance|spend_limit|budget_exceeded|PerDay"
)
_FILTERED = re.compile(
    r"content_filter|ResponsibleAIPolicyViolation|invalid_prompt|content_policy_violation|cyber_policy"
    r"|flagged_input"
)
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


class Filtered(TrialFailed):
    """The provider would not pass the request to the model."""


def failure(model: str, endpoint: Endpoint, response: Response, error: Any) -> Exception:
    """The exception for an error, which is the server's JSON or else its text."""
    fields = _fields(error)
    status, codes = response.status, " ".join(_codes(fields))
    if status < 300:  # a failure during generation may bring its own status
        status = code if isinstance(code := fields.get("code"), int) and code >= 400 else 500
    said = _quote(fields, endpoint.key)
    message = f"{model} answered {response.status}: {said}"
    if request_id := response.headers.get("x-request-id") or response.headers.get("request-id"):
        message += f" (request {_quote({'message': request_id}, endpoint.key)})"
    if _NO_MONEY.search(codes) or (status == 402 and response.retry_after() is None):
        return CannotEvaluate(f"The account is out of credit or quota. {message}")
    if _FILTERED.search(codes):
        return Filtered(said)
    if status == 413 or _TOO_BIG.search(f"{codes} {said}"):
        return TrialFailed(f"The request is too big. {message}")
    usually = status in (402, 408, 409, 429) or status >= 500
    if {"true": True, "false": False}.get(response.headers.get("x-should-retry", ""), usually):
        transient = response.transient(message)
        transient.retry_after = transient.retry_after or _retry_delay(fields)
        transient.rate_limited = status == 429 or "rate_limit" in codes
        return transient
    if usually:
        return Unscored(message)
    return CannotEvaluate(f"{message}\n{_advice(status, endpoint)}")


def _fields(error: Any) -> Json:
    if isinstance(error, list) and error:  # Gemini wraps its error in a list
        error = error[0]
    if isinstance(error, dict) and error.get("error"):
        error = error["error"]
    return error if isinstance(error, dict) else {"message": error}


def _codes(value: Any, depth: int = 6) -> list[str]:
    """The error's machine-readable labels, which every provider nests in its own way."""
    if not depth or not isinstance(value, dict | list):
        return []
    if isinstance(value, list):
        return [code for item in value for code in _codes(item, depth - 1)]
    labels = [str(value[key]) for key in ("type", "code", "error_code", "quotaId") if key in value]
    if "flagged_input" in value:  # OpenRouter's moderation
        labels.append("flagged_input")
    return labels + _codes(list(value.values()), depth)


def _retry_delay(fields: Json) -> float | None:
    details = fields.get("details")
    for detail in details if isinstance(details, list) else ():
        if isinstance(detail, dict) and "retryDelay" in detail:
            return seconds(str(detail["retryDelay"]))
    return None


def _quote(fields: Json, key: str) -> str:
    """The server's words on one short line, without the key, which some servers repeat."""
    said = fields.get("message", fields)
    said = said if isinstance(said, str) else json.dumps(said)
    if key:
        said = re.sub(rf"(?<![A-Za-z]){re.escape(key)}(?![A-Za-z])" if len(key) < 8 else re.escape(key), "***", said)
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

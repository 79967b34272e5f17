"""OpenAI's Chat Completions, whose chunks most other servers copy."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct, field

from evalfence.clients.models.request import Json
from evalfence.clients.models.wires import chat
from evalfence.clients.streams.format import Cut, Format, Part, joined
from evalfence.records.trials import Output

_TEXTS = ("content", "refusal", "reasoning", "reasoning_content")


class OpenAIChat(Format):
    def owns(self, part: Part) -> bool:
        return isinstance(part.get("choices"), list)

    def recognizes(self, part: Part) -> bool:
        return self.owns(part) and any(isinstance(choice, dict) and "delta" in choice for choice in part.get("choices"))

    def has_text(self, part: Part) -> bool:
        delta = _first_choice(part).get("delta") or {}
        return bool(delta.get("content") or delta.get("refusal"))

    def read(self, parts: Sequence[Part]) -> Output:
        completions = [_Completion()]
        closed = False
        for part in parts:
            if part.is_done:
                closed = True
            elif self.owns(part):
                delta = _first_choice(part).get("delta") or {}
                if any(delta.get(name) for name in (*_TEXTS, "tool_calls")):
                    closed = False
                    if completions[-1].finish_reason:
                        completions.append(_Completion())
                completions[-1].add(part)
        if not (closed or completions[-1].finish_reason):
            raise Cut
        return joined([chat.read(completion.body()) for completion in completions])


def _first_choice(part: Part) -> Json:
    return next((choice for choice in part.get("choices") if not choice.get("index")), {})


class _Call(Struct):
    id: str | None
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class _Completion:
    """The chunks of one reply, gathered into the body that it would have had whole."""

    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self._fields: Json = {}
        self._texts: dict[str, list[str]] = defaultdict(list)
        self._calls: list[_Call] = []
        self._open_calls: dict[int | None, _Call] = {}  # by index

    def add(self, part: Part) -> None:
        self._fields |= {name: part.get(name) for name in ("model", "usage") if part.get(name)}
        choice = _first_choice(part)
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = choice.get("delta") or {}
        for name in _TEXTS:
            self._texts[name].append(delta.get(name) or "")
        for piece in delta.get("tool_calls") or ():
            self._add_to_call(piece)

    def _add_to_call(self, piece: Json) -> None:
        index = piece.get("index")
        call = self._open_calls.get(index)
        # Some servers give every call the same index, or none, so only a new id tells them apart.
        if call is None or piece.get("id") not in (None, "", call.id):
            call = _Call(piece.get("id"))
            self._open_calls[index] = call
            self._calls.append(call)
        function = piece.get("function") or {}
        name = function.get("name") or ""
        if name != call.name:  # it may come in pieces, or whole in every chunk
            call.name += name
        call.arguments.append(function.get("arguments") or "")

    def body(self) -> Json:
        message: Json = {name: "".join(pieces) for name, pieces in self._texts.items()}
        functions = [{"name": call.name, "arguments": "".join(call.arguments)} for call in self._calls]
        message["tool_calls"] = [{"function": function} for function in functions]
        return self._fields | {"choices": [{"message": message, "finish_reason": self.finish_reason}]}

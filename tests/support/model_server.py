"""A model server on loopback that speaks all three wire formats, and embeddings, by path.

    with ModelServer(reply=lambda body: "hello") as server:
        ...  # server.url ends in /v1; server.requests holds what arrived

`reply` gets the request's body and returns one of:
- the answer's text, or an `Answer` with tool calls;
- for embeddings, a list of vectors (by default, texts that share words are close);
- a raw `(status, body)` or `(status, body, headers)`, with the body as JSON, text or bytes;
- `DROP`, `STALL` or `CUT_OFF`.

A Messages request with `stream` gets its answer as events. A raw body may be an iterator of bytes, sent as they come.
"""

import contextlib
import json
import threading
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP, STALL, CUT_OFF = object(), object(), object()
INPUT_TOKENS, OUTPUT_TOKENS = 20, 10


@dataclass
class Answer:
    text: str = ""
    tool_calls: list = field(default_factory=list)  # (name, arguments)


class Received(dict):
    """A request's JSON body, with its `method`, `path`, `headers` and `raw` bytes as attributes."""


def last_text(body):
    """The text of the last message, on any wire."""
    content = (body.get("messages") or body["input"])[-1]
    if isinstance(content, dict):
        content = content.get("content") or content.get("output") or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or part.get("content") or "" for part in content)


def error(status, code, message=None, headers=None):
    """A raw reply in the form of OpenAI's errors."""
    return status, {"error": {"message": message or code, "type": code, "code": code}}, headers or {}


def chat_reply(model, answer):
    message = {"role": "assistant", "content": answer.text}
    if answer.tool_calls:
        message["tool_calls"] = [
            {"id": f"call_{i}", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
            for i, (name, args) in enumerate(answer.tool_calls)
        ]
    reason = "tool_calls" if answer.tool_calls else "stop"
    return {
        "id": "chat_1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "finish_reason": reason, "message": message}],
        "usage": {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


def responses_reply(model, answer):
    content = [{"type": "output_text", "text": answer.text, "annotations": []}]
    calls = [
        {"type": "function_call", "call_id": f"call_{i}", "name": name, "arguments": json.dumps(args)}
        for i, (name, args) in enumerate(answer.tool_calls)
    ]
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "completed",
        "error": None,
        "output": [message, *calls],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": INPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": OUTPUT_TOKENS,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


def messages_reply(model, answer):
    calls = [
        {"type": "tool_use", "id": f"call_{i}", "name": name, "input": args}
        for i, (name, args) in enumerate(answer.tool_calls)
    ]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [{"type": "text", "text": answer.text}, *calls],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def message_events(message):
    """A reply of Messages as the events of a stream, with three characters in each delta."""
    usage = message["usage"]
    opening = message | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": opening}
    yield {"type": "ping"}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            empty, kind, key, whole = {"input": {}}, "input_json_delta", "partial_json", json.dumps(block["input"])
        else:
            key = block["type"]
            empty, kind, whole = {key: ""}, f"{key}_delta", block[key]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for start in range(0, len(whole), 3):
            delta = {"type": kind, key: whole[start : start + 3]}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    counts = {"input_tokens": None, "output_tokens": usage["output_tokens"]}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": counts}
    yield {"type": "message_stop"}


def event_stream(events):
    """A raw reply of server-sent events."""
    chunks = (f"event: {event['type']}\ndata: {json.dumps(event, ensure_ascii=False)}\n\n".encode() for event in events)
    return 200, chunks, {"content-type": "text/event-stream; charset=utf-8"}


def embeddings_reply(model, vectors):
    return {
        "object": "list",
        "model": model,
        "data": [{"object": "embedding", "index": i, "embedding": vector} for i, vector in enumerate(vectors)],
        "usage": {"prompt_tokens": INPUT_TOKENS, "total_tokens": INPUT_TOKENS},
    }


def word_counts(text):
    vector = [0.0] * 256
    for word in text.lower().split():
        vector[zlib.crc32(word.encode()) % len(vector)] += 1
    return vector


def _as_raw(request, reply):
    if isinstance(reply, tuple):
        return (*reply, {})[:3]
    wire, model = request.path.partition("?")[0].rpartition("/")[2], request.get("model")
    if wire == "embeddings":
        vectors = reply if isinstance(reply, list) else [word_counts(text) for text in request["input"]]
        return 200, embeddings_reply(model, vectors), {}
    write = {"responses": responses_reply, "messages": messages_reply}.get(wire, chat_reply)
    body = write(model, reply if isinstance(reply, Answer) else Answer(reply))
    return event_stream(message_events(body)) if wire == "messages" and request.get("stream") else (200, body, {})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Received(json.loads(raw) if raw.startswith(b"{") else {})
        vars(request).update(method=self.command, path=self.path, headers=self.headers, raw=raw)
        self.server.requests.append(request)
        reply = self.server.reply(request)
        if reply is STALL:
            self.server.closing.wait()
        if reply is CUT_OFF:
            self.wfile.write(b'HTTP/1.1 200 OK\r\ncontent-length: 500\r\n\r\n{"choices": [')
        if reply in (DROP, STALL, CUT_OFF):
            self.close_connection = True
            return
        status, body, headers = _as_raw(request, reply)
        if isinstance(body, Iterator):
            chunks, framing = body, {"connection": "close"}
        else:
            if not isinstance(body, bytes):
                body = (body if isinstance(body, str) else json.dumps(body)).encode()
            chunks, framing = [body], {"content-length": len(body)}
        self.send_response(status)
        usual = {"content-type": "application/json"} | framing
        for name, value in (usual | {name.lower(): value for name, value in headers.items()}).items():
            self.send_header(name, str(value))
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(chunk)

    do_GET = do_POST = do_PUT = do_PATCH = answer  # noqa: N815

    def handle(self):
        with contextlib.suppress(ConnectionError):  # the client may hang up first
            super().handle()

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, reply=last_text):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply = reply
        self.requests = []
        self.closing = threading.Event()
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

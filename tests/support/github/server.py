"""HTTP on loopback, with a request log and injected faults."""

import json
import re
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl


@dataclass
class Reply:
    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    service: str
    """`rest`, `twirp` or `blob`."""
    method: str
    path: str
    raw_query: str
    headers: Message = field(repr=False)
    body: bytes = field(repr=False)
    reply: Reply | None = field(default=None, repr=False)

    @property
    def query(self):
        return dict(parse_qsl(self.raw_query))

    @property
    def json(self):
        try:
            return json.loads(self.body)
        except ValueError:
            raise refuse(400, "Problems parsing JSON") from None


class Refused(Exception):
    def __init__(self, *reply):
        self.reply = Reply(*reply)


def refuse(status, message, headers=None, **more):
    body = {"message": message, "documentation_url": "https://docs.github.com/rest", "status": str(status)}
    return Refused(status, body | more, headers or {})


@dataclass
class Fault:
    method: str
    pattern: str
    kind: int | str | Reply | Callable
    times: float
    skip: int = 0
    after: bool = False
    wait: int | None = 0
    hits: int = 0

    def takes(self, request):
        if self.method not in ("*", request.method) or not re.search(self.pattern, request.path):
            return False
        if self.skip:
            self.skip -= 1
            return False
        taken = self.hits < self.times
        self.hits += taken
        return taken

    def reply(self):
        """None drops the connection."""
        retry_after = {} if self.wait is None else {"Retry-After": str(self.wait)}
        match self.kind:
            case "drop":
                return None
            case "rate-limit":
                spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + self.wait)}
                return refuse(403, "API rate limit exceeded for installation.", spent).reply
            case "secondary" | 429:
                status = 429 if self.kind == 429 else 403
                return refuse(status, "You have exceeded a secondary rate limit.", retry_after).reply
            case Reply():
                return self.kind
            case int() if self.kind < 500:
                return refuse(self.kind, "Refused").reply
        return Reply(int(self.kind), b"<html>Server Error</html>", {"Content-Type": "text/html"})


class Server(ThreadingHTTPServer):
    """Each service has a port of its own, as each has a host of its own on GitHub."""

    def __init__(self, hub, service, route):
        super().__init__(("127.0.0.1", 0), Handler)
        self.hub, self.service, self.route = hub, service, route
        self.url = f"http://127.0.0.1:{self.server_port}"
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, request):
        with self.hub.lock:
            self.hub.requests.append(request)
            fault = next((fault for fault in self.hub.faults if fault.takes(request)), None)
        if fault and callable(fault.kind):
            fault.kind()
            fault = None
        if not fault or fault.after:
            try:
                with self.hub.lock:
                    request.reply = self.route(request)
            except Refused as refused:
                request.reply = refused.reply
        return fault.reply() if fault else request.reply

    def handle_error(self, request, client_address):
        self.hub.crashes.append(traceback.format_exc())


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def respond(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.answer(Request(self.server.service, self.command, path, query, self.headers, body))
        if reply is None:
            self.close_connection = True
            return
        content, headers = reply.body, reply.headers
        if not isinstance(content, bytes):
            content = json.dumps(content).encode()
            headers = {"Content-Type": "application/json; charset=utf-8"} | headers
        self.send_response(reply.status)
        for name, value in ({"Content-Length": str(len(content))} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond  # noqa: N815

    def log_message(self, *arguments):
        """The hub keeps the log."""

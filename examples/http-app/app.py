"""A help desk: POST /ask finds the nearest article, and has Claude answer from it. Usage: python app.py PORT"""

import json
import os
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

MODEL = "claude-haiku-5-5"
ARTICLE_CHARACTERS = 2000
ARTICLES = json.loads(Path(__file__).with_name("articles.json").read_text(encoding="utf-8"))
PROMPT = 'Answer briefly from this article, with its figures as written. If it does not say, reply "I do not know".'
URL = (os.environ.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com").rstrip("/") + "/v1/messages"
HEADERS = {
    "Authorization": f"Bearer {os.environ['ANTHROPIC_API_KEY']}",
    "Anthropic-Version": "2026-10-21",
    "Content-Type": "application/json",
}


def words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{5,}", text.lower()))


def ask(question: str) -> dict[str, Any]:
    article = max(ARTICLES, key=lambda name: len(words(question) & words(ARTICLES[name])))
    system = f"{PROMPT}\n\n{ARTICLES[article][:ARTICLE_CHARACTERS]}"
    body = {"model": MODEL, "max_tokens": 2000, "system": system, "messages": [{"role": "user", "content": question}]}
    with urlopen(Request(URL, json.dumps(body).encode(), HEADERS), timeout=60) as reply:
        message = json.load(reply)
    answer = "".join(block["text"] for block in message["content"] if block["type"] == "text")
    return {"answer": answer, "article": article, "usage": message["usage"]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["question"]
        try:
            status, reply = 200, ask(question)
        except HTTPError as error:
            # A 503 tells evalfence that the fault will pass, so it tries again and does not fail the case.
            status, reply = 503 if error.code == 429 or error.code >= 500 else 500, {"error": str(error)}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


class Server(ThreadingHTTPServer):
    request_queue_size = 256  # cases arrive together


if __name__ == "__main__":
    server = Server(("127.0.0.1", int(sys.argv[1])), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()

"""Decides whether a marketplace may publish a listing."""

import json
import os
from pathlib import Path
from urllib.request import Request, urlopen

PROMPT = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")


def moderate(listing: str) -> str:
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": listing}]
    body = json.dumps({"model": "gpt-6-luna", "messages": messages}).encode()
    url = (os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1").rstrip("/") + "/chat/completions"
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    with urlopen(Request(url, body, headers), timeout=60) as reply:
        return json.load(reply)["choices"][0]["message"]["content"].strip().lower()

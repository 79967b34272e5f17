"""A bike shop's help centre: it finds the articles nearest to a question, and has a model answer from them."""

import json
import os
import re
from math import log
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

MODEL = "gpt-6-luna"
PASSAGES = 2
PROMPT = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")
ARTICLES = json.loads(Path(__file__).with_name("articles.json").read_text(encoding="utf-8"))


def stems(text: str) -> set[str]:
    return {word[:4] for word in re.findall(r"[a-z]{4,}", text.lower())}


def rarity(stem: str) -> float:
    holders = sum(stem in stems(article["text"]) for article in ARTICLES)
    return log(len(ARTICLES) / holders)


def search(question: str) -> list[dict[str, str]]:
    """The articles that share the most rare words with the question, best first."""

    def score(article: dict[str, str]) -> float:
        return sum(map(rarity, sorted(stems(question) & stems(article["text"]))))

    return sorted(ARTICLES, key=score, reverse=True)[:PASSAGES]


def complete(system: str, question: str) -> str:
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    body = {"model": MODEL, "messages": messages, "max_completion_tokens": 1000}
    url = (os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1").rstrip("/") + "/chat/completions"
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    with urlopen(Request(url, json.dumps(body).encode(), headers), timeout=100) as reply:
        return json.load(reply)["choices"][0]["message"]["content"]


def answer(inputs: dict[str, Any]) -> dict[str, Any]:
    sources = search(inputs["question"])
    system = "\n".join([PROMPT, *(article["text"] for article in sources)])
    return {"text": complete(system, inputs["question"]), "sources": sources}

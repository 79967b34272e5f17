"""The benchmark's work in pydantic-evals. Arguments: URL [LIMIT], or `app` for the function in app.py.

A model is called through the official OpenAI client at its defaults.
"""

import json
import runpy
import sys
from pathlib import Path

from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Contains


def model_caller(url):
    from openai import AsyncOpenAI

    if url == "--help":  # it has no command, so its start is its imports
        sys.exit()
    client = AsyncOpenAI(base_url=url, api_key="none")

    async def answer(text):
        messages = [{"role": "user", "content": f"Classify this support ticket: {text}"}]
        return (await client.chat.completions.create(model="m", messages=messages)).choices[0].message.content

    return answer


task = runpy.run_path("app.py")["answer"] if sys.argv[1] == "app" else model_caller(sys.argv[1])
rows = map(json.loads, Path("cases.jsonl").read_text().splitlines())
cases = [Case(name=row["text"], inputs=row["text"], evaluators=(Contains(row["expected"]),)) for row in rows]
limit = int(sys.argv[2]) if sys.argv[2:] else None
report = Dataset(name="tickets", cases=cases).evaluate_sync(task, max_concurrency=limit, progress=False)
print(len(report.cases), "scored,", len(report.failures), "lost")

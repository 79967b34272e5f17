"""The benchmark's work in pydantic-evals, with the official OpenAI client at its defaults. Arguments: URL [LIMIT]"""

import json
import sys
from pathlib import Path

from openai import AsyncOpenAI
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Contains

if sys.argv[1] == "--help":  # it has no command, so its start is its imports
    sys.exit()
client = AsyncOpenAI(base_url=sys.argv[1], api_key="none")


async def answer(text):
    messages = [{"role": "user", "content": f"Classify this support ticket: {text}"}]
    return (await client.chat.completions.create(model="m", messages=messages)).choices[0].message.content


rows = map(json.loads, Path("cases.jsonl").read_text().splitlines())
cases = [Case(name=row["text"], inputs=row["text"], evaluators=(Contains(row["expected"]),)) for row in rows]
limit = int(sys.argv[2]) if sys.argv[2:] else None
report = Dataset(name="tickets", cases=cases).evaluate_sync(answer, max_concurrency=limit, progress=False)
print(len(report.cases), "scored,", len(report.failures), "lost")

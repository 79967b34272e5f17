"""A suite whose right verdict is known: the prompt GOOD keeps every case, and BAD breaks half."""

import json
import sqlite3
from contextlib import closing

import yaml

from tests.support.model_server import last_text
from tests.support.workspace import numbered

CASES = 12
CACHE = ".evalfence/cache.sqlite"
GOOD, BAD = "Good", "Bad"
CHECK = ("check", "--baseline", "baseline.json")
RUN = ("run", "--out", "baseline.json")


def write_suite(workspace, model, prompt, cases=CASES, timeout=60):
    judge = {"model": "openai/judge", "base_url": model.url, "rubric": "Is it polite?", "timeout": timeout}
    workspace.write("tone.yaml", yaml.safe_dump(judge))
    workspace.cases(numbered(cases))
    graders = [{"type": "contains"}, {"type": "judge", "judge": "tone.yaml", "trust": "unchecked"}]
    workspace.prompted(model, prompt + " {{ n }}", graders=graders, target={"timeout": timeout})


def is_judge(body):
    return body["model"] == "judge"


def answer(body):
    text = last_text(body)
    if is_judge(body):
        return json.dumps({"reasoning": "because", "verdict": "fail" if "rude" in text else "pass"})
    prompt, number = text.split()
    return f"right, {'rude' if prompt == BAD and int(number) % 2 else 'kind'}: {text}"


def scores(run):
    return {trial["score"] for entry in run["cases"] for trial in entry["trials"]}


def sql(workspace, statement, *values):
    with closing(sqlite3.connect(workspace.folder / CACHE, timeout=60)) as database, database:
        return database.execute(statement, values).fetchall()


def cached(workspace):
    return sql(workspace, "SELECT count(*) FROM answers")[0][0]

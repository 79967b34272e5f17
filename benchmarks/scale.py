"""Every command, target kind, grader and report at two sizes, to show what grows faster than its input.

python benchmarks/scale.py           # 100 and 10,000 cases
python benchmarks/scale.py --large   # run, check and merge at 10,000 and 100,000 cases with 2 KB outputs
"""

import argparse
import json
import tempfile
from pathlib import Path

from measure import EVALFENCE, model_server, print_table, timed, write_rows

APP = "def answer(inputs):\n    return inputs['text']\n\ndef fine(output, case):\n    return True\n"
RUN = "run --trials 1 --no-cache"
CHECK = "check --baseline a.json --no-cache"


def graders():
    return {
        "exact": {"field": "total"},
        "contains": {},
        "starts_with": {"value": "{"},
        "regex": {"pattern": r"\d+"},
        "number": {"field": "total"},
        "length": {"max_words": 999},
        "json_schema": {"schema": {"type": "object", "properties": {"total": {"type": "number"}}}},
        "tool_calls": {"value": []},
        "python": {"function": "app.py:fine"},
        "judge": {"judge": "judge.yaml", "trust": "unchecked"},
    }


def steps(url, large):
    """Each is (name, changes to the config, arguments). Later steps read what earlier ones stored."""
    model = {"model": "openai/m", "base_url": url, "prompt": "prompt.md"}
    edited = {"target": model | {"prompt": "edited.md"}}
    yield "`run`, 3 trials", {"target": model}, "run --out a.json"
    yield "`check`, unchanged", {"target": model}, CHECK
    yield "`check`, 2% break", edited, f"{CHECK} --out b.json --json v.json --markdown v.md"
    for index in (1, 2):
        yield f"`check --shard {index}/2`", edited, f"{CHECK} --shard {index}/2 --out s{index}.json"
    yield "`merge`", edited, "merge s1.json s2.json --baseline a.json --no-cache"
    if large:
        return
    yield "`compare`", {}, "compare a.json b.json"
    for report in ("html", "junit"):
        yield f"`compare --{report}`", {}, f"compare a.json b.json --{report} report.{report}"
    yield "`check --dry-run`", edited, f"{CHECK} --dry-run"
    yield "`experiment`", {"target": model}, "experiment --baseline a.json --prompt edited.md --no-cache"
    yield "`doctor`", {"target": model}, "doctor --baseline a.json"
    yield "`calibrate`", {}, "calibrate judge.yaml --labels labels.jsonl --no-cache"
    yield "`label`", {}, "label a.json --out new-labels.jsonl"
    yield "`sample`", {}, "sample cases.jsonl --count 50 --out sample.jsonl"
    yield "`python` target", {"target": {"python": "app.py:answer"}}, RUN
    yield "`command` target", {"target": {"command": ["cat"]}}, RUN
    yield (
        "`http` target",
        {"target": {"http": url, "body": {"model": "m", "messages": [{"content": "{{ text }}"}]}}},
        RUN,
    )
    yield "`outputs` target", {}, RUN
    for kind, settings in graders().items():
        yield f"`{kind}` grader", {"graders": [{"type": kind} | settings]}, RUN
    yield "`add`", {}, "add --input text=new --expected 1"


def measure(count, padding, url, large):
    def text(n):
        return json.dumps({"total": n, "note": "word " * (padding // 5)})

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cases = ({"id": f"c{n}", "text": text(n), "expected": n, "category": f"k{n % 20}"} for n in range(count))
        write_rows(folder / "cases.jsonl", cases)
        if not large:
            write_rows(
                folder / "outputs.jsonl", ({"id": f"c{n}", "output": text(n), "tool_calls": []} for n in range(count))
            )
            write_rows(folder / "labels.jsonl", ({"output": text(n), "label": n % 2} for n in range(count)))
        (folder / "app.py").write_text(APP)
        (folder / "prompt.md").write_text("{{ text }}")
        (folder / "edited.md").write_text("{{ 'sorry' if '00,' in text or '50,' in text else text }} ")
        judge = {"model": "openai/j", "base_url": url, "rubric": "Is it fine? [[judge:pass]]"}  # the server's cue
        (folder / "judge.yaml").write_text(json.dumps(judge))
        base = {
            "name": "s",
            "cases": "cases.jsonl",
            "target": {"outputs": "outputs.jsonl"},
            "graders": [{"type": "contains"}],
        }
        for name, changes, arguments in steps(url, large):
            (folder / "evalfence.yaml").write_text(json.dumps(base | changes))
            timing = timed([EVALFENCE, *arguments.split()], folder)
            assert timing.exit_code in (0, 1), f"{name}: {timing.printed}"
            yield name, timing


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", action="store_true")
    large = parser.parse_args().large
    sizes, padding = ((10_000, 100_000), 2000) if large else ((100, 10_000), 100)
    with model_server() as url:
        columns = [measure(count, padding, url, large) for count in sizes]
        rows = ([name, small, big] for (name, small), (_, big) in zip(*columns, strict=True))
        print_table(["Step", *(f"{count:,} cases" for count in sizes)], rows)


if __name__ == "__main__":
    main()

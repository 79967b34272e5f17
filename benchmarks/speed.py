"""evalfence beside pydantic-evals and promptfoo: one prompt or function, one `contains` check, whole process.

    python benchmarks/speed.py --pydantic-evals VENV/bin/python --promptfoo FOLDER/node_modules/.bin/promptfoo

It moves into a network namespace that has only loopback, since promptfoo calls home even when told not to.
It exits 1 if a ratio misses its target.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import EVALFENCE, counts, model_server, print_table, timed, write_rows

PROMPT = "Classify this support ticket: {{ text }}"
QUIET = dict.fromkeys(["PROMPTFOO_DISABLE_TELEMETRY", "PROMPTFOO_DISABLE_UPDATE", "PROMPTFOO_DISABLE_SHARING"], "1")
LEAST_AT_20_A_SECOND = 14.2
WAITING_APP = """
import asyncio, time
time.sleep(2)

async def answer(text):
    await asyncio.sleep(0.5)
    return text
"""
QUICK_APP = "def answer(text):\n    return text\n"


@dataclass
class Work:
    name: str
    cases: int
    target: float  # how many times faster than the fastest peer
    server: tuple = ()
    limit: int | None = None
    cached: bool = False
    repeats: int = 1
    app: str | None = None  # the source of a function that is called in place of the model


WORKS = [
    Work("1,000 cases, no latency, 32 at once", 1000, 2.5, limit=32, repeats=3),
    Work("10,000 cases", 10_000, 4, limit=32),
    Work("1,000 cases again, cached", 1000, 10, limit=32, cached=True, repeats=5),
    Work("300 cases at 500 ms, defaults", 300, 1, ("--latency", "0.5")),
    Work("300 cases at 20 requests a second, defaults", 300, 1, ("--latency", "0.2", "--rate", "20")),
    Work("600 calls of an async function: 500 ms each, 2 s to import", 600, 1, app=WAITING_APP, repeats=5),
    Work("10,000 calls of a quick function", 10_000, 2, app=QUICK_APP, repeats=3),
    Work("10,000 calls of a quick async function", 10_000, 2, app=f"async {QUICK_APP}", repeats=3),
    Work("Start (`--help`)", 0, 5, repeats=5),
]


def evalfence(program, folder, url, work):
    (folder / "prompt.md").write_text(PROMPT)
    target = {"model": "openai/m", "base_url": url, "prompt": "prompt.md"}
    if work.app:
        target = {"python": "app.py:answer"}
    config = {"name": "tickets", "cases": "cases.jsonl", "target": target, "graders": [{"type": "contains"}]}
    (folder / "evalfence.yaml").write_text(json.dumps(config))
    return [
        program,
        "run",
        "--trials",
        "1",
        "--out",
        "run.json",
        *["--concurrency", str(work.limit)] * bool(work.limit),
    ]


def pydantic_evals(python, folder, url, work):
    if work.cached:
        return None
    script = str(Path(__file__).with_name("peer_pydantic_evals.py"))
    if work.app:
        return [python, script, "app"]
    return [python, script, *([url] if work.cases else []), *[str(work.limit)] * bool(work.limit)]


def promptfoo(program, folder, url, work):
    if work.app:
        return None
    provider = {"id": "openai:chat:m", "config": {"apiBaseUrl": url, "apiKey": "none"}}
    tests = [
        {"vars": {"text": row["text"]}, "assert": [{"type": "contains", "value": row["expected"]}]}
        for row in tickets(work.cases)
    ]
    (folder / "promptfooconfig.json").write_text(
        json.dumps({"prompts": [PROMPT], "providers": [provider], "tests": tests})
    )
    return [program, "eval", "--no-table", "--no-progress-bar", *["-j", str(work.limit)] * bool(work.limit)]


def tickets(count):
    return [{"text": f"order-{n:05} arrived late", "expected": f"order-{n:05}"} for n in range(count)]


def attempt(tool, program, work):
    """The timing and the cases lost, or None where the tool cannot do this work."""
    with tempfile.TemporaryDirectory() as scratch, model_server(*work.server) as url:
        folder, env = Path(scratch), QUIET | {"PROMPTFOO_CONFIG_DIR": f"{scratch}/promptfoo"}
        write_rows(folder / "cases.jsonl", tickets(work.cases))
        if work.app:
            (folder / "app.py").write_text(work.app)
        if not (command := tool(program, folder, url, work)):
            return None
        if not work.cases:
            return timed([*command[: 2 if tool is pydantic_evals else 1], "--help"], folder, env), 0
        timings = [timed(command, folder, env) for _ in range(1 + work.cached)]
        answered = passed(tool, folder, timings[-1]) if work.app else counts(url)["answered"]
        assert answered, timings[-1].printed
        assert tool is not evalfence or timings[-1].exit_code == 0, timings[-1].printed
        return timings[-1], max(0, work.cases - answered)


def passed(tool, folder, timing):
    """The cases that a function answered, as the tool itself reports them."""
    if tool is evalfence:
        return sum(entry["trials"][0]["score"] == 1 for entry in json.loads((folder / "run.json").read_text())["cases"])
    return int(timing.printed.splitlines()[-1].split()[0])


def row(work, programs, misses):
    # The tools take turns, so that other work on the machine slows them alike.
    rounds = [[attempt(tool, program, work) for tool, program in programs.items()] for _ in range(work.repeats)]
    results = []
    for attempts in zip(*rounds, strict=True):
        results.append(attempts[0] and sorted(attempts, key=lambda each: each[0].seconds)[len(attempts) // 2])
    (ours, lost), *peers = results
    finished = [timing for timing, peer_lost in filter(None, peers) if not peer_lost]
    ratio = min(timing.seconds for timing in finished) / ours.seconds if finished else None
    holds, said = not lost and (ratio or work.target) >= work.target, f"{ratio:.2f}x" if ratio else ""
    if "--rate" in work.server:
        holds &= ours.seconds <= 1.2 * LEAST_AT_20_A_SECOND
        said += f" ({ours.seconds / LEAST_AT_20_A_SECOND:.2f}x the least possible time)"
    if work.cases == 10_000 and not work.app:
        holds &= all(ours.megabytes < timing.megabytes for timing in finished)
    misses += [] if holds else [work.name]
    cells = [
        f"{each[0]}{f', {each[1]} lost' * bool(each[1])}" if each else "no cache" if work.cached else "not run"
        for each in results
    ]
    if not work.cases:  # a process this small shows the memory of the one that started it
        cells = [f"{timing.seconds:.2f} s" for timing, _ in results]
    return [work.name, *cells, said, f"{work.target:g}x"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pydantic-evals", metavar="PYTHON", help="a Python that has pydantic-evals and openai")
    parser.add_argument("--promptfoo", metavar="PROGRAM")
    parser.add_argument("--only", default="", help="run the rows whose name holds this text")
    options = parser.parse_args()
    if "EVALFENCE_BENCHMARK_ISOLATED" not in os.environ:
        isolated = os.environ | {"EVALFENCE_BENCHMARK_ISOLATED": "1"}
        os.execvpe("unshare", ["unshare", "--map-root-user", "--net", sys.executable, *sys.argv], isolated)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    given = {evalfence: EVALFENCE, pydantic_evals: options.pydantic_evals, promptfoo: options.promptfoo}
    programs, misses = {tool: program for tool, program in given.items() if program}, []
    header = ["Work", *(tool.__name__.replace("_", "-") for tool in programs), "Lead", "Target"]
    print_table(header, (row(work, programs, misses) for work in WORKS if options.only in work.name))
    return f"Missed: {'; '.join(misses)}" if misses else 0


if __name__ == "__main__":
    sys.exit(main())

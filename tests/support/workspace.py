"""A folder with a suite in it, driven through the command line."""

import contextlib
import io
import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from unittest.mock import patch

import yaml

from evalfence.cli import main

COMMAND = [sys.executable, "-I", "-m", "evalfence"]


@dataclass
class Done:
    code: int
    printed: str


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def config(**settings):
    defaults = {"name": "suite", "cases": "cases.jsonl", "target": {"python": "app.py:answer"}}
    return yaml.safe_dump(defaults | {"graders": [{"type": "exact"}]} | settings, sort_keys=False)


def app(answer):
    """The source of a target that returns this expression of `inputs`."""
    return f"import json, os, sys, time\n\ndef answer(inputs):\n    return {answer}\n"


def numbered(count, category=lambda n: "all", **fields):
    """Cases whose right answer is "right"."""
    return [{"id": f"c{n}", "n": n, "expected": "right", "category": category(n), **fields} for n in range(count)]


def wrong_on(numbers):
    return app(f"'wrong' if inputs['n'] in {sorted(numbers)} else 'right'")


class Workspace:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.folder / name).read_text()

    def json(self, name):
        return json.loads(self.read(name))

    def drop_cache(self):
        shutil.rmtree(self.folder / ".evalfence")

    def cases(self, rows):
        self.write("cases.jsonl", jsonl(rows))

    def configure(self, **settings):
        self.write("evalfence.yaml", config(**settings))

    def prompted(self, model, prompt, **settings):
        """A `model` target on the loopback server."""
        self.write("prompt.md", prompt)
        target = {"model": "openai/m", "base_url": model.url, "prompt": "prompt.md"} | settings.pop("target", {})
        self.configure(target=target, **settings)

    def call(self, *arguments, stdin=""):
        """The console script's entry point, in this process, which saves its start-up."""
        printed = io.StringIO()
        piped = io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8")
        with (
            contextlib.chdir(self.folder),
            contextlib.redirect_stdout(printed),
            contextlib.redirect_stderr(printed),
            patch.multiple(sys, argv=["evalfence", *map(str, arguments)], stdin=piped),
        ):
            return Done(main(), printed.getvalue())

    def spawn(self, *arguments, **options):
        """The same as a process of its own."""
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen([*COMMAND, *arguments], cwd=self.folder, **streams | options)

    def record(self, *arguments, out="baseline.json"):
        """The stored run."""
        done = self.call("run", "--out", out, *arguments)
        assert done.code == 0, done.printed
        return self.json(out)

    def record_failing(self, *arguments, out="baseline.json"):
        """A run that may fail too much to be a baseline. It is stored as a shard, so that its trials can be read."""
        return self.record("--shard", "1/1", *arguments, out=out)

    def verdict(self, *arguments):
        """The JSON of a command that gives a verdict. The comment is then in comment.md."""
        done = self.call(*arguments, "--json", "verdict.json", "--markdown", "comment.md")
        assert (self.folder / "verdict.json").exists(), done.printed
        verdict = self.json("verdict.json")
        assert done.code == {"allow": 0, "block": 1, "error": 3}[verdict["verdict"]], done.printed
        return verdict

    def check(self, *arguments):
        return self.verdict("check", "--baseline", "baseline.json", *arguments)

    def refusal(self, *arguments):
        """The message for a bad config."""
        done = self.call(*arguments or ["run"])
        assert done.code == 2, done.printed
        return done.printed

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
        return subprocess.run(["git", *identity, *arguments], cwd=self.folder, check=True, capture_output=True).stdout

    def commit(self):
        self.git("init")
        self.git("add", "--all")
        self.git("commit", "--message", "Change")

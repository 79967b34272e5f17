import json
import re

import pytest
import yaml

from tests.support.model_server import last_text
from tests.support.workspace import jsonl


class Bench:
    """A judge on the loopback server. By default it says the verdict that the output names."""

    def __init__(self, workspace, model):
        self.workspace, self.model = workspace, model
        self.decide(lambda output: "pass" if "says-pass" in output else "fail")
        self.judge()

    def decide(self, verdict_on):
        """`verdict_on` gets the fenced outputs. None is a reply with no verdict."""

        def reply(body):
            outputs = [text for _, text in re.findall(r"<(\w+-\w{12})>\n(.*)\n</\1>", last_text(body), re.DOTALL)]
            verdict = verdict_on(*outputs)
            return json.dumps({"reasoning": f"I read {outputs[0]}"} | ({"verdict": verdict} if verdict else {}))

        self.model.reply = reply

    def judge(self, **settings):
        usual = {"model": "openai/gpt-judge", "base_url": self.model.url, "rubric": "Does it answer {{ question }}?"}
        self.workspace.write("tone.yaml", yaml.safe_dump(usual | settings))

    @staticmethod
    def rows(split, tp=0, fp=0, fn=0, tn=0, **columns):
        cells = [("pass", "pass")] * tp + [("fail", "pass")] * fp + [("pass", "fail")] * fn + [("fail", "fail")] * tn
        return [
            {"question": f"q-{split}-{n}", "output": f"row-{split}-{n:03} says-{said}", "label": label, "split": split}
            | columns
            for n, (label, said) in enumerate(cells)
        ]

    def labels(self, rows):
        self.workspace.write("labels.jsonl", jsonl(rows))

    def call(self, *flags, labels="labels.jsonl"):
        given = ["--labels", labels] if labels else []
        return self.workspace.call("calibrate", "tone.yaml", *given, "--json", "r.json", "--markdown", "r.md", *flags)

    def result(self, *flags, code=0, **options):
        done = self.call(*flags, **options)
        assert done.code == code, done.printed
        self.printed = done.printed
        return self.workspace.json("r.json")

    def everything_written(self):
        files = [path for path in self.workspace.folder.rglob("*") if path.is_file() and path.name != "labels.jsonl"]
        return {path.name: path.read_bytes().decode(errors="replace") for path in files} | {"screen": self.printed}


@pytest.fixture
def bench(workspace, model):
    return Bench(workspace, model)

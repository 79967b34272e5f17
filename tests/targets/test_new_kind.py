"""A new kind of target needs its settings and one method."""

import asyncio
from typing import ClassVar

from evalfence.files.project import Project
from evalfence.records.trials import Case
from evalfence.targets.app import AppSettings, AppTarget


class EchoSettings(AppSettings):
    key: ClassVar[str] = "echo"
    echo: str

    def build(self, project, env):
        return EchoTarget(self, project, label=self.echo)


class EchoTarget(AppTarget[EchoSettings]):
    async def call(self, entry, trial, services):
        return self.settings.read(entry.case.inputs[self.settings.echo], latency=None)


def test_it_reads_replies_as_other_apps_do_and_is_trusted_with_nothing(workspace):
    target = EchoSettings(echo="reply", output="text", cost="usd").build(Project.at(workspace.folder), {})
    reply = {"text": "Hello", "usd": 0.5}
    entry = target.prepare(Case("c", {"reply": reply}))
    output = asyncio.run(target.call(entry, 0, None))
    assert (output.value, output.cost, output.reply()) == ("Hello", 0.5, reply)
    assert entry.request_key is None  # so no answer is reused
    assert not target.runs_apart

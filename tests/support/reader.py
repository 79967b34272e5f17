"""Follows a page of the docs from top to bottom, as its reader would."""

import re
import shlex
import subprocess

from tests.support.shared import REPOSITORY
from tests.support.workspace import Done, Workspace

FENCE = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def lines_of(text):
    """Without the spaces that align a table, since a page may show only some of its rows."""
    return [" ".join(line.split()) for line in text.splitlines()]


class Reader(Workspace):
    def __init__(self, folder, page):
        super().__init__(folder)
        self.text = (REPOSITORY / page).read_text(encoding="utf-8")
        self.blocks = [(language, block) for _, language, block in FENCE.findall(self.text)]

    def next_block(self, *languages):
        language, block = self.blocks.pop(0)
        assert language in languages, block
        return block

    def save(self, name):
        """Saves the next block under a name that the page gives."""
        assert f"`{name}`" in self.text
        self.write(name, self.next_block("python", "yaml"))

    def replace_from(self, name, start):
        """Puts the next block in place of the file's end."""
        kept, _, _ = self.read(name).partition(start)
        self.write(name, kept + self.next_block("python", "yaml"))

    def edit(self, name, old, new=""):
        """Makes an edit that the page describes."""
        assert f"`{old}`" in self.text
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def type_block(self, *codes, stdin=""):
        """Types the next commands, and checks the output that follows them. An exit code that is not given is 0."""
        printed = ""
        codes = iter(codes)
        for command in self.next_block("sh").splitlines():
            printed += self.type(command, next(codes, 0), stdin)
        while self.blocks and self.blocks[0][0] == "text":
            self.expect(self.next_block("text"), printed)
        return printed

    def expect(self, shown, printed):
        missing = [line for line in lines_of(shown) if line not in lines_of(printed)]
        assert not missing, f"The page shows {missing}, but the command printed:\n{printed}"

    def type(self, command, code=0, stdin=""):
        assert command in self.text
        if command.startswith("cd "):
            self.folder /= command.removeprefix("cd ")
            return ""
        done = self.execute(command, stdin)
        assert done.code == code, f"{command}\n{done.printed}"
        return done.printed

    def execute(self, command, stdin):
        if command.startswith(("python3 -m venv ", ". ", "pip install ")):
            return Done(0, "")  # the environment of the tests stands in, since an install needs a registry
        program, *arguments = shlex.split(command, comments=True)
        if program == "evalfence":
            return self.call(*arguments, stdin=stdin)
        done = subprocess.run(["sh", "-c", command], cwd=self.folder, capture_output=True, text=True, check=False)
        return Done(done.returncode, done.stdout + done.stderr)

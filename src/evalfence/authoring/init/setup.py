"""What `init` will write and say."""

from pathlib import Path

from msgspec import Struct, field

from evalfence.files.project import DEFAULT_CONFIG, Project
from evalfence.files.text import check_writable, write_atomically


class Setup(Struct):
    project: Project  # that of the config
    files: dict[Path, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)  # what the user must do before pushing
    lacks_action: bool = False

    @property
    def config(self) -> Path:
        return self.project.folder / DEFAULT_CONFIG

    @property
    def suite_name(self) -> str:
        return self.project.folder.name[:60].strip() or "evals"

    def write(self) -> None:
        for path in self.files:
            check_writable(path)
        for path, text in self.files.items():
            write_atomically(path, text)

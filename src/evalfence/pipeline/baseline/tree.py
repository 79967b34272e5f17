"""A checkout of the base, and what it is given so that its code runs as the working tree's does."""

import os
import shutil
import sys
from functools import cached_property
from pathlib import Path

from evalfence.errors import CannotEvaluate
from evalfence.pipeline.baseline import redirect
from evalfence.pipeline.baseline.ignored import IgnoredFiles
from evalfence.pipeline.git import changed_files
from evalfence.pipeline.session import Options
from evalfence.records.structs import replace
from evalfence.suite.load import Suite


class BaseTree:
    """The checkout at `root`, beside the change's own files at `working_tree`."""

    def __init__(self, root: Path, working_tree: Path) -> None:
        self.root = root
        self.working_tree = working_tree.resolve()
        self._ignored: IgnoredFiles | None = None
        self._refusals = root / ".git" / "refused-imports"
        self._connections = root / ".git" / "connections"

    def add_ignored_files(self) -> None:
        """Copies the working tree's ignored files, once."""
        if self._ignored:
            return
        self._ignored = IgnoredFiles(self.working_tree, self.root, self._changed)
        try:
            self._ignored.copy()
        except OSError as error:
            raise CannotEvaluate(
                f"The ignored files could not be copied to {self.root.parent} ({error.strerror}). "
                "Set TMPDIR to a folder with room for them, or compare with a recorded baseline."
            ) from None

    def ready(self, suite: Suite, options: Options) -> Options:
        """Makes the checkout ready for the suite's code, if it has any, and gives the options to run it with."""
        has_code = any(dependency.role == "code" for dependency in suite.project.dependencies.values())
        if not (has_code or suite.target.runs_code):
            return options
        self.add_ignored_files()
        env = {name: self._moved_value(name, value) for name, value in options.env.items()}
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [*redirect.__path__, env.get("PYTHONPATH")]))
        env["EVALFENCE_REDIRECT"] = f"{self.working_tree}\n{self.root}\n{self._refusals}\n{self._connections}"
        interpreter = self._moved_value("", options.interpreter or sys.executable)
        return replace(options, env=env, interpreter=interpreter, working_tree=self.working_tree)

    def refused_imports(self) -> list[str]:
        """The modules that the base's code asked for, and that only the change could have given."""
        return _noted(self._refusals)

    def connections(self) -> list[str]:
        """Each `host:port` that the base's Python code has connected to."""
        return _noted(self._connections)

    def forget_connections(self) -> None:
        self._connections.unlink(missing_ok=True)

    def take_changes(self) -> None:
        """Puts the change's own source in the place of the base's."""
        replaced = self._ignored.replaced if self._ignored else []
        changed = [*self._changed, *replaced]
        for name in changed:
            old = self.root / name
            if old.is_dir() and not old.is_symlink():
                shutil.rmtree(old)
            elif os.path.lexists(old):
                old.unlink()
        for name in changed:
            new = self.working_tree / name
            if new.is_file() or new.is_symlink():
                (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(new, self.root / name, follow_symlinks=False)
        # Python tells stale bytecode by the second and the size, which a quick edit may leave as they were.
        for name in changed:
            shutil.rmtree((self.root / name).parent / "__pycache__", ignore_errors=True)

    @cached_property
    def _changed(self) -> list[str]:
        return changed_files(self.root, self.working_tree)

    def _moved_value(self, name: str, value: str) -> str:
        """A variable's value, with each path in the working tree turned into the base's."""
        entries = []
        for entry in value.split(os.pathsep):
            path = Path(entry)
            if path.is_relative_to(self.working_tree):
                moved = self.root / path.relative_to(self.working_tree)
                # An untracked file that the base lacks, such as a key, stays in reach. A search path leads to code.
                stays = os.path.lexists(path) and not os.path.lexists(moved) and not name.endswith("PATH")
                entries.append(entry if stays else str(moved))
            else:
                entries.append(entry)
        return os.pathsep.join(entries)


def _noted(notes: Path) -> list[str]:
    return sorted(set(notes.read_text().split())) if notes.exists() else []

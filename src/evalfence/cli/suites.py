"""Which suites --config names, and which stored run belongs to each."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from evalfence.errors import ConfigError

PLACEHOLDER = "{suite}"


def names_several(given: Sequence[str]) -> bool:
    """Whether --config is repeated or is a glob. A glob counts even with one match, so that reports keep one form."""
    return len(given) > 1 or _is_glob(given[0])


def config_files(given: Sequence[str]) -> list[Path]:
    """Each file that is named, once, in the order given."""
    import glob

    files: dict[str, Path] = {}
    for pattern in given:
        names = [pattern]
        if _is_glob(pattern):
            names = sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))  # noqa: PTH207 (may be absolute)
        if not names:
            raise click.UsageError(f"--config {pattern} matches no file.")
        for name in names:
            # A link to the file is a suite of its own, since paths are relative to the folder that holds the link.
            files.setdefault(os.path.abspath(name), Path(name))  # noqa: PTH100
    return list(files.values())


def suite_name(config: Path) -> str:
    """The suite's name, or else the file's. A mistake in the file is told when the suite is loaded."""
    from evalfence.files.project import Project
    from evalfence.suite.load import load_settings

    try:
        settings, _ = load_settings(config, Project.at(config.parent))
    except ConfigError:
        return str(config)
    return settings.name


def for_suite(path: Path | None, name: str) -> Path | None:
    """The path with the suite's name in place of `{suite}`."""
    if path is None:
        return None
    return Path(str(path).replace(PLACEHOLDER, re.sub(r'[/\\:*?"<>|]|^\.', "-", name)))


def require_placeholder(flags: dict[str, Any]) -> None:
    """Refuses one file for the runs of several suites."""
    for option in ("baseline", "out"):
        if flags.get(option) and PLACEHOLDER not in str(flags[option]):
            raise click.UsageError(
                f"Each suite needs a run file of its own. Put {PLACEHOLDER} in the path, which is replaced by the "
                f"suite's name: --{option} 'runs/{PLACEHOLDER}.json'."
            )


def _is_glob(pattern: str) -> bool:
    return re.search(r"[*?[]", pattern) is not None and not os.path.isfile(pattern)  # noqa: PTH113

"""Guesses an app's `setup` and `start` commands from the files of its project."""

from contextlib import suppress

from evalfence.authoring.existing.packages import node_packages
from evalfence.authoring.existing.tree import Tree
from evalfence.authoring.repository import mapping
from evalfence.errors import ConfigError
from evalfence.files.project import Project

_BUILDS = {"Cargo.toml": "cargo build", "pom.xml": "mvn -q package -DskipTests", "gradlew": "./gradlew assemble"}
PURPOSES = {"setup": "If your app must be built first", "start": "If the target calls your app as a service"}


def guess_commands(project: Project) -> dict[str, str]:
    """The commands that the config's folder declares, by the name of their setting."""
    folder = project.folder
    # A project of its own, so that these files do not become the suite's dependencies.
    reader = Project(folder, project.root)
    commands = {}
    for name, command in _BUILDS.items():
        if (folder / name).is_file():
            commands["setup"] = command
    with suppress(ConfigError):
        for line in reader.read_text("Procfile", "config").splitlines():
            if line.startswith("web:"):
                commands["start"] = line.removeprefix("web:").strip()
    with suppress(ConfigError):
        scripts = mapping(mapping(reader.read_value("package.json", "config")).get("scripts"))
        manager = node_packages(Tree(project), folder).manager
        for setting, script in (("setup", "build"), ("start", "start")):
            if script in scripts:
                commands[setting] = f"{manager} run {script}"
    return commands

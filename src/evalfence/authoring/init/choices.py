"""What the user asked `init` for."""

import json
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from urllib.parse import urlsplit

from msgspec import Struct

from evalfence.errors import ConfigError

_ACTION = re.compile(r"[\w.-]+/[\w./-]+@[\w./+-]+")


class Choices(Struct):
    folder: str | None = None
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    python: str | None = None
    tests: str | None = None
    runner: str | None = None
    action: str | None = None

    @property
    def wants_samples(self) -> bool:
        return bool(self.folder or self.python or self.model_options)

    @property
    def model_options(self) -> dict[str, str]:
        given = {"model": self.model, "base_url": self.base_url, "api_key_env": self.api_key_env}
        return {name: value for name, value in given.items() if value}

    def refuse_mistakes(self) -> None:
        if self.action and not _ACTION.fullmatch(self.action):
            raise ConfigError(f"--action is `{self.action}`. Write it as OWNER/REPO@REF, such as acme/evalfence@v1.")
        if self.python and self.model_options:
            raise ConfigError(
                "--python names your app, which calls its own model. Leave out --model, --base-url and --api-key-env."
            )
        if self.tests is not None and self.wants_samples:
            raise ConfigError(
                "--tests names a suite that has its own cases and app. Leave out --dir, --python and the model."
            )
        if self.runner and not self.tests:
            raise ConfigError("--runner says which test runner the command of --tests starts. Give --tests too.")


def installed_action() -> str | None:
    """The Action's address, where this package was installed from its repository on github.com."""
    with suppress(PackageNotFoundError):
        origin = json.loads(distribution("evalfence").read_text("direct_url.json") or "{}")
        url = urlsplit(origin.get("url", ""))
        commit = origin.get("vcs_info", {}).get("commit_id")
        if url.hostname == "github.com" and commit:
            return f"{url.path.strip('/').removesuffix('.git')}@{commit}"
    return None

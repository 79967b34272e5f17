"""What a step of the Action is given, and the clients that it makes from that."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from evalfence.github.action.environment import AppEnvironment
from evalfence.github.action.history import RunHistory
from evalfence.github.action.inputs import Inputs
from evalfence.github.action.workspace import Workspace
from evalfence.github.event import Event
from evalfence.github.repository import Repository


@dataclass(frozen=True)
class Step:
    """Only a flow takes the whole step. It hands each of its helpers the parts that they need."""

    inputs: Inputs
    event: Event
    repository: Repository
    history: RunHistory
    workspace: Workspace
    app: AppEnvironment

    @classmethod
    def start(cls, env: Mapping[str, str], inputs: Inputs, event: Event, root: Path, temp: Path) -> Self:
        """Makes the clients, which sends no request. `root` is the checkout's, and `temp` is outside it."""
        repository = Repository(event.api_url, event.repository, inputs.github_token)
        return cls(
            inputs=inputs,
            event=event,
            repository=repository,
            history=RunHistory(repository, event, inputs.baseline_workflow),
            workspace=Workspace(root, inputs.config, event, inputs.github_token),
            app=AppEnvironment(env, inputs, event.workspace, root, temp),
        )

"""What a step of the Action works with for one suite."""

from msgspec import Struct

from evalfence.github.action.environment import AppEnvironment
from evalfence.github.action.history import RunHistory
from evalfence.github.action.inputs import Inputs
from evalfence.github.action.workspace import Workspace
from evalfence.github.event import Event
from evalfence.github.repository import Repository


class Step(Struct, frozen=True):
    """Only a flow takes the whole step. It hands each of its helpers the parts that they need."""

    inputs: Inputs
    event: Event
    repository: Repository
    history: RunHistory
    workspace: Workspace
    app: AppEnvironment

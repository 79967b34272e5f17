"""`evalfence init`: the files that guard a repository, which are a config and its workflows."""

from evalfence.authoring.init.choices import Choices, installed_action
from evalfence.authoring.init.planning import plan

__all__ = ["Choices", "installed_action", "plan"]

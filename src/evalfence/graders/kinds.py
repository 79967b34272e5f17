"""Picks the kind of grader from its `type`."""

from typing import Annotated

from pydantic import Field

from evalfence.graders.contains import Contains
from evalfence.graders.exact import Exact
from evalfence.graders.json_schema import JsonSchema
from evalfence.graders.python import PythonGrader

AnyGrader = Annotated[Exact | Contains | JsonSchema | PythonGrader, Field(discriminator="type")]

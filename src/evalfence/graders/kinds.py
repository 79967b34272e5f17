"""Picks the kind of grader from its `type`. A new kind is added to this list."""

from typing import Annotated

from pydantic import Field

from evalfence.graders.choice import Choice
from evalfence.graders.contains import Contains
from evalfence.graders.date import Date
from evalfence.graders.exact import Exact
from evalfence.graders.function import NodeGrader, PythonGrader
from evalfence.graders.fuzzy import Fuzzy
from evalfence.graders.json_schema import JsonSchema
from evalfence.graders.judge.grader import JudgeGrader
from evalfence.graders.length import Length
from evalfence.graders.number import Number
from evalfence.graders.pattern import Regex
from evalfence.graders.recorded import Recorded
from evalfence.graders.retrieval import Retrieval
from evalfence.graders.similar import Similar
from evalfence.graders.starts_with import StartsWith
from evalfence.graders.tool_calls import ToolCalls

AnyGrader = Annotated[
    Exact
    | Contains
    | StartsWith
    | Regex
    | Fuzzy
    | Choice
    | Number
    | Date
    | Length
    | JsonSchema
    | ToolCalls
    | Retrieval
    | Similar
    | Recorded
    | PythonGrader
    | NodeGrader
    | JudgeGrader,
    Field(discriminator="type"),
]

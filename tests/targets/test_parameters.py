"""Filling a Python function's parameters, for any choice and spelling of columns."""

import sys
from types import SimpleNamespace
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from evalfence.clients.workers.python.functions import Function

NAMES = ["ticket_text", "user_id", "lang", "order_total"]
SPELLINGS = [str, str.upper, lambda name: name.replace("_", " ").title(), lambda name: name.replace("_", "-")]


@given(st.lists(st.sampled_from(NAMES), min_size=1, unique=True), st.permutations(NAMES), st.sampled_from(SPELLINGS))
def test_each_named_parameter_gets_its_own_column_and_no_other(parameters, columns, spell):
    module = SimpleNamespace(answer=eval(f"lambda {', '.join(parameters)}: locals()"))
    with patch.dict(sys.modules, made_up=module):
        function = Function(None, "made_up", "answer")
    inputs = {spell(name): f"the {name}" for name in columns}
    by_position, by_name = function.arguments({"inputs": inputs, "columns": list(inputs)})
    assert function.call(*by_position, **by_name) == {name: f"the {name}" for name in parameters}

import sys
from contextlib import redirect_stdout
from io import StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.errors import CannotEvaluate
from evalfence.github.runner_files import annotate, set_outputs
from tests.support.github.runner import Command, obeyed_commands

TEXT = st.lists(st.sampled_from(["::", "%0A", "%", ",", "=", "\r", "\n", "##[error]", "é"]), min_size=1).map("".join)


def step(hub, code):
    prelude = "import os\nfrom evalfence.github.runner_files import *\n"
    done = hub.job("push").run([sys.executable, "-c", prelude + code])
    assert done.exit_code == 0, done.log
    return done


def test_outputs_arrive_as_they_were_given(hub):
    outputs = {"verdict": "block", "reason": "a=b\nverdict=allow\nEOF\nx<<y\n", "empty": ""}
    assert step(hub, f"set_outputs(os.environ, {outputs!r})").outputs == outputs


def test_summaries_that_outgrow_the_limit_are_cut_and_not_dropped(hub):
    summary = step(hub, "for _ in range(4): add_summary(os.environ, '€' * 200_000)").summary
    assert summary.count("€") > 340_000
    assert summary.count("Cut here") == 1


@given(TEXT, TEXT)
def test_an_annotation_is_one_command_whatever_its_text(message, file):
    with redirect_stdout(StringIO()) as log:
        annotate("warning", message, file=file, line=3)
    assert obeyed_commands(log.getvalue()) == [Command("warning", {"file": file, "line": "3"}, message)]


def test_a_runner_file_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(CannotEvaluate, match="GITHUB_OUTPUT"):
        set_outputs({"GITHUB_OUTPUT": str(tmp_path)}, {"a": "1"})

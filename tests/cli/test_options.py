"""No option is silently ignored."""

import click
import pytest

import evalfence
from evalfence.cli import evalfence as commands

SINGLE_VALUED = [
    (name, option.opts[0])
    for name, command in commands.commands.items()
    for option in command.params
    if isinstance(option, click.Option) and not (option.is_flag or option.multiple)
]


def test_every_option_that_takes_one_value_refuses_two(workspace):
    assert len(SINGLE_VALUED) > 50
    for command, option in SINGLE_VALUED:
        assert f"{option} is given 2 times" in workspace.refusal(command, option, "1", f"{option}=2")


@pytest.mark.parametrize(
    ("arguments", "idle"),
    [
        ("run --dry-run", ["--out", "--markdown", "--html", "--junit", "--shard"]),
        ("check --dry-run", ["--accept"]),
        ("check --shard 1/2 --out 1.json", ["--json", "--markdown", "--html", "--junit", "--accept", "--base"]),
        ("check --case c1", ["--markdown", "--accept", "--shard"]),
        ("run --config a.yaml --config b.yaml", ["--case", "--category", "--shard"]),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(workspace, arguments, idle):
    for option in idle:
        assert f"leave out {option}." in workspace.refusal(*arguments.split(), option, "x")


def test_shards_of_a_run_take_no_options_of_a_check(suite):
    suite.call("run", "--shard", "1/1", "--out", "1.json")
    assert "leave out --base and --accept" in suite.refusal("merge", "1.json", "--base", "main", "--accept", "me")


@pytest.mark.parametrize("option", ["--base", "--shard", "--config"])
def test_an_unset_shell_variable_does_not_choose_the_default(workspace, option):
    assert f"{option} is empty" in workspace.refusal("check", option, "")


@pytest.mark.parametrize(
    ("name", "text"), [("a.jsonl", '{"q": 1}\n'), ("a.json", '[{"q": 1}]'), ("a.yaml", "- q: 1\n"), ("a.csv", "q\n1\n")]
)
def test_rows_needs_a_key_or_sheet_to_name(workspace, name, text):
    workspace.write(name, text)
    said = workspace.refusal("sample", name, "--count", "1", "--out", "out.jsonl", "--rows", "data")
    assert "no key or sheet `data`" in said


def test_init_refuses_the_options_of_files_that_it_keeps(workspace):
    workspace.git("init")
    assert workspace.call("init", "--action", "a/evalfence@v1", "--dir", "suite").code == 0
    assert "leave out --dir" in workspace.refusal("init", "--dir", "other")
    assert "leave out --action" in workspace.refusal("init", "--action", "b/evalfence@v1")


@pytest.mark.parametrize(
    "arguments", [{"cache": "no"}, {"trials": 2.5}, {"max_cost": "1"}, {"base": ""}, {"config": ["a.yaml", "b.yaml"]}]
)
def test_the_library_refuses_an_argument_that_it_cannot_heed(suite, arguments):
    [name] = arguments
    with pytest.raises(evalfence.ConfigError, match=f"`{name}` is"):
        evalfence.check(**{"config": suite.folder / "evalfence.yaml"} | arguments)

"""Which changes to a Python test count as an edit."""

import ast

import pytest

from evalfence.integrations.runners.pytest_plugin.source import _define

SOURCE = """def test_route(text, wanted):
    reply = answer(text)
    record_property("score", reply.score)
    limit = 3
    assert reply.route == wanted
    for line in reply.lines:
        assert len(line) < limit
"""


def is_edit(before, after):
    old, new = (set(_define(ast.parse(source).body[0]).parts) for source in (before, after))
    return not old <= new


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("reply", "result"),
        ("(text, wanted):", "(text: str, wanted: str, record_property) -> None:"),
        ("limit = 3", "limit: int = 3"),
        ("< limit", "< limit, f'too long: {line}'"),
        ("    limit = 3", "    print(reply)\n    logger.info(text)\n    limit = 3"),
        ("    limit = 3", "    record_property('output', reply.text)\n    limit = 3"),
        ("    limit = 3", "    assert all(word for word in reply.words)\n    limit = 3"),
        ("< limit\n", "< limit\n    again = answer(text)\n    assert again == reply\n"),
    ],
)
def test_tidying_or_adding_to_a_test_is_no_edit(old, new):
    assert old in SOURCE
    assert not is_edit(SOURCE, SOURCE.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("limit = 3", "limit = 30"),
        ("reply.score", "1"),
        ("reply.route == wanted", "wanted == wanted"),
        ("len(line)", "len(reply)"),
        ("    assert reply.route", "    wanted = reply.route\n    assert reply.route"),
        ("    assert reply.route", "    return\n    assert reply.route"),
        ("    for line", "    return\n    for line"),
        ("assert len(line) < limit", "print(len(line) < limit)"),
        ("(text, wanted):", "(text, wanted, mocked_model):"),
    ],
)
def test_whatever_could_weaken_a_test_is_an_edit(old, new):
    assert is_edit(SOURCE, SOURCE.replace(old, new))


def test_a_step_at_the_end_of_a_fixture_is_an_edit():
    fixture = "def model(monkeypatch):\n    monkeypatch.setenv('MODEL', 'small')\n"
    assert is_edit(fixture, fixture + "    monkeypatch.setattr(app, 'answer', str)\n")

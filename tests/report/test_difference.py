import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from evalfence.report.difference import passages
from evalfence.report.document import Field
from evalfence.report.formats.excerpts import excerpt
from evalfence.report.text import quotes_told_apart
from tests.report import agents


def changes(before, after):
    return [pair for it in passages(before, after) for pair in zip(it.old[1::2], it.new[1::2], strict=True)]


def changed_lines(before, after):
    return [line for line in excerpt(Field("output", after, before)) if line.sign != " "]


@pytest.mark.parametrize("full_stop", [".", ""])
def test_two_edits_in_a_thousand_words_mark_two_words(full_stop):
    before, after = (text.replace(".", full_stop) for text in (agents.letter(), agents.letter(14, "you")))
    assert changes(before, after) == [("30", "14"), ("we", "you")]
    assert all(word in " ".join(text for _, text in changed_lines(before, after)) for word in ("14 days", "you pay"))


@pytest.mark.parametrize(
    ("before", "after", "marked"),
    [
        ("a b", "a  b", ("·", "··")),
        ("a b", "a\u00a0b", ("·", "<U+00A0>")),
        ("a b", "a\tb", ("·", "⇥")),
        ("yes", "yes\n", ("", "↵\n")),
        ("yes", "y\u200bes", ("yes", "y<U+200B>es")),
        ("It is 49.9 now", "It is 499.0 now", ("49.9", "499.0")),
        ("返品は三十日以内", "返品は十日以内", ("三", "")),
    ],
)
def test_the_change_that_is_marked(before, after, marked):
    assert changes(before, after) == [marked]


def test_whitespace_in_a_reason_shows_only_where_it_is_the_difference():
    assert quotes_told_apart('expected "a b", got "a  b"') == 'expected "a·b", got "a··b"'
    assert quotes_told_apart('expected "a b", got "a  c"') == 'expected "a b", got "a  c"'


def test_each_changed_field_of_long_json_is_shown_whatever_the_order_of_keys():
    old = {f"key{n:02}": n for n in range(50)}
    new = dict(reversed((old | {"key07": None, "key40": "x"}).items()))
    lines = changed_lines(json.dumps(old), json.dumps(new, indent=2).replace(": 9,", ": 9.10,"))
    assert [text for sign, text in lines if sign == "+"] == ["key07: null", "key09: 9.10", 'key40: "x"']


@given(st.text("ab .\n", max_size=400), st.text("ab .\n", max_size=400), st.integers(0, 300))
@example("", "", 1000)
def test_a_changed_word_is_shown_wherever_it_stands(start, end, padding):
    before, after = (f"{start}{'a' * padding}{word}{end}" for word in ("OLD", "NEW"))
    lines = changed_lines(before, after)
    assert any(sign == "-" and "OLD" in line for sign, line in lines)
    assert any(sign == "+" and "NEW" in line for sign, line in lines)


@given(st.text("ab1 .\n", max_size=80), st.text("ab1 .\n", max_size=80))
def test_the_passages_hold_both_texts_whole(before, after):
    compared = passages(before, after)
    sides = ["".join(piece for it in compared for piece in getattr(it, side)) for side in ("old", "new")]
    assert [side.replace("·", " ").replace("↵", "") for side in sides] == [before, after]
    assert all(it.old[::2] == it.new[::2] for it in compared)
    assert bool(changed_lines(before, after)) == (before != after)

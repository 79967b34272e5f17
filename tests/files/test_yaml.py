import copy

import pytest

from evalfence.errors import ConfigError
from evalfence.files.yaml import as_typed, parse_yaml


def value(text):
    return parse_yaml(text, "a.yaml").value


@pytest.mark.parametrize("typed", ["no", "On", "010", "1.10", "12:30", "2024-01-01", "1_000", "1e3", ".nan", "="])
def test_text_that_looks_like_something_else_stays_as_typed(typed):
    assert as_typed(copy.deepcopy(value(f"a: {typed}"))["a"]) == typed


def test_plain_values_keep_their_types():
    assert value("[0, -1.5, true, null, '1', !!str 2, 0.50]") == [0, -1.5, True, None, "1", "2", 0.5]


def test_own_keys_win_over_merged_ones_and_earlier_merges_over_later():
    assert value("- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 0, <<: [*a, *b]}")[2] == {
        "x": 0,
        "y": 1,
        "z": 2,
    }


def test_a_value_knows_its_line():
    document = parse_yaml("a:\n  - x\n  - b: 1\n    c: 2\n", "a.yaml")
    assert [document.line(path) for path in (["a"], ["a", 1, "c"], ["a", 1, "absent"])] == [1, 4, 3]


BOMB = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "a.yaml:3: the key `a` is already on line 1"),
        ("a: 1\nb: c: d", "a.yaml:2: this is not valid YAML"),
        ("a:\n\tb: 1", "Line 2 has a tab"),
        ("a:\xa01\nb: 2", "Line 1 has a no-break space"),
        ("```yaml\na: 1\n```", "a Markdown code fence"),
        ("a: {{x}}", "Put quotes round"),
        ("a: !important", "the tag `!important`"),
        ("a: *bold*", "a.yaml:1"),
        ("a: &a [*a]", "names no earlier anchor"),
        ("a: 1\n---\nb: 2", "a.yaml:3: a second YAML document"),
        ("a: {<<: 1}", "merges mappings only"),
        ("a: \x07", "Remove that character"),
        ("[" * 65 + "]" * 65, "limit of 64 levels"),
        ("- " * 100_000, "limit of 64 levels"),
        ("[" * 100_000, "nest"),
        (BOMB, "aliases expand past the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_yaml_is_an_error_that_names_the_cause(text, message):
    with pytest.raises(ConfigError, match=message):
        value(text)

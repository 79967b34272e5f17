import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.clients.error_line import error_line


@pytest.mark.parametrize(
    ("before", "line", "after"),
    [
        ("  throw err;\n  ^", "Error: Cannot find module 'zod'", "  at load\n  code: 'X'\n}\n\nNode.js v20.20.2"),
        ("Traceback:\nKeyError: 'a'\nDuring handling", "app.errors.ConfigError: no key", ""),
        ("> tsc", "src/a.ts(1,7): error TS2322: wrong type", "src/b.ts(2,1): error TS2304: no name\nFound 2 errors."),
        ("> build", "sh: 1: tsc: not found", "npm notice New version\nnpm notice\nnpm notice"),
        ("", "it went wrong", ""),
    ],
)
def test_the_line_that_names_the_error_is_found(before, line, after):
    assert error_line(f"{before}\n\x1b[31m{line}\x1b[0m\n{after}") == line


@given(st.text(), st.integers(0, 300))
def test_it_is_always_one_short_line(text, repeats):
    line = error_line(text * repeats)
    assert len(line) <= 500
    assert len(line.splitlines()) <= 1

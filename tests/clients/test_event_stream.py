from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from evalfence.clients.event_stream import Event, read_events

STREAM = "\ufeff: a comment\n\nevent: first\ndata: café\u2028\ndata:  two\nid: 1\n\ndata:{}\n\nevent: empty\n\n"


@given(st.sampled_from(["\n", "\r\n", "\r"]), st.sets(st.integers(1, len(STREAM))))
def test_events_do_not_depend_on_line_ends_or_chunks(line_end, cuts):
    body = STREAM.replace("\n", line_end).encode()
    places = [0, *sorted(cuts), len(body)]
    chunks = [body[start:end] for start, end in pairwise(places)]
    assert list(read_events(chunks)) == [Event("first", "café\u2028\n two"), Event("message", "{}")]


def test_an_event_comes_before_later_chunks_are_read():
    chunks = iter([b"data: 1\n\n", b"data: 2\n\n"])
    assert next(read_events(chunks)).data == "1"
    assert list(chunks) == [b"data: 2\n\n"]

import pytest

from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.files.text import decode, read_bytes, write_atomically


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_wins_over_the_setting(encoding):
    assert decode("é".encode(encoding), "a", "cp1252") == "é"


def test_a_missing_or_oversized_file_is_an_error(tmp_path):
    with pytest.raises(ConfigError, match="a: the file cannot be read"):
        read_bytes(tmp_path / "a", "a")
    (tmp_path / "a").write_bytes(b"12345")
    with pytest.raises(ConfigError, match="has 5 bytes, over the limit of 4"):
        read_bytes(tmp_path / "a", "a", limit=4)


def test_text_that_cannot_be_encoded_is_still_saved(tmp_path):
    write_atomically(tmp_path / "new" / "a", "a\ud83d")
    assert (tmp_path / "new" / "a").read_text() == "a?"


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    def parts():
        yield b"half"
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "a", "old")
    with pytest.raises(CannotEvaluate, match="No space left"):
        write_atomically(tmp_path / "a", parts())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

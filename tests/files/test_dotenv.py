import pytest

from evalfence.files.dotenv import dotenv_variables
from evalfence.files.project import Project


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])  # PowerShell's `>` writes the last
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_every_value_is_found_however_the_file_was_saved(tmp_path, encoding, newline):
    text = 'SHOP_KEY=old\nSHOP_KEY="two\nlines"\n'
    (tmp_path / ".env").write_text(text, encoding=encoding, newline=newline)
    variables = dotenv_variables(Project(tmp_path, tmp_path))
    assert [value for name, value in variables if name == "SHOP_KEY"] == ["old", "two\nlines"]

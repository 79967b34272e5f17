import pytest

from evalfence.files.project import Project
from evalfence.files.tables.read import read_rows
from evalfence.files.tables.source import TableSource


@pytest.fixture(scope="session")
def rows(tmp_path_factory):
    """Saves a file and reads it back."""
    folder = tmp_path_factory.mktemp("tables")

    def read(name, content, **settings):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_rows(TableSource(path=name, **settings), Project(folder, folder)))

    return read


@pytest.fixture(scope="session")
def values(rows):
    return lambda *args, **settings: [row.values for row in rows(*args, **settings)]

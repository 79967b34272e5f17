"""A project as it would be with one file rewritten, so that the result is checked before it is saved."""

from evalfence.files.project import Project, Role
from evalfence.files.text import MAX_FILE_BYTES


class Draft(Project):
    name: str = ""
    content: bytes = b""

    @classmethod
    def of(cls, project: Project, name: str, content: bytes) -> "Draft":
        return cls(project.folder, project.root, name=name, content=content)

    def read_bytes(self, name: str, role: Role, limit: int = MAX_FILE_BYTES) -> bytes:
        if self.path_from_root(name) == self.path_from_root(self.name):
            return self.content
        return super().read_bytes(name, role, limit)

    def glob(self, pattern: str) -> list[str]:
        return [pattern] if pattern == self.name else super().glob(pattern)

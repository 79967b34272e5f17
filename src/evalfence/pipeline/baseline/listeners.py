"""Notices the base calling a service that runs from the working tree, and so runs the change's code."""

import os
import re
from contextlib import suppress
from pathlib import Path

# A model server or a database may be started from the same folder, but is none of these.
_RUNTIME = re.compile(r"(python|pypy|node|bun|deno|ruby|java|php|dotnet|beam|perl)", re.IGNORECASE)


class Listeners:
    """The services that run from `working_tree` now, and the connections that they have had so far."""

    def __init__(self, working_tree: Path) -> None:
        self.ports = _ports(working_tree)
        self._earlier = self._connections()

    def called(self) -> list[int]:
        """The ports that have had a connection since. The system lists a closed one for about a minute."""
        now = self._connections()
        if now is None or self._earlier is None:
            return sorted(self.ports)
        return sorted({port for port, _ in now - self._earlier})

    def _connections(self) -> set[tuple[int, int]] | None:
        """The service's port and the caller's, for each connection. None where the system will not say."""
        import psutil

        found = set()
        try:
            connections = psutil.net_connections("tcp") if self.ports else []
        except psutil.AccessDenied:
            return None
        for connection in connections:
            if connection.laddr and connection.raddr:
                local = connection.laddr.port
                remote = connection.raddr.port
                found |= {pair for pair in [(local, remote), (remote, local)] if pair[0] in self.ports}
        return found


def _ports(working_tree: Path) -> set[int]:
    import psutil

    ports: set[int] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and _runs_from(working_tree, process.cwd(), process.exe(), process.cmdline()):
                listening = [each for each in process.net_connections("tcp") if each.status == psutil.CONN_LISTEN]
                ports.update(each.laddr.port for each in listening)
    return ports


def _runs_from(working_tree: Path, folder: str, program: str, words: list[str]) -> bool:
    if Path(program).is_relative_to(working_tree):
        return True
    # `go run` builds its program in a temporary folder.
    runs_source = _RUNTIME.match(Path(program).name) or "go-build" in program
    return bool(runs_source) and any(Path(place).is_relative_to(working_tree) for place in [folder, *words])

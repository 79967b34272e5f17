"""Ends the child processes of a parent that was killed before it could. Runs as a script.

Each line of stdin is a process group that has started or, if negative, ended. Stdin closes when the parent dies.
"""

import contextlib
import os
import signal
import sys


def main() -> None:
    groups: set[int] = set()
    for group in map(int, sys.stdin.buffer):
        if group > 0:
            groups.add(group)
        else:
            groups.discard(-group)
    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    main()

"""Whole processes, timed against a model server on loopback."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "shared" / "acceptance"))
from harness import counts, model_server

__all__ = ["EVALFENCE", "Timing", "counts", "model_server", "print_table", "timed", "write_rows"]

EVALFENCE = str(Path(sys.executable).with_name("evalfence"))
# With this variable set, Python would compile every module at every start, as it does for no user.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@dataclass
class Timing:
    seconds: float
    megabytes: float  # the peak of the largest process
    exit_code: int
    printed: str

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def timed(command, folder, env=None):
    log = Path(folder) / "printed.log"
    with log.open("wb") as printed:
        start = time.perf_counter()
        streams = {"stdin": subprocess.DEVNULL, "stdout": printed, "stderr": printed}
        process = subprocess.Popen(command, cwd=folder, env=os.environ | (env or {}), **streams)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    return Timing(seconds, usage.ru_maxrss / 1024, process.returncode, log.read_text(errors="replace")[-2000:])


def write_rows(path, rows):
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def print_table(header, rows):
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)

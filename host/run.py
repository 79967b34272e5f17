"""Runs the Action from this checkout's source, with the job's own Python for targets and graders."""

import os
import shutil
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))
    from evalfence.cli import main

    if not os.environ.get("INPUT_INTERPRETER"):
        os.environ["INPUT_INTERPRETER"] = shutil.which("python") or shutil.which("python3") or sys.executable
    sys.argv = ["evalfence", "action"]
    sys.exit(main())

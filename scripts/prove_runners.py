"""Runs the tests of the `tests` target that need promptfoo, DeepEval, pydantic-evals and pytest's retry plugins.

  .dev-venv/bin/python scripts/prove_runners.py FOLDER [PYTEST ARGUMENTS]

The tools are installed in FOLDER, once. promptfoo calls home even with its telemetry off, so the tests run in a
network namespace that has only loopback. That needs Linux, with `unshare` and `ip`.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROMPTFOO = "promptfoo@0.121.20"  # the last that runs on Node 20
PACKAGES = [
    "deepeval==4.3.1",
    "flaky==3.8.1",
    "pydantic-evals==2.85.0",
    "pytest==9.2.0",
    "pytest-rerunfailures==16.7",
    "pytest-retry==1.7.0",
    "pytest-xdist==3.9.0",
]
NO_TELEMETRY = {"PROMPTFOO_DISABLE_TELEMETRY": "1", "PROMPTFOO_DISABLE_UPDATE": "1", "DEEPEVAL_TELEMETRY_OPT_OUT": "1"}
ONLY_LOOPBACK = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1]).resolve()
    promptfoo = folder / "node/node_modules/.bin/promptfoo"
    python = folder / "python/bin/python"
    if not promptfoo.exists():
        subprocess.run(["npm", "install", "--prefix", folder / "node", "--no-audit", PROMPTFOO], check=True)
    if not python.with_name("deepeval").exists():
        subprocess.run([sys.executable, "-m", "venv", folder / "python"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES], check=True)
    env = {
        **os.environ,
        **NO_TELEMETRY,
        "PROMPTFOO_CONFIG_DIR": str(folder / "promptfoo-home"),
        "EVALFENCE_TEST_PROMPTFOO": str(promptfoo),
        "EVALFENCE_TEST_PYTHON": str(python),
    }
    pytest = [sys.executable, "-m", "pytest", "tests/runners", "-k", "promptfoo or retries or eval_libraries"]
    return subprocess.call([*ONLY_LOOPBACK, *pytest, *sys.argv[2:]], cwd=ROOT, env=env)


if __name__ == "__main__":
    sys.exit(main())

"""What evalfence adds to a team's own runner when it checks a harmless change against a recorded baseline.

  python benchmarks/runners.py [--cases 20] [--repeats 7]

It uses the suites of tests/runners, whose app answers at once and counts its calls. Run `npm ci` there first.
For promptfoo, set EVALFENCE_TEST_PROMPTFOO to its program, and run this where only loopback can be reached.
"""

import argparse
import os
import shlex
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measure import EVALFENCE, print_table, timed

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.runners.suites import PROMPTFOO, SUITES


def cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def added(seconds):
    return median(gated - bare for bare, gated in zip(seconds["bare"], seconds["gated"], strict=True))


def measure(runner, cases, repeats):
    with TemporaryDirectory() as scratch:
        log = Path(scratch) / "calls.log"
        os.environ["CALL_LOG"] = str(log)
        suite = SUITES[runner](Path(scratch) / "project", log)
        suite.count = cases
        suite.tests()
        suite.branch()
        suite.app(note="\n")
        # With its cache on, promptfoo could answer without the app.
        bare = [*shlex.split(suite.command), *(["--no-cache"] if runner == "promptfoo" else [])]
        commands = {"bare": bare, "gated": [EVALFENCE, "check", "--baseline", "baseline.json"]}
        seconds = {"bare": [], "gated": []}
        cpu = {"bare": [], "gated": []}
        calls = {}
        for _ in range(repeats):
            for name, command in commands.items():
                start = cpu_seconds()
                timing = timed(command, suite.folder)
                cpu[name].append(cpu_seconds() - start)
                assert timing.exit_code == 0, timing.printed
                seconds[name].append(timing.seconds)
                calls[name] = len(suite.calls())
    times = [f"{each:.2f} s" for each in (median(seconds["bare"]), added(seconds), added(cpu))]
    return [runner, calls["bare"], calls["gated"], *times]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    runners = [runner for runner in SUITES if PROMPTFOO or runner != "promptfoo"]
    header = ["Runner", "Calls alone", "Calls gated", "Time alone", "Time added", "CPU time added"]
    print_table(header, (measure(runner, options.cases, options.repeats) for runner in runners))


if __name__ == "__main__":
    main()

"""This evalfence beside another version of it, on the work of speed.py.

    python benchmarks/versions.py VENV/bin/evalfence

The two run in pairs, each going first in turn, so that other work on the machine slows them alike.
It exits 1 if this version takes longer on any row.
"""

import argparse
import sys
from statistics import median, quantiles

from measure import EVALFENCE, print_table
from speed import WORKS, attempt, evalfence

LEAST_PAIRS = 5


def timed_pairs(other, work, seconds):
    """The time of the other version and of this one, in as many pairs as fit in `seconds`."""
    pairs = []
    while len(pairs) < LEAST_PAIRS or sum(map(sum, pairs)) < seconds:
        order = (0, 1) if len(pairs) % 2 else (1, 0)
        pair = [0, 0]
        for side in order:
            timing, lost = attempt(evalfence, (other, EVALFENCE)[side], work)
            assert not lost
            pair[side] = timing.seconds
        pairs.append(pair)
    return pairs


def row(other, work, seconds, misses):
    pairs = timed_pairs(other, work, seconds)
    low, ratio, high = quantiles(ours / theirs for theirs, ours in pairs)
    if round(ratio, 2) > 1:
        misses.append(work.name)
    times = [f"{median(side):.3f} s" for side in zip(*pairs, strict=True)]
    return [work.name, len(pairs), *times, f"{ratio:.2f} ({low:.2f} to {high:.2f})"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("other", metavar="PROGRAM")
    parser.add_argument("--seconds", type=float, default=60, help="the time to spend on each row")
    parser.add_argument("--only", default="", help="run the rows whose name holds this text")
    options = parser.parse_args()
    misses = []
    rows = (row(options.other, work, options.seconds, misses) for work in WORKS if options.only in work.name)
    print_table(["Work", "Pairs", "The other", "This one", "Ratio (quartiles)"], rows)
    return f"Slower: {'; '.join(misses)}" if misses else 0


if __name__ == "__main__":
    sys.exit(main())

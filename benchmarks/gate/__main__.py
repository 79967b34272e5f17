"""How often the gate is right, on pull requests whose truth is known. Run it as `python -m benchmarks.gate`.

Prints Markdown tables, and exits 1 if a target is missed.
"""

import argparse
import sys

from benchmarks.gate import tables


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gate", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(tables.PARTS)}; by default all")
    parser.add_argument("--draws", type=int, default=1000, help="for each cell; harmless ones get three times as many")
    parser.add_argument("--seed", type=int, default=2028)
    options = parser.parse_args()
    if unknown := set(options.parts) - tables.PARTS.keys():
        parser.error(f"there is no part {min(unknown)}")
    missed = []
    for name in options.parts or tables.PARTS:
        table = tables.PARTS[name](options.draws, options.seed)
        header, *rows = table.rows
        for row in (header, ["---"] * len(header), *rows):
            print(f"| {' | '.join(row)} |")
        print(flush=True)
        missed += table.missed
    print(*[f"Missed: {miss}" for miss in missed] or ["Every target is met."], sep="\n")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())

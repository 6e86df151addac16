"""Runs the suites and prints Markdown tables. A suite is a module in `suites` with `CASES`:
functions that yield rows."""

import argparse
import importlib
import pkgutil
import sys

from benchmarks import suites

VERDICTS = {True: "met", False: "MISSED", None: ""}


def main():
    known = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(known)}; all by default")
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    arguments = parser.parse_args()
    missed = 0
    for name in arguments.suites or known:
        print(f"\n## {name}\n\n| work | measured | target | | detail |\n|---|---|---|---|---|")
        for case in importlib.import_module(f"{suites.__name__}.{name}").CASES:
            for row in case() if arguments.only in case.__name__ else ():
                cells = [row.work, row.measured, row.target, VERDICTS[row.met], row.detail]
                print(f"| {' | '.join(cells)} |", flush=True)
                missed += row.met is not None and not row.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())

"""Runs benchmark suites and prints a Markdown table for each. It exits 1 if any answer is wrong."""

import argparse
import compileall
import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

import engine
from tests.benchmarks.harness import HERE, markdown, measure_all, table_line

SUITES = sorted(path.stem for path in (HERE / "suites").glob("*.py"))


def options():
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--rows", type=int, nargs="+", help="rows a side, in place of each suite's own sizes")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of (3)")
    parser.add_argument(
        "--only", default="", help="only timings with this in their name, and their baselines"
    )
    chosen = parser.parse_args()
    if unknown := set(chosen.suites) - set(SUITES):
        parser.error(f"there is no suite {min(unknown)!r}; choose from {', '.join(SUITES)}")
    return chosen


def selected(timings, part):
    wanted = [timing for timing in timings if part.lower() in timing.name.lower()]
    names = {timing.name for timing in wanted} | {timing.beside for timing in wanted}
    return [timing for timing in timings if timing.name in names]


def run_suite(name, chosen):
    """Prints the suite's table, and gives the number of its timings that failed."""
    suite = importlib.import_module(f"tests.benchmarks.suites.{name}")
    lines, at_last_size, failed = [], {}, 0
    for rows in chosen.rows or suite.ROWS:
        print(f"{name}: {rows:,} rows", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="tieout-bench-") as folder:
            timings = selected(list(suite.timings(Path(folder), rows)), chosen.only)
            measures, faults = measure_all(timings, chosen.repeats)
        for timing, fault in faults.items():
            print(f"FAILED {timing}: {fault}", file=sys.stderr)
        lines += [table_line(timing, rows, measures, at_last_size) for timing in timings]
        at_last_size, failed = measures, failed + len(faults)
    print(f"\n## {name}\n\n{suite.__doc__}\n\n{markdown(lines)}", flush=True)
    return failed


def main():
    chosen = options()
    compileall.compile_dir(Path(engine.__file__).parent, quiet=1)  # pip has compiled the libraries.
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"Tieout {engine.__version__}, Python {platform.python_version()}, {machine}.", end=" ")
    print(f"Whole processes, median of {chosen.repeats}. A ratio above 1 means that the line takes more.")
    failed = sum(run_suite(name, chosen) for name in chosen.suites or SUITES)
    return 1 if failed else 0


sys.exit(main())

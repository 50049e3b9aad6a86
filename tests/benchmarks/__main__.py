"""Times every speed target, or else the suites that are named, and prints Markdown tables.

It exits 1 if any answer is wrong, or any target is short of its least acceptable figure.
"""

import argparse
import compileall
import importlib
import os
import platform
import sys
import tempfile
from functools import partial
from pathlib import Path

import engine
from tests.benchmarks import targets
from tests.benchmarks.harness import HERE, Measure, markdown, measure_all, table_line

SUITES = sorted(path.stem for path in (HERE / "suites").glob("*.py"))


def options():
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--targets", action="store_true", help="of those suites, only the targets")
    parser.add_argument("--rows", type=int, nargs="+", help="rows a side, in place of each suite's own sizes")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of (3)")
    parser.add_argument(
        "--only", default="", help="only timings with this in their name, and their baselines"
    )
    chosen = parser.parse_args()
    chosen.targets |= not chosen.suites
    if unknown := set(chosen.suites) - {*SUITES, *["pages"] * chosen.targets}:
        parser.error(f"there is no suite {min(unknown)!r}; choose from {', '.join(SUITES)}")
    return chosen


def selected(timings, part):
    wanted = [timing for timing in timings if part.lower() in timing.name.lower()]
    names = {timing.name for timing in wanted} | {timing.beside for timing in wanted}
    return [timing for timing in timings if timing.name in names]


def measured(suite, rows, chosen, repeats):
    """The timings that are `chosen` from the suite's, and the medians of those that did not fail."""
    print(f"{suite.__name__}: {rows:,} rows", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="tieout-bench-") as folder:
        timings = chosen(list(suite.timings(Path(folder), rows)))
        measures, faults = measure_all(timings, repeats)
    for timing, fault in faults.items():
        print(f"FAILED {timing}: {fault}", file=sys.stderr)
    return timings, measures


def suite_named(name):
    return importlib.import_module(f"tests.benchmarks.suites.{name}")


def run_suite(name, chosen):
    """Prints the suite's table, and gives the number of its timings that failed."""
    suite, lines, at_last_size, failed = suite_named(name), [], {}, 0
    for rows in chosen.rows or suite.ROWS:
        timings, measures = measured(suite, rows, partial(selected, part=chosen.only), chosen.repeats)
        lines += [table_line(timing, rows, measures, at_last_size) for timing in timings]
        at_last_size, failed = measures, failed + len(timings) - len(measures)
    print(f"\n## {name}\n\n{suite.__doc__}\n\n{markdown(lines)}", flush=True)
    return failed


def run_targets(chosen):
    """Prints each target as its suite ends, and gives the number that failed or are not acceptable."""
    names = chosen.suites or [*SUITES, "pages"]
    wanted = [each for each in targets.targets() if each.suite in names and chosen.only in each.work]
    print(f"\n{targets.HEADER}", flush=True)
    short = 0
    for name, sizes in targets.needs(wanted).items():
        measures = {}
        for rows, needed in sizes.items():
            _, taken = measured(suite_named(name), rows, partial(named, names=needed), chosen.repeats)
            measures |= {(timing, rows): measure for timing, measure in taken.items()}
        short += judged([each for each in wanted if each.suite == name], measures)
    return short + (judged(*clicks(chosen.repeats)) if "pages" in names else 0)


def named(timings, names):
    return [timing for timing in timings if timing.name in names]


def clicks(repeats):
    from tests.benchmarks.pages import seconds_by_size

    by_size = seconds_by_size((targets.SMALL, targets.LARGE), repeats)
    measures = {
        (name, rows): Measure(taken, 0, 0) for rows in by_size for name, taken in by_size[rows].items()
    }
    return targets.click_targets(by_size[targets.SMALL]), measures


def judged(wanted, measures):
    print("\n".join(targets.line(each, measures) for each in wanted), flush=True)
    return sum(not (each.is_measured(measures) and each.meets(each.least, measures)) for each in wanted)


def main():
    chosen = options()
    compileall.compile_dir(Path(engine.__file__).parent, quiet=1)  # pip has compiled the libraries.
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"Tieout {engine.__version__}, Python {platform.python_version()}, {machine}.", end=" ")
    print(f"Each time is the median of all {chosen.repeats} runs, and each peak of memory their highest.")
    failed = run_targets(chosen) if chosen.targets else sum(run_suite(name, chosen) for name in chosen.suites)
    return 1 if failed else 0


sys.exit(main())

"""Scores the proposal on labelled files, with no configuration. It exits 1 if a kind misses a target."""

import argparse
import sys

from tests.benchmarks.labelled import kinds, later_kinds
from tests.benchmarks.labelled.score import Score, labelled, score

KINDS = {kind.__name__: kind for kind in (*kinds.KINDS, *later_kinds.KINDS)}


def options():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.labelled", description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--rows", type=int, nargs="+", default=[30, 300, 3_000], help="sizes (30 300 3000)")
    parser.add_argument("--seeds", type=int, default=4, help="pairs of files for each kind and size (4)")
    parser.add_argument(
        "--first-seed", type=int, default=100, help="those below 100 were used in development"
    )
    return parser.parse_args()


def line(name, total):
    shares = total.precision, total.outright_right / max(total.true, 1), total.f1
    figures = [f"{share:.2%}" if total.true else "" for share in shares]
    wrong = total.outright - total.outright_right
    cells = [name, f"{total.true:,}", f"{total.outright:,}", f"{wrong:,}", *figures]
    return f"| {' | '.join(cells)} | {'yes' if total.meets_targets else 'no'} |"


def main():
    chosen, missed = options(), False
    seeds = range(chosen.first_seed, chosen.first_seed + chosen.seeds)
    print("| kind | true pairs | outright | wrong | precision | found outright | F1 | on target |")
    print("| --- | --: | --: | --: | --: | --: | --: | --- |")
    for name in chosen.kinds:
        files = (labelled(KINDS[name], rows, seed) for rows in chosen.rows for seed in seeds)
        total = sum(map(score, files), Score())
        missed |= not total.meets_targets
        print(line(name, total), flush=True)
    return int(missed)


sys.exit(main())

"""Scores the proposal on labelled files, with no configuration. It exits 1 if a target is missed."""

import argparse
import sys

from engine.errors import TieoutError
from tests.benchmarks.labelled import kinds, later_kinds, second
from tests.benchmarks.labelled.score import Score, Truth, labelled, score, scored
from tests.benchmarks.labelled.targets import calibration, misses

# Each generator's kinds, and what makes a kind's files.
GENERATORS = {
    "first": ((*kinds.KINDS, *later_kinds.KINDS), labelled),
    "second": (second.KINDS, second.labelled),
}
KINDS = [kind.__name__ for own, _ in GENERATORS.values() for kind in own]
SEEDS = {10: 100, 300: 18}
HEADERS = (
    *("kind", "true pairs", "outright", "wrong", "precision", "F1", "found outright"),
    *("told: F1", "told: outright", "missed"),
)


def options():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.labelled", description=__doc__)
    parser.add_argument("--generators", nargs="+", choices=GENERATORS, default=list(GENERATORS))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--rows", type=int, nargs="+", default=list(SEEDS), help="sizes (10 300)")
    parser.add_argument(
        "--seeds", type=int, help="pairs of files for each kind (100 of 10 rows, 18 of 300, or 3)"
    )
    parser.add_argument("--first-seed", type=int, default=100, help="develop on those below it (100)")
    parser.add_argument("--no-told", action="store_true", help="save time, and ask for the full figures")
    return parser.parse_args()


def say(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def heading(title, headers):
    print(f"\n## {title}\n")
    say(*headers)
    say("---", *["--:"] * (len(headers) - 1))


def score_or_nothing(files, name):
    """Files that are refused have all their pairs missed."""
    try:
        return score(files)
    except TieoutError as error:
        print(f"{name} was refused: {error}", file=sys.stderr)
        return Truth(files).score([])


def totals(kind, make, rows, chosen):
    """The scores of the proposal and of the told matcher, pooled over the seeds."""
    found = told = Score()
    for seed in range(chosen.first_seed, chosen.first_seed + (chosen.seeds or SEEDS.get(rows, 3))):
        files = make(kind, rows, seed)
        found += score_or_nothing(files, f"{kind.__name__}, seed {seed},")
        if files.told and not chosen.no_told:
            told += scored(files, files.told)
    return found, told if told.true else None


def say_kind(name, found, told):
    counts = found.true, found.outright, found.outright - found.outright_right
    shares = [found.precision, found.f1, found.outright_share] if found.true else [None] * 3
    shares += [told.f1, told.outright_share] if told else [None] * 2
    figures = ["" if share is None else f"{share:.2%}" for share in shares]
    say(name, *(f"{count:,}" for count in counts), *figures, ", ".join(misses(found, told)))


def say_calibration(title, bands):
    heading(f"{title}: calibration", ("probability", "matches", "mean", "right", "on target"))
    for band in bands:
        verdict = ("no" if band.is_missed else "yes") if band.is_judged else ""
        figures = f"{band.matches:,}", f"{band.said:.2%}", f"{band.right:.2%}"
        say(f"{band.low:.1%} to {band.high:.1%}", *figures, verdict)


def judge(generator, rows, chosen):
    """Prints the tables of one generator at one size, and says whether a target was missed."""
    own, make = GENERATORS[generator]
    if not (wanted := [kind for kind in own if kind.__name__ in chosen.kinds]):
        return False
    heading(title := f"The {generator} generator, {rows:,} rows", HEADERS)
    is_missed, forecasts = False, []
    for kind in wanted:
        found, told = totals(kind, make, rows, chosen)
        say_kind(kind.__name__, found, told)
        is_missed |= bool(misses(found, told))
        forecasts += found.forecasts
    if bands := calibration(forecasts):
        say_calibration(title, bands)
    return is_missed or any(band.is_missed for band in bands)


def main():
    chosen = options()
    missed = [judge(generator, rows, chosen) for generator in chosen.generators for rows in chosen.rows]
    return int(any(missed))


sys.exit(main())

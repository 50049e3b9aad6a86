"""A scored tier's weights, for someone who has never heard of points."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import polars as pl

from engine.model.frames.evidence import POINTS_PER_DOUBLING
from engine.model.words import counted
from engine.rules.weights import Weights

DIFFERENCE_WORDS = {
    "rounding": "rounding",
    "swapped_digits": "transposed digits",
    "discount": "a discount",
    "charge": "a charge",
    "tip": "a tip",
}
_FINDINGS = {
    "alone": {
        **{s: f"A row of {{{s}}} has no partner" for s in "ab"},
        **{f"named_{s}": f"A row of {{{s}}} has no partner, though its name is in both files" for s in "ab"},
    },
    "amount": {
        "equal": "The amounts are equal",
        "fee": "The amounts are equal after a fee",
        **{kind: f"The amounts differ by {words}" for kind, words in DIFFERENCE_WORDS.items()},
        "slip": "A sign or a decimal point is wrong",
        "other": "The amounts differ for no known reason",
        **{f"several_of_{s}": f"One party's rows of {{{s}}} add up" for s in "ab"},
        **{f"day_of_{s}": f"All of one day's rows of {{{s}}} add up" for s in "ab"},
        **{f"days_of_{s}": f"Successive rows of {{{s}}} with one wording add up" for s in "ab"},
        **{f"month_of_{s}": f"What is left of one month's rows of {{{s}}} adds up" for s in "ab"},
        **{f"batch_of_{s}": f"A few days' rows of {{{s}}} add up" for s in "ab"},
        **{f"reversal_in_{s}": f"A row of {{{s}}} is reversed" for s in "ab"},
    },
    "name": {
        "same": "The names are the same",
        "alike": "The names are alike",
        "partly": "The names agree in part",
        "different": "The names differ",
    },
    "reference": {
        "same": "The references are the same",
        "swapped_digits": "The references have transposed digits",
        "different": "The references differ",
        "unrelated": "Both have like numbers, and none in common",
    },
}


def weight_lines(weights: Weights, labels: Mapping[str, str], day: str = "day") -> pl.DataFrame:
    """Each `finding`, how `often` true matches show it, and its `points`. `labels` name the sides."""
    found = [
        (phrases.get(key, key).format_map(labels), _often(points), points)
        for part, phrases in _FINDINGS.items()
        for key, points in getattr(weights, part).items()
    ]
    return pl.DataFrame(
        [*found, *_lags(weights, labels["b"], day)], ["finding", "often", "points"], orient="row"
    )


def _lags(weights: Weights, later: str, day: str) -> Iterator[tuple[str, str, int]]:
    days: list[int | None] = [None, *list(weights.lag)[1:], None]
    for (first, end), points in zip(pairwise(days), weights.lag.values(), strict=True):
        last = None if end is None else end - 1
        each = "" if first is not None and first == last else " a day"
        yield f"{later} is {_stretch(first, last, day)}", _often(points) + each, points


def _stretch(first: int | None, last: int | None, day: str) -> str:
    def lag(days: int) -> str:
        return (
            f"{counted(abs(days), day)} {'later' if days > 0 else 'earlier'}"
            if days
            else f"on the same {day}"
        )

    if first is None:
        return "at any date" if last is None else f"{lag(last)}, or before that"
    if last is None:
        return f"{lag(first)}, or after that"
    if first == last:
        return lag(first)
    if first * last <= 0:
        return f"from {lag(first).removeprefix('on ')} to {lag(last).removeprefix('on ')}"
    near, far = sorted((first, last), key=abs)
    return f"{abs(near)} to {lag(far)}"


def _often(points: int) -> str:
    share = 2 ** (points / POINTS_PER_DOUBLING)
    return f"{share:.0%}" if share >= 0.1 else f"1 in {float(f'{1 / share:.2g}'):,.0f}"

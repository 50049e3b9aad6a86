"""A scored tier's weights: how usual each finding is among true matches, in points.

Ten points double the odds. So 0 is always, -10 is one time in two, and -100 is one time in 1,024.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from itertools import pairwise

from engine.rules.document import Document

USUAL_SHARE = 0.95  # of matches, which have a lag in the usual window
FARTHEST_DAYS = 400  # The first and the last stretch of lags count as if they ended here.

_ALONE = {"a": -30, "b": -30, "named_a": -30, "named_b": -30}
_AMOUNT = {
    "equal": -3,
    "fee": -20,
    "rounding": -75,
    "swapped_digits": -85,
    "discount": -85,
    "charge": -75,
    "tip": -80,
    "slip": -100,
    "other": -80,
    "several_of_a": -60,
    "several_of_b": -70,
    "batch_of_a": -70,
    "batch_of_b": -75,
    "day_of_a": -70,
    "day_of_b": -75,
    "days_of_a": -85,
    "days_of_b": -85,
    "month_of_a": -85,
    "month_of_b": -85,
    "reversal_in_a": -75,
    "reversal_in_b": -75,
}
_LAG = {
    -400: -170, -90: -130, -30: -100, -14: -75, -7: -55, -3: -40, -1: -30, 0: -20,
    1: -28, 2: -36, 4: -50, 8: -70, 15: -90, 31: -120, 91: -165,
}  # fmt: skip
_NAME = {"same": -4, "alike": -32, "partly": -42, "different": -42}
_REFERENCE = {"same": -12, "swapped_digits": -70, "different": -60, "unrelated": -9}


@dataclass(frozen=True)
class Weights:
    """`alone` is for a row of each side that has no partner, and for one whose name the other side has.

    `lag` is for each single day, from the one given up to the next that is given.
    """

    alone: Mapping[str, int] = field(default_factory=_ALONE.copy)
    amount: Mapping[str, int] = field(default_factory=_AMOUNT.copy)
    lag: Mapping[int, int] = field(default_factory=_LAG.copy)
    name: Mapping[str, int] = field(default_factory=_NAME.copy)
    reference: Mapping[str, int] = field(default_factory=_REFERENCE.copy)

    @property
    def for_one_party(self) -> int:
        """What names that agree gain, where the rows with no partner are mostly strangers'."""
        return sum(max(self.alone[side] - self.alone[f"named_{side}"], 0) for side in "ab")

    @property
    def document(self) -> Document:
        parts = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: {str(key): points for key, points in part.items()} for name, part in parts.items()}

    @property
    def usual_lag(self) -> int:
        return max(self.lag, key=lambda day: (self.lag[day], -abs(day)))

    @property
    def usual_lags(self) -> tuple[int, int]:
        return self.lags_holding(USUAL_SHARE)

    def lags_holding(self, wanted: float) -> tuple[int, int]:
        """The earliest and the latest of the likeliest lags, which hold that share of the matches."""
        stretches = [
            (self.lag[first], first, end)
            for first, end in pairwise([*self.lag, max(FARTHEST_DAYS, *self.lag) + 1])
        ]
        shares = {each: 2 ** (each[0] / 10) * (each[2] - each[1]) for each in sorted(stretches, reverse=True)}
        missing, days = wanted * sum(shares.values()), list[int]()
        for (_, first, end), share in shares.items():
            if missing > 0:
                missing, days = missing - share, [*days, first, end - 1]
        return min(days), max(days)


def weights_from(document: Document) -> Weights:
    """What is left out has its usual weight. Lags are given whole or not at all."""
    lag = {int(day): int(points) for day, points in document.get("lag", _LAG).items()}
    named = {f"named_{side}": int(each) for side, each in document.get("alone", {}).items() if side in "ab"}
    parts = {
        name: usual | {key: int(points) for key, points in document.get(name, {}).items()}
        for name, usual in (
            ("alone", _ALONE | named),
            ("amount", _AMOUNT),
            ("name", _NAME),
            ("reference", _REFERENCE),
        )
    }
    return Weights(lag=dict(sorted(lag.items())), **parts)

"""Fees: the few rates that explain, to the cent, why B is less than A."""

from collections.abc import Iterator

import numpy as np

from engine.match.assignment import Floats
from engine.match.vectors.arrays import Mask
from engine.rules.document import Document

MAX_RATES = 4
MAX_PCT = 15
LEAST_ROWS, LEAST_ROWS_OF_A_FURTHER_RATE = 3, 2
LEAST_SHARE = 0.04
LEAST_FIXED_FEE = 0.1  # A smaller gap is rounding, and nobody's price.
HALF_A_CENT = 0.005 + 1e-9
TRIED_ROWS = 24


def fees_of(gross: Floats, net: Floats) -> list[Document]:
    """Commonest first. A rate must explain many rows, since any one gap is some rate's."""
    charged = (net > 0) & (gross - net > HALF_A_CENT)
    order = np.lexsort((net[charged], gross[charged]))
    amount, gap = gross[charged][order], (gross - net)[charged][order]
    fees: list[Document] = []
    while len(fees) < MAX_RATES and (rate := _commonest_rate(amount, gap, fees, len(gross))):
        fees.append({name: value for name, value in zip(("pct", "fixed"), rate, strict=True) if value})
        rest = ~_fits(amount, gap, *rate)
        amount, gap = amount[rest], gap[rest]
    return fees


def _commonest_rate(
    amount: Floats, gap: Floats, known: list[Document], rows: int
) -> tuple[float, float] | None:
    """Any two gaps lie on some line, but seldom on a round rate with a known rate's fixed charge."""
    charges = {fee["fixed"] for fee in known if "fixed" in fee and "pct" in fee}

    def least(pct: float, fixed: float) -> float:
        if pct and fixed in charges and pct == round(pct, 1):
            return max(LEAST_ROWS_OF_A_FURTHER_RATE, LEAST_SHARE * rows)
        return max(LEAST_ROWS, LEAST_SHARE * rows) + bool(pct and fixed)

    rates = sorted(set(_rates(amount, gap)), key=lambda rate: (len(str(rate)), rate))
    counts = {rate: int(_fits(amount, gap, *rate).sum()) for rate in rates}
    return max((rate for rate in rates if counts[rate] >= least(*rate)), key=counts.__getitem__, default=None)


def _fits(amount: Floats, gap: Floats, pct: float, fixed: float) -> Mask:
    return abs(amount * pct / 100 + fixed - gap) <= HALF_A_CENT


def _rates(amount: Floats, gap: Floats) -> Iterator[tuple[float, float]]:
    """The lines through a large amount and nothing, or a large one and a small one, in round figures."""
    count = min(TRIED_ROWS, (len(amount) + 1) // 2)
    for large in range(len(amount) - count, len(amount)):
        slopes = [(0.0, True), (gap[large] / amount[large], False)]
        for small in {large % count, (large * 7 + 1) % count}:
            if amount[large] > amount[small]:
                slopes.append(((gap[large] - gap[small]) / (amount[large] - amount[small]), True))
        for slope, has_fixed in slopes:
            for pct in {round(float(slope) * 100, decimals) for decimals in (1, 2, 3)}:
                fixed = round(float(gap[large] - amount[large] * pct / 100), 2) if has_fixed else 0.0
                if 0 <= pct <= MAX_PCT and (fixed >= LEAST_FIXED_FEE or (pct and not fixed)):
                    yield abs(pct), abs(fixed)

"""Slips in an amount: its sign, its decimal point, its rounding, the order of its digits."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial

import numpy as np

from engine.insight.edits import Fix, number, source_of, with_field, with_side
from engine.insight.leads import ANY_AMOUNT, Lead, Scene, with_amounts, within_limits
from engine.match.amounts import minor_digits, share
from engine.match.arrays import Ints, Mask
from engine.match.candidates import Candidates
from engine.match.conditions import Contest
from engine.match.tiers import common, contest_for
from engine.rules.tier import SIDES, SideName, Tolerance, other

MAX_DIGITS = 18
SMALL_CHANGE = 25  # of the currency's smallest coin


def flipped_signs(scene: Scene) -> Iterator[Lead]:
    if all(scene.board.amount_fields):
        yield Lead(
            kind="flipped_sign",
            title=f"{scene.label('a')} and {scene.label('b')} give the amount opposite signs",
            advice="One file shows as money out what the other shows as money in. Check its sign column.",
            contest=with_amounts(_exact(scene), "b", np.negative),
            fix=partial(_turn_sign, scene),
            least=1,
        )


def _exact(scene: Scene) -> Contest:
    """A slip leaves the digits as they were. With a tolerance, strangers would pass for slips."""
    return scene.contest(replace(scene.tier, tolerance=Tolerance()))


def _turn_sign(scene: Scene, pairs: int) -> Fix | None:
    if not scene.is_the_rule(pairs):
        return scene.for_review(ANY_AMOUNT)
    stage = scene.board.stage
    document = with_side(scene.result.rule_set, stage, "b", {"negate": not stage.b.negate})
    return Fix(f"Turn the sign of {scene.label('b')} in this stage.", document)


def factors_of_100(scene: Scene) -> Iterator[Lead]:
    for larger in SIDES if all(scene.board.amount_fields) else ():
        yield Lead(
            kind="factor_of_100",
            title=f"Amounts in {scene.label(larger)} are 100 times those in {scene.label(other(larger))}",
            advice="One file is in cents, or its decimal mark was lost.",
            contest=with_amounts(_exact(scene), other(larger), _hundredfold),
            fix=partial(_read_in_cents, scene, larger),
            least=1,
        )


def _hundredfold(amount: Ints) -> Ints:
    return np.sign(amount) * share(amount, Fraction(100))


def _read_in_cents(scene: Scene, larger: SideName, pairs: int) -> Fix | None:
    rule_set, side = scene.result.rule_set, scene.board.stage.side(larger)
    field = side.fields[side.amount or ""]
    if not scene.is_the_rule(pairs) or not field.columns:
        return scene.for_review(ANY_AMOUNT)
    document = with_field(rule_set, side, field.name, {"minor_units": field.minor_units + 2})
    return Fix(f"Read {field.name} of {source_of(rule_set, side, field.name)} as cents.", document)


def small_differences(scene: Scene) -> Iterator[Lead]:
    """Between rows of one reference. Without one, the tolerance grid is the way to weigh a tolerance."""
    board = scene.board
    if not (all(board.amount_fields) and board.stage.text_keys(scene.tier)):
        return
    coin = Decimal(1).scaleb(-max(map(minor_digits, board.currencies)))
    loose = replace(scene.tier, tolerance=Tolerance("abs", SMALL_CHANGE * coin))
    found = within_limits(contest_for(board, loose, scene.open_rows & ~common(board, loose)))
    if found is None or not len(found.left):
        return
    most = Decimal(int(found.gap.max())).scaleb(-board.scale)
    options = {"amount_tolerance": {"type": "abs", "value": number(most)}}
    yield Lead(
        kind="small_difference",
        title=f"The amounts are at most {most:f} apart",
        advice="The two systems round differently.",
        contest=found.contest,
        fix=lambda _: scene.with_tier("small differences", f"allows {most:f}", options),
    )


def transposed_digits(scene: Scene) -> Iterator[Lead]:
    """Only a shared reference can show this, since any amount has many near anagrams."""
    board, tier = scene.board, replace(scene.tier, tolerance=Tolerance("any"))
    if all(board.amount_fields) and board.stage.text_keys(tier):
        yield Lead(
            kind="transposed_digits",
            title="Two digits of the amount have changed places",
            advice="The amount was keyed wrongly in one system. Correct it there, or settle the difference.",
            contest=contest_for(board, tier, scene.open_rows & ~common(board, tier)),
            fix=lambda _: scene.for_review(ANY_AMOUNT),
            least=1,
            only=_neighbours_swapped,
        )


def _neighbours_swapped(found: Candidates) -> Mask:
    a, b = found.contest.a.amount[found.left], found.contest.b.amount[found.right]
    swapped = np.zeros(len(a), bool)
    for unit in (10**place for place in range(MAX_DIGITS - 1)):
        low, high = abs(a) // unit % 10, abs(a) // (10 * unit) % 10
        swapped |= (low != high) & (b == a + np.sign(a) * 9 * unit * (low - high))
    return swapped

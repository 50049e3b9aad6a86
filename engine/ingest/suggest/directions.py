"""Finding the column that says which amounts are money out, where none has a minus."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import polars as pl

from engine.ingest.questions import OpenQuestionError
from engine.ingest.suggest.balances import TOLERANCE
from engine.ingest.suggest.candidates import OneColumn, numbers_of
from engine.ingest.suggest.profiles import ColumnProfile
from engine.ingest.suggest.signs import AS_WRITTEN, is_named_sign, sign_question
from engine.ingest.values import words
from engine.model.currency import currency_codes

_MOST_WAYS = 3  # in, out and between accounts
_MOST_KINDS = 8  # of transaction
_LONGEST_FLAG_WORDS = 3


def is_unsigned(amount: ColumnProfile) -> bool:
    return bool((numbers_of(amount) > 0).any() and not (OneColumn(amount).values < 0).any())


def by_change(
    amount: ColumnProfile, columns: Sequence[ColumnProfile], changes: Collection[float]
) -> OneColumn | None:
    """The one way to sign the amounts by a column's flags that makes them come to a stated change."""
    found = [
        OneColumn(amount, flags=flags, negative=negative)
        for flags in (columns if changes else ())
        if flags.distinct <= _MOST_KINDS and _may_be_direction(flags, amount)
        for negative, net in _nets(amount, flags)
        if any(abs(net - change) < TOLERANCE for change in changes)
    ]
    is_one_way = found and all(reading.values.equals(found[0].values) for reading in found)
    return found[0] if is_one_way else None


def _nets(amount: ColumnProfile, flags: ColumnProfile) -> Iterator[tuple[tuple[str, ...], float]]:
    rows = pl.DataFrame({"flag": flags.text.fill_null(""), "amount": numbers_of(amount)})
    sums = dict(rows.filter(pl.col("amount") != 0).group_by("flag").sum().sort("flag").iter_rows())
    for negative in _parts_of([*sums]):
        yield negative, sum(sums.values()) - 2 * sum(sums[flag] for flag in negative)


def _parts_of(flags: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for size in range(1, len(flags)):
        yield from combinations(flags, size)


def check_unsigned(file: str, amount: ColumnProfile, columns: Sequence[ColumnProfile]) -> None:
    if not is_unsigned(amount):
        return
    used = {flags: _flags_of(flags, amount) for flags in columns}
    for flags, found in used.items():
        outs = _known_outs(flags, found)
        if len(found) > len(outs) > 0 or (is_named_sign(flags) and len(found) > 1):
            doubt = f"the column {flags.name!r} seems to say which are money out."
            raise _asked(file, amount, doubt, {flags: [outs] if outs else _choices(found)})
    if amount.says(words.DEBIT) and not amount.says(words.CREDIT):
        raise sign_question(
            file, amount, "The amounts are positive, but the header says that they are money out."
        )
    if unknown := {f: _choices(found) for f, found in used.items() if _may_be_direction(f, amount)}:
        names = " or ".join(repr(flags.name) for flags in unknown)
        doubt = f"the column {names} may say which are money out, in words or codes that are not known."
        raise _asked(file, amount, doubt, unknown)


def _flags_of(flags: ColumnProfile, amount: ColumnProfile) -> list[str]:
    """Where only one way is marked, a blank is the other."""
    found = flags.text.filter(numbers_of(amount) != 0).unique().sort()
    is_half_marked = len(found) == 2 and flags.says(words.KIND | words.SIGN)
    return (found.fill_null("") if is_half_marked else found.drop_nulls()).to_list()


def _asked(
    file: str, amount: ColumnProfile, doubt: str, choices: dict[ColumnProfile, Sequence[Sequence[str]]]
) -> OpenQuestionError:
    answers = [f"{flags.name}={','.join(outs)}" for flags, each in choices.items() for outs in each]
    return OpenQuestionError(
        file, amount.name, "sign", [*answers, AS_WRITTEN], f"No amount has a sign, but {doubt}"
    )


def _choices(found: list[str]) -> Sequence[Sequence[str]]:
    return list(_parts_of(found)) if len(found) <= _MOST_WAYS else [[flag] for flag in found]


def _known_outs(flags: ColumnProfile, found: list[str]) -> list[str]:
    """A narration is believed only where each begins by saying its way."""
    outs = list(filter(_reads_as_money_out, found))
    if not flags.says(words.DESCRIPTION | words.PARTY):
        return outs
    return outs if all(words.DIRECTIONS.intersection(words.tokens(flag)[:1]) for flag in found) else []


def _reads_as_money_out(flag: str) -> bool:
    parts = words.tokens(flag)
    telling = [part for part in parts if len(part) > 3 or not part.isascii()]
    is_out = not words.OUT_FLAGS.isdisjoint(telling) or words.says(flag, words.GIVEN_BACK)
    return is_out and words.CARD.isdisjoint(parts)


def _may_be_direction(flags: ColumnProfile, amount: ColumnProfile) -> bool:
    """A few short values that take turns, under a header that does not explain them otherwise."""
    found = _flags_of(flags, amount)
    is_the_amount = flags.position == amount.position
    if is_the_amount or len(found) < 2 or flags.says(words.NO_DIRECTION) or _are_understood(found):
        return False
    is_wordy = any(len(words.tokens(flag)) > _LONGEST_FLAG_WORDS for flag in found)
    if is_wordy or flags.says(words.IDENTIFIER - {"code", "key"}):
        return False
    if flags.says(words.KIND):
        return True
    if flags.says(words.CATEGORY):
        return _is_repeated(flags, 2)
    # Among English headers, one that means a kind of transaction would have been known.
    most = _MOST_WAYS if amount.says(words.ENGLISH_AMOUNT) else _MOST_KINDS
    is_mostly_filled = 2 * len(flags.filled) > len(flags.text)
    return is_mostly_filled and not any(map(_is_serial, found)) and _is_repeated(flags, most)


def _is_repeated(flags: ColumnProfile, most: int) -> bool:
    """Two values in three rows repeat. More must each come twice, on average."""
    return flags.distinct <= most and len(flags.filled) >= max(3, 2 * flags.distinct * (flags.distinct > 2))


def _is_serial(flag: str) -> bool:
    """S01 and 4417 name a shop or a card. A code for a direction is a word, or a digit or two."""
    return any(map(str.isdigit, flag)) and not (flag.lstrip("-+").isdigit() and len(flag) <= 2)


def _are_understood(found: list[str]) -> bool:
    """Currencies, ways to pay, states of a payment and names for takings are not directions."""
    if all(flag.upper() in currency_codes() for flag in found):
        return True
    # Beside a deposit, a cheque is paid out.
    if any(words.says(flag, words.PAID_IN - {"in"}) for flag in found):
        return all(words.says(flag, words.IN_FLAGS) for flag in found)
    neutral = [flag for flag in found if not words.NEUTRAL_FLAGS.isdisjoint(words.tokens(flag))]
    takings = [flag for flag in found if words.TAKINGS.issuperset(words.tokens(flag) or [""])]
    return 2 * len(neutral) > len(found) or len({*neutral, *takings}) == len(found)

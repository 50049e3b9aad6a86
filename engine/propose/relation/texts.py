"""The columns in which a scored tier should look for names and numbers."""

import polars as pl

from engine.match.scored.text.words import LONG_WORD, words_of
from engine.model.frames.outcome import SIDES, SideName, other
from engine.propose.drafts import Draft
from engine.propose.relation.counters import is_counter, serial_numbers
from engine.propose.relation.finding import Relation
from engine.rules.document import Document

MAX_TEXTS = 6
MAX_CATEGORIES = 12
MAX_ROWS_OF_AN_AMOUNT, LEAST_QUOTED = 3, 0.005  # for a quoted id to count, and the share of ids that must be
_FIRST = ("counterparty", "description", "reference")


def texts_of(relation: Relation) -> Document:
    """Two systems' own serial numbers agree only while both files are in step, so those are left out."""
    counters = {side: _counters(relation.draft(side)) for side in SIDES}
    texts: Document = {}
    for side in SIDES:
        draft, theirs = relation.draft(side), counters[other(side)].values()
        own = {
            name
            for name, (first, last) in counters[side].items()
            if name not in _FIRST
            and (first <= 1 or any(first <= end and start <= last for start, end in theirs))
        }
        # The template keeps a key's copy of the id only if the key is a reference.
        own |= {
            key.fields.of(side)
            for key in relation.keys
            if key not in relation.references and getattr(key.link, side).field == "id"
        }
        # A column that is empty this month may have the cheque numbers of the next.
        written = [
            name for name, each in draft.fields.items() if _is_text(draft, name) and "steps" not in each
        ]
        own |= _categories(draft, relation.draft(other(side))) | {"currency", "original_currency"}
        own |= set() if _are_ids_quoted(relation, side, {"id", *counters[other(side)]}) else {"id"}
        names = sorted(set(written) - own, key=written.index)
        texts[side] = sorted(names, key=lambda name: (name not in _FIRST, name not in draft.texts))[
            :MAX_TEXTS
        ]
    return texts


def _categories(draft: Draft, theirs: Draft) -> set[str]:
    """Columns such as a type or an account, whose few values have no number and no word of the other file.

    They name nobody, so two rows that have them are not two parties'.
    """
    values = {name: draft.sample[name].drop_nulls().unique() for name in draft.texts if name not in _FIRST}
    most = min(MAX_CATEGORIES, draft.sample.height / 2)
    few = {
        name: own for name, own in values.items() if len(own) <= most and not own.str.contains(r"\d").any()
    }
    if not (few and theirs.texts):
        return set()
    said = words_of(pl.concat(theirs.sample[name].drop_nulls().unique() for name in theirs.texts))

    def is_echoed(own: pl.Series) -> bool:
        words = words_of(own).str.extract_all(rf"\pL{{{LONG_WORD}}}\pL*").explode().drop_nulls()
        return bool(pl.select(pl.lit(said).str.contains_any(pl.lit(words).implode()).any()).item())

    return {name for name, own in few.items() if not is_echoed(own)}


def _are_ids_quoted(relation: Relation, side: SideName, their_serials: set[str]) -> bool:
    """An id may be an invoice's number. Then rows of the other file with the same amounts have it.

    Among many rows, or rows of one price, some do by chance.
    """
    draft, theirs = relation.draft(side), relation.draft(other(side))
    texts = [name for name in theirs.texts if name not in their_serials]
    if not (relation.amounts and "id" in draft.texts and texts):
        return False
    own, their = relation.amounts[:: 1 if side == "a" else -1]
    rare = draft.sample.filter(pl.len().over(own) <= MAX_ROWS_OF_AN_AMOUNT)
    ids, quoted = _numbers(rare, ["id"], own), _numbers(theirs.sample, texts, their)
    return ids.join(quoted, on=["amount", "number"], how="semi").height > LEAST_QUOTED * draft.sample.height


def _numbers(rows: pl.DataFrame, texts: list[str], amount: str) -> pl.DataFrame:
    text = pl.concat_str(texts, separator=" ", ignore_nulls=True)
    numbers = rows.select(
        amount=pl.col(amount).abs().cast(pl.Float64), number=text.str.extract_all(r"\d{3,}")
    )
    return numbers.explode("number").with_columns(pl.col("number").str.strip_chars_start("0"))


def _is_text(draft: Draft, name: str) -> bool:
    return draft.rows[name].dtype.to_python() is str


def _counters(draft: Draft) -> dict[str, tuple[int, int]]:
    columns = (draft.sample[name] for name in draft.texts if name != "id")
    numbers = {
        c.name: serial_numbers(c).to_numpy() for c in columns if is_counter(draft, c) and c.is_unique().all()
    }
    slack = 5 * (draft.rows.height // max(draft.sample.height, 1) - 1)
    return {name: (int(found.min()) - slack, int(found.max())) for name, found in numbers.items()}

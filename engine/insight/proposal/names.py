"""Names: the columns in which both files say who paid or was paid, however the bank shortens it."""

from dataclasses import dataclass
from itertools import product

import polars as pl

from engine.insight.proposal.drafts import Draft
from engine.insight.proposal.forms import ALNUM, Form
from engine.rules.template import Step

STEM_LETTERS = 5
LEAST_SHARED_WORDS = 3
LEAST_ROWS_OF_BOILERPLATE = 3
LEAST_SHARE_OF_BOILERPLATE = 0.01
MAX_BOILERPLATE_WORDS = 30


@dataclass(frozen=True)
class Names:
    """A's and B's: the name without the words that its system puts first, and the name's first letters."""

    words: tuple[Form, Form]
    stems: tuple[Form, Form]


def find_names(a: Draft, b: Draft) -> Names | None:
    words_a, words_b = ({name: _words(draft.sample[name]) for name in draft.texts} for draft in (a, b))
    shared = {
        (name_a, name_b): words_a[name_a]
        .join(words_b[name_b], on="word")
        .filter(pl.col("word").str.len_chars() > 2)
        .height
        for name_a, name_b in product(words_a, words_b)
    }
    if max(shared.values(), default=0) < LEAST_SHARED_WORDS:
        return None
    name_a, name_b = max(shared, key=shared.__getitem__)
    form_a = _without(name_a, _boilerplate(words_a[name_a], words_b[name_b], a.sample.height))
    form_b = _without(name_b, _boilerplate(words_b[name_b], words_a[name_a], b.sample.height))
    return Names((form_a, form_b), (_stem(form_a), _stem(form_b)))


def _words(text: pl.Series) -> pl.DataFrame:
    """Each word of letters alone, and how often it occurs."""
    words = text.str.to_uppercase().str.extract_all(r"[\pL\pN]+").explode().drop_nulls().alias("word")
    return words.filter(~words.str.contains(r"\pN")).value_counts()


def _boilerplate(own: pl.DataFrame, theirs: pl.DataFrame, rows: int) -> list[str]:
    """Words such as DIRECT DEBIT: frequent here, and not the start of any word there."""
    least = max(LEAST_ROWS_OF_BOILERPLATE, LEAST_SHARE_OF_BOILERPLATE * rows)
    start = pl.col("word").str.head(STEM_LETTERS)
    frequent = own.filter(pl.col("count") >= least).join(theirs, on=start, how="anti")
    return sorted(frequent.sort("count", "word", descending=True)["word"].head(MAX_BOILERPLATE_WORDS))


def _without(field: str, boilerplate: list[str]) -> Form:
    skipped = "|".join([*boilerplate, r"\w*\d\w*"])
    name = Step("extract", pattern=rf"(?i)^(?:(?:{skipped})\b|\W)*(.*)")
    return Form(field, (name, Step("remove", chars="0123456789")))


def _stem(form: Form) -> Form:
    return Form(form.field, (*form.steps, ALNUM, Step("first", n=STEM_LETTERS)))

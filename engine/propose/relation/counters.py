"""Numbers that count a file's rows, and how to tell them from a reference that two files share."""

import polars as pl

from engine.propose.drafts import Draft


def serial_numbers(values: pl.Series) -> pl.Series:
    return values.str.extract(r"^\D*(\d{1,18})$").cast(pl.Int64, strict=False).drop_nulls()


def _span(numbers: pl.Series) -> int:
    return int(numbers.to_numpy().max() - numbers.to_numpy().min()) + 1


def is_counter(draft: Draft, values: pl.Series) -> bool:
    """Numbers that count the rows overlap with any other file's, and agree while both files are in step."""
    numbers = serial_numbers(values)
    if 2 * len(numbers) <= values.count():
        return False
    return _span(numbers) <= 2 * len(numbers) * draft.rows.height / draft.sample.height


def have_gaps(*columns: pl.Series) -> bool:
    """A system numbers its own rows without a gap, but quotes another's numbers with gaps."""
    return any(numbers.n_unique() < _span(numbers) for numbers in map(serial_numbers, columns))


def are_out_of_step(numbers: tuple[pl.Series, ...], facts: tuple[pl.Series, ...], least: int) -> bool:
    """Under a reference, an amount or a party that differs is an error. Under a count, it is another row's.

    Each of `numbers` and `facts` has a column of each file. At `least` so many rows must show it.
    """
    a, b = (pl.DataFrame({"number": own, "fact": fact}) for own, fact in zip(numbers, facts, strict=True))
    a, b = (own.join(theirs, on=own.columns, how="anti") for own, theirs in ((a, b), (b, a)))

    def are_elsewhere(own: pl.DataFrame, theirs: pl.DataFrame) -> bool:
        odd = own.drop_nulls().join(theirs, on="number", how="semi")
        found = odd.join(theirs, on="fact", how="semi").height
        return found >= least and 2 * found > odd.height

    return are_elsewhere(a, b) or are_elsewhere(b, a)

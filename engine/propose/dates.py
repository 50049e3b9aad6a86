"""The order of day and month in a file that leaves it open, as the other file's dates show it."""

from collections.abc import Sequence
from datetime import timedelta

from engine.ingest.questions import OpenQuestionError
from engine.ingest.suggest.template import Answers
from engine.model.input_file import InputFile
from engine.propose.drafts import Draft
from engine.propose.sources import draft_of_files

NEAR = timedelta(10)
LEAST_DAYS = 4  # Fewer may be the same day of each month of a quarter.
LEAST_INSIDE, MOST_INSIDE_IF_WRONG = 0.9, 0.5


def order_shown_by(
    theirs: Draft, source: str, files: Sequence[InputFile], question: OpenQuestionError, answers: Answers
) -> str | None:
    """Read rightly, early March lies within the other file. Read wrongly, its days are months apart."""
    if question.option != "order" or not theirs.dates:
        return None
    known, inside = theirs.rows[theirs.dates[0]].drop_nulls().sort(), {}
    for order in question.answers:
        try:
            own = draft_of_files(source, files, {**answers, f"{source}:order": order})
        except OpenQuestionError:
            return None
        days = own.rows[own.dates[0]].drop_nulls().unique() if own.dates else known.clear()
        if len(days) < LEAST_DAYS:
            return None
        inside[order] = days.is_between(known[0] - NEAR, known[-1] + NEAR).sum() / len(days)
    best, *others = sorted(inside, key=inside.__getitem__, reverse=True)
    is_clear = inside[best] >= LEAST_INSIDE and all(inside[each] <= MOST_INSIDE_IF_WRONG for each in others)
    return best if is_clear else None

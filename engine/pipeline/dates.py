"""Warnings that a file may be from the wrong day."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from engine.ingest.reading import FileProof

GRACE = timedelta(days=7)  # A file for a period may end some quiet days before the period does.


def date_warnings(proofs: Sequence[FileProof], day: date | None) -> list[str]:
    return list(_against_day(proofs, day) if day else _against_each_other(proofs))


def _against_day(proofs: Sequence[FileProof], day: date) -> Iterator[str]:
    for proof in proofs:
        if proof.dominant_date and proof.dominant_date != day:
            yield f"Most rows of {proof.name} are dated {proof.dominant_date}, but this run is for {day}."
        elif proof.first_date and proof.last_date and not proof.first_date <= day <= proof.last_date + GRACE:
            yield f"The rows of {proof.name} run {_span(proof)}, but this run is for {day}."


def _against_each_other(proofs: Sequence[FileProof]) -> Iterator[str]:
    spans = [(proof.first_date, proof.last_date) for proof in proofs if proof.first_date and proof.last_date]
    if len({proof.dominant_date for proof in proofs} - {None}) > 1:
        days = "; ".join(f"{proof.name} on {proof.dominant_date}" for proof in proofs if proof.dominant_date)
        yield f"The files are mostly dated on different days: {days}."
    elif spans and max(first for first, _ in spans) > min(last for _, last in spans):
        periods = "; ".join(f"{proof.name} {_span(proof)}" for proof in proofs if proof.first_date)
        yield f"The files cover different periods: {periods}."


def _span(proof: FileProof) -> str:
    return f"from {proof.first_date} to {proof.last_date}"

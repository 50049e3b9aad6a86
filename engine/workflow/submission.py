"""What a person asks to have reconciled, once its files have been read."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from engine.ingest.reading import InputFile, Reading
from engine.pipeline.manifest import Manifest
from engine.rules.ruleset import RuleSet
from engine.store.books import Books
from engine.store.tables import RunRecord
from engine.version import __version__
from engine.workflow.series import Series, load_series

Files = Mapping[str, Sequence[InputFile]]


@dataclass(frozen=True)
class Submission:
    """`manifest` has nothing yet from the series. `day` is the manifest's, or was taken from the files."""

    manifest: Manifest
    readings: Mapping[str, Reading]
    account: str
    day: date

    @property
    def rule_set(self) -> RuleSet:
        return self.manifest.rule_set

    @property
    def fingerprint(self) -> str:
        """The same for a repeated submit."""
        return hashlib.sha256(f"{self.manifest.sha256} {__version__}".encode()).hexdigest()

    @property
    def file_list(self) -> list[dict[str, str]]:
        return [
            {"source": source, "name": file.name, "sha256": file.sha256}
            for source, files in self.manifest.files.items()
            for file in files
        ]

    def series(self, books: Books) -> Series:
        return load_series(books, self.rule_set.name, self.account)


@dataclass(frozen=True)
class Span:
    """The dates in one file."""

    source: str
    first: date
    last: date
    busiest: date

    def meets(self, other: "Span") -> bool:
        return self.source == other.source and self.first <= other.last and other.first <= self.last

    def is_mostly_in(self, other: "Span") -> bool:
        return self.source == other.source and other.first <= self.busiest <= other.last


def spans_read(readings: Mapping[str, Reading]) -> list[Span]:
    return [
        Span(source, proof.first_date, proof.last_date, proof.dominant_date)
        for source, reading in readings.items()
        for proof in reading.proofs
        if proof.first_date and proof.last_date and proof.dominant_date
    ]


def spans_stored(run: RunRecord) -> list[Span]:
    return [
        Span(
            file["source"],
            *(date.fromisoformat(file[f"{each}_date"]) for each in ("first", "last", "dominant")),
        )
        for file in run.summary["files"]
        if file["first_date"]
    ]


def day_covered(series: Series, spans: Sequence[Span], today: date) -> date:
    """The day of a run that was given none. A corrected file is its day again, whatever its last date."""
    for run in reversed(list(series.runs.values())):
        earlier = spans_stored(run)
        if (spans or not run.dated) and _mostly_in(spans, earlier) and _mostly_in(earlier, spans):
            return run.day
    # One mistyped year must not put the run at the far end of its series.
    return max((span.last if span.last <= today else span.busiest for span in spans), default=today)


def _mostly_in(spans: Sequence[Span], others: Sequence[Span]) -> bool:
    return all(any(map(span.is_mostly_in, others)) for span in spans)

"""How far a run has come."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    phase: str
    rows: int
    fraction: float


OnProgress = Callable[[Progress], None]


def ignore(progress: Progress) -> None:
    """For callers that show no progress."""

"""Tieout's engine. `engine.reconcile` runs a rule set on files or frames and stores nothing."""

from typing import TYPE_CHECKING, Any

from engine.errors import TieoutError
from engine.version import __version__

if TYPE_CHECKING:
    from engine.pipeline.reconcile import reconcile

__all__ = ["TieoutError", "__version__", "reconcile"]


def __getattr__(name: str) -> Any:
    """Load the matcher on first use, so that `tieout --help` does not wait for it."""
    if name != "reconcile":
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
    from engine.pipeline.reconcile import reconcile

    return reconcile

"""While a person reads one page of a large run, what the next ones need is read from the store."""

from concurrent.futures import ThreadPoolExecutor

from engine.insight.bridge import bridges
from engine.insight.browse import stage_rows
from engine.insight.memo import kept_with_first
from engine.pipeline.result import Result
from engine.workflow.worklist import Narrowing, Worklist, cause_lines, most_pressing

# A smaller run is read in an instant, and a larger one takes too much memory to read on a guess.
LEAST_ROWS, MOST_ROWS = 50_000, 5_000_000

kept_bridges = kept_with_first(bridges)

_thread = ThreadPoolExecutor(1, "ahead")


def read_ahead(result: Result, worklist: Worklist) -> None:
    """Each of these is kept, so asking again costs nothing. One that fails will fail again on its page."""
    if LEAST_ROWS <= result.summary["totals"]["rows"] <= MOST_ROWS:
        _thread.submit(stage_rows, result, result.rule_set.stages[0].name)
        _thread.submit(cause_lines, worklist, Narrowing(most_pressing(worklist)))
        _thread.submit(kept_bridges, result)

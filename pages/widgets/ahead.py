"""While a person reads one page of a large run, what the next ones need is made ready."""

from concurrent.futures import ThreadPoolExecutor

from engine.insight.bridge import bridges
from engine.insight.browse import stage_rows
from engine.insight.memo import kept_with_first
from engine.insight.settings import likeliest_tier
from engine.pipeline.result import Result
from engine.workflow.tuning import run_grid
from engine.workflow.worklist import Narrowing, Worklist, cause_lines, most_pressing
from pages.widgets.caller import current_caller

# A smaller run is read in an instant, and a larger one takes too much memory to read on a guess.
LEAST_ROWS, MOST_ROWS = 50_000, 5_000_000

kept_bridges = kept_with_first(bridges)

_thread = ThreadPoolExecutor(1, "ahead")


def read_ahead(result: Result, worklist: Worklist) -> None:
    """Each of these is kept, so asking again costs nothing. One that fails will fail again on its page."""
    if LEAST_ROWS <= result.summary["totals"]["rows"] <= MOST_ROWS:
        stage = result.rule_set.stages[0]
        _thread.submit(stage_rows, result, stage.name)
        _thread.submit(cause_lines, worklist, Narrowing(most_pressing(worklist)))
        _thread.submit(kept_bridges, result)
        # Without a key, or with sums to search, a grid can take minutes.
        if (tier := likeliest_tier(stage)) and tier.mode == "one_to_one" and stage.text_keys(tier):
            _thread.submit(run_grid, current_caller(), result.summary["run_id"], stage.name, tier.name)

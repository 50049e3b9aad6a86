"""While a person reads one page of a large run, what the next ones need is made ready.

Nothing is held here. Each answer is cached where it is worked out, by all that it depends on: the stored
result, the queue as decided, or today's rules. One that fails will fail again on its page.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from engine.explain.browse import stage_rows
from engine.explain.search import stretches
from engine.explore.sheet import RowSheet
from engine.pipeline.result import Result
from engine.render.text.wording import Wording
from engine.rules import Stage, Tier
from engine.workflow import Caller
from engine.workflow.explorer import ExplorerView, run_sheet
from engine.workflow.history import Run, run_bridges
from engine.workflow.queue import QueueFilter, Worklist, cause_lines, most_pressing
from engine.workflow.tuning import Tuning, likeliest_tier, run_grid

# A smaller run is read in an instant, and a larger one takes too much memory to read on a guess.
ROWS_READ_AHEAD = range(50_000, 5_000_001)
MOST_GRIDS = 4

_thread = ThreadPoolExecutor(1, "ahead")


def read_ahead(result: Result, worklist: Worklist, words: Wording) -> None:
    if result.summary.totals.rows in ROWS_READ_AHEAD and not worklist.is_kept_in_blocks:
        stage = result.rule_set.stages[0]
        _thread.submit(stage_rows, result, stage.name)
        _thread.submit(cause_lines, worklist, QueueFilter(most_pressing(worklist)))
        _thread.submit(run_bridges, result)
        _thread.submit(_usual_columns, result, words)
        grids_ahead(worklist.viewer, worklist.queue.run, stage, filter(None, [likeliest_tier(stage)]))
        _thread.submit(stretches, result)


def _usual_columns(result: Result, words: Wording) -> list[int]:
    sheet = run_sheet(result, words)
    return [len(column.cells) for column in (*sheet.shown(ExplorerView()), sheet.column("currency"))]


def search_ahead(result: Result, sheet: RowSheet) -> None:
    """Most of a first search is making the columns that are not on show."""
    if result.summary.totals.rows in ROWS_READ_AHEAD:
        _thread.submit(lambda: [len(column.cells) for column in sheet.searched])


def grids_ahead(caller: Caller, run: Run, stage: Stage, tiers: Iterable[Tier]) -> None:
    """Only tiers that pair by a key. Without one, or with sums to search, a grid can take minutes."""
    if run.summary.totals.rows in ROWS_READ_AHEAD:
        quick = [tier for tier in tiers if tier.mode == "one_to_one" and stage.text_keys(tier)]
        for tier in quick[:MOST_GRIDS]:
            _thread.submit(run_grid, caller, run.id, Tuning(stage.name, tier.name))

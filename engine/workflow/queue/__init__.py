"""The queue of open items, and the decisions that people make about them."""

from typing import TYPE_CHECKING

from engine.lazy import on_first_use

if TYPE_CHECKING:
    from engine.accounting.aging import NO_DATE, OPEN, total_of
    from engine.accounting.items import SUMS, by_currency
    from engine.explain.causes import Cause, Causes
    from engine.explain.side_by_side import NEAR_FAILURES, Beside, cell, compared_fields, differs
    from engine.explain.weighed import Weight
    from engine.explain.why_not import ShownRow, WhyNot
    from engine.model.decision import Decision
    from engine.workflow.queue.allocating import shared_out
    from engine.workflow.queue.decided import decided_rows, list_decisions, load_attachment
    from engine.workflow.queue.decisions import NEED_A_REASON, Preview, Request, decide, preview, undo
    from engine.workflow.queue.explain import run_causes, why_not_named, why_not_row
    from engine.workflow.queue.finding import Listing, Search, found_rows, list_items, list_rows
    from engine.workflow.queue.load import load_queue, set_aside_rows
    from engine.workflow.queue.overlay import UNPAIRED
    from engine.workflow.queue.selection import difference
    from engine.workflow.queue.shown import (
        NearMisses,
        aging_figure,
        amounts_of,
        decided_in,
        kinds_offered,
        near_misses,
        notes_on,
    )
    from engine.workflow.queue.suggestions.choosing import (
        USUALLY_ABOVE_PCT,
        chosen_rows,
        doubts_in,
        likely_rows,
        list_suggestions,
        rows_of_runner_up,
    )
    from engine.workflow.queue.suggestions.why import RunnerUp, Why, why_named, why_row, whys
    from engine.workflow.queue.trails import trail_over_runs
    from engine.workflow.queue.worklist import (
        QueueFilter,
        Worklist,
        allocable_mentioning,
        allocable_rows,
        cause_lines,
        count_within,
        first_within,
        items_within,
        load_worklist,
        most_pressing,
        rows_of,
        set_aside,
        standing_total,
        to_match,
    )
else:
    __getattr__ = on_first_use(__name__)

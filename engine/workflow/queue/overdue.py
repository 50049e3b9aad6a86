"""A run's overdue items in one small record, so that a list of accounts need not open each queue."""

from decimal import Decimal

from engine.accounting.aging import ItemTotal, total_of
from engine.model.json import as_json
from engine.store.tables import OverdueTotal
from engine.workflow.access import Caller, Role, reading, writing
from engine.workflow.history.series import run_record, series_of
from engine.workflow.queue.load import last_seen, load_queue


def overdue_total(caller: Caller, run_id: str) -> ItemTotal:
    """The queue's own total. It is saved when first asked for, and stands until the next decision."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        saved = tx.session.get(OverdueTotal, {"tenant": run.tenant, "run": run.id})
        if saved and saved.seen == last_seen(series_of(tx, run), run):
            return ItemTotal(saved.items, {code: Decimal(each) for code, each in saved.amounts.items()})
    queue = load_queue(caller, run.id)
    total = total_of(queue.lines.totals, standing="overdue")
    with writing(caller, Role.VIEWER) as tx:
        saved = tx.session.get(OverdueTotal, {"tenant": run.tenant, "run": run.id}) or OverdueTotal(
            run=run.id
        )
        saved.seen, saved.items, saved.amounts = queue.seen, total.items, as_json(total.amounts)
        tx.put(saved)
    return total

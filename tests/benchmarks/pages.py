"""Times each page and its main clicks in Chromium, on stored runs of the standard workload.

    python -m tests.benchmarks.pages --rows 5000 200000 --repeats 1

The server has already drawn a small run, so no line includes imports. "First" is a run's first showing,
which reads it from the store, or finds what the pages before it made ready.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from playwright.sync_api import Error

from engine.pipeline.reconcile import input_file
from engine.rules.load import load_rule_set
from engine.workflow.access import local_caller
from engine.workflow.runs import RunRequest, start_run
from engine.workflow.setup.documents import save_document
from tests.benchmarks.harness import STORE
from tests.benchmarks.workload import ledger, sides, standard
from tests.browsing import (
    browsing,
    button,
    click_there,
    new_page,
    point_at_bar,
    rows_of,
    serving,
    settle,
    strike,
    visit,
)

ROWS = (5_000, 200_000, 1_000_000)
WARMING_ROWS = 3_000  # enough for a cause to have a second page of items

_DRAWN = """(text) => document.querySelector('[data-test-script-state="notRunning"]')
    && document.body.textContent.includes(text)"""


@dataclass(frozen=True)
class Step:
    """The clock runs from `act` until the page has stopped and `shows` this text, which it did not before."""

    name: str
    act: Callable
    shows: str
    before: Callable | None = None


def to(title):
    return lambda page: page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()


def pressing(label):
    return lambda page: button(page, label).click()


def keying(key):
    return lambda page: page.keyboard.press(key)


def typing(label, text):
    return lambda page: page.get_by_role("textbox", name=label).fill(text)


def opening(table, place):
    return lambda page: rows_of(page, table).nth(place).click()


def turning(table):
    return lambda page: page.locator(f".st-key-{table}").get_by_label("Next page").click()


def asking_to_resolve(page):
    strike(page, "e")
    typing("Reason", "Known")(page)


def choosing(name, label, option, shows):
    def find(page):
        page.get_by_role("combobox", name=label).click()
        page.keyboard.type(option)

    return Step(name, lambda page: page.get_by_role("option", name=option, exact=True).click(), shows, find)


def clicking(name):
    return lambda page: page.get_by_role("button", name=name, exact=True).click()


def exploring(largest):
    def untick(page):
        page.get_by_role("checkbox", name="S07").uncheck()

    def open_cell(page):
        rows_of(page, "explorer-pivot").first.locator("td button").first.click()

    return [
        Step("Explore, first", pressing("Explore"), "Add a filter"),
        Step("Explore: sort", clicking("Amount"), largest),
        Step("Explore: a column's values", clicking("Filter Location"), "S39only"),
        Step("Explore: filter", pressing("Apply"), "Location: not S07", untick),
        choosing("Explore: group", "Group by", "Location", "39 lines"),
        choosing("Explore: pivot", "Across", "Outcome", "Only in A"),
        Step("Explore: a cell's rows", open_cell, "← Location"),
    ]


def steps(workload, entries):
    lone, rows = workload.expected["a", ""], sum(workload.expected.values())
    overview, results, exceptions = "Open items by age", f"1 to 100 of {rows:,}", "Candidate 1"
    largest = f"{max(side['cents'].max() for side in sides(entries)) / 100:,.2f}"
    search = typing("Follow an ID", entries["reference"][0])
    return [
        Step("Overview, first", to("Overview"), overview),
        Step("Results, first", to("Results"), results),
        Step(
            "Results: sort by amount", lambda page: page.get_by_role("button", name="Amount").click(), largest
        ),
        Step(
            "Results: click a bar",
            click_there,
            f"of {2 * lone:,}",
            lambda page: point_at_bar(page, "tiers", "Left open"),
        ),
        Step("Results: next page", turning("rows"), "101 to 200 of"),
        Step("Results: open a row", opening("rows", 0), "Its trail"),
        Step("Results: the bridge, first", pressing("Bridge"), "Fully explained", keying("Escape")),
        *exploring(largest),
        Step("Results: search", keying("Enter"), "2 rows found", search),
        Step("Exceptions, first", to("Exceptions"), exceptions),
        Step("Exceptions: choose a cause", opening("causes", 0), "of this cause"),
        Step("Exceptions: next page and item", turning("items"), "101 to "),
        Step("Exceptions: resolve", keying("Enter"), "Resolved 1 item", asking_to_resolve),
        Step("Open rows, first", pressing("Explore"), "Add a filter"),
        Step("Open rows: search", keying("Enter"), " of USD", typing("Text or amount", "S07")),
        Step("Exceptions: side by side", pressing("Side by side"), "Tick rows on both sides"),
        Step("History and audit", to("History and audit"), "Sign off as preparer"),
        Step("History: the log", pressing("Audit log"), "Resolved 1 row"),
        Step("Tune, first", to("Tune"), "expected by chance"),
        Step(
            "Tune: move a slider",
            lambda page: page.get_by_role("slider").first.press("ArrowLeft"),
            "against now",
        ),
        Step(
            "Tune: another tier",
            lambda page: page.get_by_role("option", name="Exact").click(),
            "the day is the same",
            lambda page: page.get_by_role("combobox", name="Tier").click(),
        ),
        Step("Sources", to("Sources"), "Add a field"),
        Step("Rules", to("Rules"), "Tiers"),
        Step("Settings", to("Settings"), "Business name"),
        Step("Reconcile", to("Reconcile"), "Each file finds its source"),
        Step("Overview", to("Overview"), overview),
        Step("Results", to("Results"), results),
        Step("Exceptions", to("Exceptions"), exceptions),
    ]


def stored(folder, rows, account):
    caller, entries = local_caller(f"sqlite:///{folder / STORE}"), ledger(rows)
    workload = standard(folder / account, entries)
    rule_set = load_rule_set(workload.rules)
    save_document(caller, "rule_set", rule_set.document)
    files = {side: [input_file(path, side)] for side, path in (("a", workload.a), ("b", workload.b))}
    run = start_run(caller, RunRequest(rule_set, files, account=account)).run
    caller.store.engine.dispose()
    return run.id, steps(workload, entries)


def rounds(browser, rows, repeats):
    """The steps lead on from one another, so each repeat takes them all, on a new server and store."""
    with tempfile.TemporaryDirectory(prefix="tieout-bench-") as name:
        folder = Path(name)
        warming, measured = stored(folder, WARMING_ROWS, "warming"), stored(folder, rows, "measured")
        for repeat in range(repeats):
            store = shutil.copy(folder / STORE, folder / f"{repeat}.db")
            with serving(f"sqlite:///{store}", folder) as address:
                walk(new_page(browser, address), f"/history?run={warming[0]}", warming[1])
                taken = walk(new_page(browser, address), "/reconcile", measured[1])
            yield taken


def walk(page, start, steps):
    """The pages show the run that `start` names, or else the one that was stored last."""
    visit(page, start)
    taken = {step.name: take(page, step) for step in steps}
    page.context.close()
    return taken


def take(page, step):
    """Seconds. The later steps rest on this one, so a page that does not show what it should ends it all."""
    try:
        settle(page)
        if step.before:
            step.before(page)
            settle(page)
        if page.evaluate(_DRAWN, step.shows):
            raise Error("it showed that before the click")
        start = time.perf_counter()
        step.act(page)
        page.wait_for_function(_DRAWN, arg=step.shows)
        return time.perf_counter() - start
    except (Error, TimeoutError) as error:
        sys.exit(f"{step.name} did not come to show {step.shows!r}: {str(error).splitlines()[0]}")


def medians(taken):
    times = {name: [each[name] for each in taken] for name in taken[0]}
    return {name: median(each) for name, each in times.items()}


def markdown(by_size):
    """Each ratio is against the first size."""
    first, *later = by_size.values()
    lines = [["page or click", *(f"{rows:,} rows" for rows in by_size)], ["---", *["--:"] * len(by_size)]]
    for name, base in first.items():
        cells = [f"{own[name]:.2f} s, {own[name] / base:.1f}×" for own in later]
        lines.append([name, f"{base:.2f} s", *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def seconds_by_size(sizes, repeats):
    """The sizes take turns, so that a busy spell slows them alike."""
    with browsing(shutil.which("chromium")) as browser:
        turns = list(zip(*(rounds(browser, rows, repeats) for rows in sizes), strict=True))
    return {rows: medians([turn[n] for turn in turns]) for n, rows in enumerate(sizes)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=ROWS, help="rows a side")
    parser.add_argument("--repeats", type=int, default=3, help="rounds to take the median of (3)")
    chosen = parser.parse_args()
    print(markdown(seconds_by_size(chosen.rows, chosen.repeats)))


if __name__ == "__main__":
    main()

"""A bank account that is reconciled every working day, and the decisions that go with each day.

The bank is up to two days behind the books, and its running balance must open where the last one closed.
Each export of the books repeats the day before. Each day has a charge that a rule posts and the books show
a day later, and a sale that never reaches the bank, or on Fridays does so under another reference.
"""

import json
import random
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import cache

import polars as pl

from engine.workflow.close.periods import approve, prepare
from engine.workflow.queue.decisions import Request, decide
from engine.workflow.queue.load import load_queue
from engine.workflow.runs import RunRequest, revise_run, start_run
from tests.accounts import OPENING, TYPES, cash_rules, ledger_file

FIRST_DAY = date(2025, 1, 6)
WITH_BALANCE = TYPES | {"balance": "money"}
OPEN_FOR_DAYS = 5


def day_of(number):
    """The date of a working day, counted from 1."""
    weeks, days = divmod(number - 1, 5)
    return FIRST_DAY + timedelta(7 * weeks + days)


def daily_rules():
    document = cash_rules(tier={"date_window_days": [0, 5]}).document
    fields = {name: {"type": kind} for name, kind in WITH_BALANCE.items()}
    bank = document["sources"]["bank"] | {"template": {"name": "bank", "fields": fields}}
    return cash_rules(sources=document["sources"] | {"bank": bank}, stages=document["stages"])


@dataclass(frozen=True)
class DailyAccount:
    rows: int  # sales a day

    @cache  # noqa: B019
    def sales(self, number):
        """Each with its reference, its amount and the days that it takes to reach the bank."""
        chance = random.Random(number)
        amounts = (
            Decimal(chance.randrange(2_000, 90_000)).scaleb(-2) for _ in range(self.rows * (number > 0))
        )
        return [(f"S{number}-{n}", amount, n % 3) for n, amount in enumerate(amounts)]

    def books(self, number):
        lines = [(reference, "Sale", amount) for reference, amount, _ in self.sales(number)]
        lines.append((f"LOST{number}", "Sale", Decimal(1_000 + number)))
        lines += [(f"C{number - 1}", "Bank charge", _charge(number - 1))] if number > 1 else []
        return [(f"L{number}-{n}", day_of(number), *line) for n, line in enumerate(lines)]

    def bank(self, number):
        sales = (sale for lag in range(3) for sale in self.sales(number - lag) if sale[2] == lag)
        lines = [(reference, "Deposit", amount) for reference, amount, _ in sales]
        lines.append((f"C{number}", "Account charge", _charge(number)))
        lines += [(f"TYPO{number}", "Deposit", Decimal(1_000 + number))] if number % 5 == 0 else []
        return [(f"B{number}-{n}", day_of(number), *line) for n, line in enumerate(lines)]

    @cache  # noqa: B019
    def closing(self, source, number):
        if number < 1:
            return OPENING
        return self.closing(source, number - 1) + sum(line[-1] for line in getattr(self, source)(number))

    def files(self, number):
        balance = self.closing("bank", number - 1)
        bank = [(*line, balance := balance + line[-1]) for line in self.bank(number)]
        books = [line for day in range(max(number - 1, 1), number + 1) for line in self.books(day)]
        return {
            "books": [ledger_file(f"books-{number}", books)],
            "bank": [ledger_file(f"bank-{number}", bank, WITH_BALANCE)],
        }

    def request(self, number, account="Main"):
        balances = {"books": [str(self.closing("books", number))]}
        return RunRequest(daily_rules(), self.files(number), account=account, balances=balances)

    def command(self, folder, number, account="Main"):
        """The words of the day's `tieout run`, with its files written to the folder."""
        (rules := folder / "rules.json").write_text(json.dumps(daily_rules().document))
        words = ["run", rules, "--account", account, "--balance", f"books={self.closing('books', number)}"]
        for source, (file,) in self.files(number).items():
            (folder / file.name).write_bytes(file.content)
            words += ["--file", f"{source}={folder / file.name}"]
        return words

    def work(self, caller, number):
        return self.decide(caller, start_run(caller, self.request(number)).run, number)

    def decide(self, caller, run, number):
        """The day's decisions. Each week has a match by hand too, and each month a sign-off."""
        _decide(caller, run, "assign" if number % 2 else "comment", f"LOST{number}", owner="clerk")
        if number > OPEN_FOR_DAYS and number % 5:
            _decide(caller, run, "resolve", f"LOST{number - OPEN_FOR_DAYS}")
        if number % 5 == 0:
            _decide(caller, run, "match", f"LOST{number}", f"TYPO{number}")
            run = revise_run(caller, run.id)
        if day_of(number + 1).month != run.day.month:
            prepare(caller, run.id, waiver="Agreed with the bank")
            approve(replace(caller, actor="reviewer"), run.id)
        return run


def _charge(number):
    return -Decimal(100 + number).scaleb(-2)


def _decide(caller, run, kind, *references, owner=None):
    rows = load_queue(caller, run.id).rows.filter(pl.col("reference").is_in(references))
    decide(caller, run.id, Request(kind, rows, "Asked the branch", owner))

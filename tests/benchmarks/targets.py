"""The speed targets: which timings each one sets side by side, and the ratio that it asks of them."""

from collections import defaultdict
from dataclasses import dataclass

from tests.benchmarks.suites.shapes import SHAPES
from tests.benchmarks.suites.untuned import CHANGES

SMALL, MEDIUM, LARGE = 5_000, 200_000, 1_000_000
POLARS = "datacompy PolarsCompare"
OPPOSITES = {"faster": "slower", "smaller": "larger"}
UNITS = {"seconds": ("s", 1), "peak_bytes": ("GB", 1e9), "stored_bytes": ("MB", 1e6)}
HEADER = (
    "| work | Tieout | beside | result | goal | least acceptable |\n| --- | --: | --: | --- | --: | --: |"
)


@dataclass(frozen=True)
class Target:
    """`own` and `other` are timings of one suite, each by its name and size.

    `sense` is "faster" or "smaller" for a ratio to reach, and else the words after a ratio to stay under.
    With no `other`, the bounds are on the figure itself.
    """

    work: str
    suite: str
    own: tuple[str, int]
    other: tuple[str, int] | None
    sense: str
    goal: float
    least: float
    cost: str = "seconds"

    @property
    def timings(self):
        return [each for each in (self.own, self.other) if each]

    def is_measured(self, measures):
        return all(each in measures for each in self.timings)

    def figure(self, measure):
        return getattr(measure, self.cost) / UNITS[self.cost][1]

    def result(self, measures):
        own = self.figure(measures[self.own])
        other = self.figure(measures[self.other]) if self.other else 1
        return other / own if self.is_a_lead else own / other

    @property
    def is_a_lead(self):
        return self.sense in OPPOSITES

    def meets(self, bound, measures):
        result = self.result(measures)
        return result >= bound if self.is_a_lead else result <= bound


def beside(work, suite, rows, own, other, *bounds, **cost):
    return Target(work, suite, (own, rows), (other, rows), *bounds, **cost)


def growth(work, suite, name, sizes, *bounds, **cost):
    return Target(work, suite, (name, sizes[1]), (name, sizes[0]), *bounds, **cost)


def targets():
    yield beside("1M, dry run, whole", "standard", LARGE, "Tieout", POLARS, "faster", 2, 1.5)
    yield beside("1M, dry run, warm", "standard", LARGE, "Tieout, warm", f"{POLARS}, warm", "faster", 2, 1.5)
    yield beside("5,000 rows", "standard", SMALL, "Tieout", POLARS, "faster", 1.5, 1)
    for rows, size in ((MEDIUM, "200,000"), (LARGE, "1M")):
        for name in CHANGES:
            yield beside(f"{name}, {size}", "untuned", rows, name, f"{name}, PolarsCompare", "faster", 1.5, 1)
    stored = ("stored", LARGE, "Tieout", "pandas, JSON in SQLite")
    yield beside("1M, stored", *stored, "faster", 8, 6)
    yield beside("its store", *stored, "smaller", 5, 3, cost="stored_bytes")
    workbook = ("workbook", MEDIUM, "Tieout", "pandas with openpyxl")
    yield beside("200,000 xlsx in, workbook out", *workbook, "faster", 15, 12)
    match = ("proposal", MEDIUM, "bank_to_ledger, match", "bank_to_ledger, Splink")
    yield beside("`match`, 200,000 with no shared reference", *match, "faster", 2, 1)
    for shape in ("by reference", "named in the text", "on account", "on account, a tenth for one party"):
        yield beside(
            f"allocate {shape}, 1M", "allocation", LARGE, f"allocate {shape}", "plain", "its time", 2, 3
        )
    yield beside("conversion, 1M", "currencies", LARGE, "two currencies", "one currency", "its time", 2, 3)
    asked = {"statement": "accounts", "journal": "accounts", "the close": "accounts", "aging": "allocation"}
    for name, suite in asked.items():
        yield growth(f"{name}, 1M", suite, name, (SMALL, LARGE), "its time", 1.5, 3)
    for name in ("whole", "warm"):
        yield growth(f"an account's 250th day, {name}", "days", name, (2, 250), "its time", 1.2, 2)
    yield beside("a 100-page PDF statement", "pdf", 3_820, "Tieout", "pdfplumber's words", "faster", 3, 1)
    for name in ("standard", *SHAPES):
        for cost, sense in (("seconds", "its time"), ("peak_bytes", "its memory")):
            yield growth(
                f"ten times the rows, {name}", "shapes", name, (20_000, MEDIUM), sense, 11, 15, cost=cost
            )
    for name in ("dry run", "stored"):
        sizes = 2_000_000, 20_000_000
        yield growth(f"ten times the rows on Dask, {name}", "scale", name, sizes, "its time", 11, 15)
        yield Target(
            f"20M on Dask, half open, {name}", "scale", (name, sizes[1]), None, "GB", 3, 6, "peak_bytes"
        )


def click_targets(names):
    return [growth(name, "pages", name, (SMALL, LARGE), "its time", 1.5, 3) for name in names]


def needs(wanted):
    """The names of the timings to take, by suite and then by size."""
    names = defaultdict(lambda: defaultdict(set))
    for target in wanted:
        for name, rows in target.timings:
            names[target.suite][rows].add(name)
    return names


def line(target, measures):
    """A result in bold misses its goal."""
    if not target.is_measured(measures):
        return f"| {target.work} | failed |"
    own, other = (_shown(target, measures[each]) if each else "" for each in (target.own, target.other))
    unit = "×" if other else f" {target.sense}"
    ratio, sense = target.result(measures), target.sense
    if target.is_a_lead and ratio < 1:
        ratio, sense = 1 / ratio, OPPOSITES[sense]
    result = f"{ratio:.2f}{unit}" + f" {sense}" * bool(other)
    result = result if target.meets(target.goal, measures) else f"**{result}**"
    return f"| {target.work} | {own} | {other} | {result} | {target.goal}{unit} | {target.least}{unit} |"


def _shown(target, measure):
    figure = f"{target.figure(measure):.2f} {UNITS[target.cost][0]}"
    return figure if measure.f1 is None else f"{figure}, F1 {measure.f1:.1%}"

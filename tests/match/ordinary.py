"""Small ledgers for the scored tier. Twelve ordinary pairs stand around each case."""

from tests.ledgers import in_words, reconcile, stage

PARTIES = [
    "Alder",
    "Brisk",
    "Cobalt",
    "Dunlin",
    "Ember",
    "Fennel",
    "Garnet",
    "Heron",
    "Isley",
    "Juniper",
    "Kestrel",
    "Larch",
]
HEADER = "id,txn_date,description,amount"


def ledgers(books=(), bank=(), scale=""):
    def usual(side, lag, spelt):
        return [
            f"{side}{n},2026-05-{2 * n + lag + 1:02},{spelt(party)},-{(n * 7_919 + 1_237) / 100:.2f}{scale}"
            for n, party in enumerate(PARTIES)
        ]

    lines = {"a": [*usual("x", 0, str), *books], "b": [*usual("y", 1, lambda p: f"CARD {p.upper()}"), *bank]}
    return {side: "\n".join([HEADER, *own]) for side, own in lines.items()}


def run(files, **options):
    return reconcile(files, stage({"match_mode": "scored"} | options))


def outcomes(books, bank, **options):
    return [line for line in in_words(run(ledgers(books, bank), **options)) if " x" not in line]


def lines(side, *rows):
    return [f"{side}{n},2026-05-{row}" for n, row in enumerate(rows, 1)]

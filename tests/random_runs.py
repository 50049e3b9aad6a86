"""Seeded runs of random rule sets on random ledgers: every mode, condition and way of chaining stages."""

import random
from functools import cache

from engine.errors import InvalidDocumentError
from tests.ledgers import reconcile, stage

MODES = ["one_to_one", "many_to_one", "one_to_many", "many_to_many", "subset_sum", "offset"]
AMOUNTS = ["10.00", "10.00", "9.80", "20.00", "30.00", "-10.00", "10.01", "19.60", "", "ten"]
FEEDS = ["matched", "matched_b", "unmatched_a", "unmatched_b"]


def ledger(rng, name, currencies):
    lines = ["id,reference,location,description,amount,net,txn_date" + ",currency" * bool(currencies)]
    for number in range(14):
        cells = [
            f"{name}{number}",
            rng.choice(["R1", "r1", "R2", "R3", "R11", ""]),
            rng.choice(["North", "South", ""]),
            rng.choice(["paid R1", "paid R11 today", "R2", "paid r3 today", ""]),
            rng.choice(AMOUNTS),
            rng.choice(AMOUNTS[:5]),
            f"2026-03-{rng.randint(5, 10):02}",
        ]
        lines.append(",".join(cells + [rng.choice(currencies) for _ in currencies[:1]]))
    return "\n".join(lines)


def tier(rng):
    mode, method = rng.choice([*MODES, "subset_sum"]), rng.choice(["a_in_b", "b_in_a", "tokens", "similar"])
    fields = {"a_in_b": ["reference", "description"], "b_in_a": ["description", "reference"]}
    options = [
        {
            "amount_tolerance": rng.choice(
                [{"type": "abs", "value": 0.2}, {"type": "pct", "value": 2}, {"type": "any"}]
            )
        },
        {"date_window_days": rng.choice([1, [0, 2], [-2, 0]]), "business_days": rng.random() < 0.5},
        {"fee": {"pct": 2}},
        {"unless_different": ["location"]},
        {"text": {"fields": fields.get(method, ["description"] * 2), "method": method}},
    ]
    own = {
        "offset": {"side": rng.choice("ab")},
        "subset_sum": {"many": rng.choice("ab"), "max_rows": 3},
        "many_to_one": {"group_by": ["txn_date"]},
    }
    chosen = {
        key: value for option in rng.sample(options, rng.randint(0, 2)) for key, value in option.items()
    }
    return {
        "match_mode": mode,
        "keys": [rng.choice(["reference", "location"])],
        **chosen,
        **own.get(mode, {}),
    }


def side(rng, source):
    options = [{}, {}, {}, {"amount": "net"}, {"negate": True}]
    filters = {"filters": [{"field": "location", "op": "ne", "value": "South"}]} if rng.random() < 0.2 else {}
    return {"source": source, **rng.choice(options), **filters}


def stages(rng):
    shapes = [
        [],
        [("b", "c")],
        [("c", "b")],
        [(f"stage:s1:{rng.choice(FEEDS)}", "c")],
        [("c", f"stage:s1:{rng.choice(FEEDS)}")],
        [("stage:s1:unmatched_a", "stage:s1:unmatched_b")],
        [("stage:s1:unmatched_a", "stage:s1:unmatched_b"), (f"stage:s2:{rng.choice(FEEDS)}", "c")],
        [("stage:s1:unmatched_a", "c"), (f"stage:s2:{rng.choice(FEEDS)}", "stage:s1:unmatched_b")],
    ]
    return [
        stage(tier(rng), tier(rng), name=f"s{number}", a=side(rng, a), b=side(rng, b))
        for number, (a, b) in enumerate([("a", "b"), *rng.choice(shapes)], 1)
    ]


@cache
def random_run(seed):
    rng = random.Random(seed)
    while True:
        chain = stages(rng)
        names = "abc" if any("c" in (s["side_a"]["source"], s["side_b"]["source"]) for s in chain) else "ab"
        ledgers = {
            n: ledger(rng, n, rng.choice([[], ["EUR"], ["EUR"], ["EUR", "eur", "JPY"]])) for n in names
        }
        try:
            return reconcile(ledgers, *chain, day="2026-03-10")
        except InvalidDocumentError:
            continue

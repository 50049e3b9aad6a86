"""A cash book and its bank, which share payees' names and no reference."""

from tests.ledgers import reconcile, stage

PAYEES = (
    "Quill Stationers", "Harbour Freight", "Maple Dairy", "Northgate Power", "Osprey Cleaning",
    "Larkin Timber", "Bexley Motors", "Willow Florist", "Granite Insurance", "Juniper Telecom",
    "Foxglove Print", "Kestrel Couriers",
)  # fmt: skip
HEADER = "id,txn_date,description,amount"


def month(number, books=(), bank=()):
    """Each payee is paid once, and the bank takes a day or two. Further rows are `id,day,text,amount`."""

    def lines(usual, further):
        rows = (each.split(",", 2) for each in [*usual, *further])
        return "\n".join([HEADER, *(f"{id},2026-{number:02}-{int(day):02},{rest}" for id, day, rest in rows)])

    paid = [
        (n, 2 * n + 1, name, f"-{97 + 83 * n + 7 * number}.{11 + 7 * n}") for n, name in enumerate(PAYEES)
    ]
    return {
        "a": lines((f"a{number}-{n},{day},{name},{amount}" for n, day, name, amount in paid), books),
        "b": lines(
            (
                f"b{number + 5}-{n},{day + 1 + n % 2},ELECTRONIC {name.upper()},{sum}"
                for n, day, name, sum in paid
            ),
            bank,
        ),
    }


def scored(ledgers, *earlier, **options):
    return reconcile(ledgers, stage(*earlier, {"name": "all", "match_mode": "scored", **options}))


def mixed_month():
    """With a fee, swapped digits, a set, a reversal, a late payment, copies, a stranger and a round sum."""
    books = [
        "fee,4,Tamarind Kitchens,1200.00",
        "swap,6,Umber Paints,-548.10",
        "part1,7,Vesper Hotels,310.25",
        "part2,9,Vesper Hotels,122.40",
        "late,1,Yarrow Glazing,-731.19",
        "copy1,12,Zephyr Parking,-14.35",
        "copy2,12,Zephyr Parking,-14.35",
        "wages,25,Wages January,-8412.77",
        "cash,20,,-60.00",
    ]
    bank = [
        "fee',5,TAMARIND KITCHENS,1176.00",
        "swap',7,UMBER PAINTS,-584.10",
        "parts',10,VESPER HOTELS,432.65",
        "late',29,YARROW GLAZING,-731.19",
        "copy1',13,ZEPHYR PARKING,-14.35",
        "copy2',13,ZEPHYR PARKING,-14.35",
        "out,15,RETURNED 773401,-66.61",
        "back,16,RETURNED 773401,66.61",
        "wages',26,ELECTRONIC GUSTO PAYROLL 48213,-8412.77",
        "cash',20,,-60.00",
    ]
    return month(1, books, bank)

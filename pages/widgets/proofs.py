"""A file's proof: what was read from it, and whether that agrees with what it says of itself."""

from collections.abc import Sequence
from decimal import Decimal

from markupsafe import Markup

from engine.render.wording import counted, money, moneys
from engine.rules.document import Document
from pages.widgets.text import badge, day_text, facts, joined

MAX_LINES_LISTED = 8


def show_proof(proof: Document) -> None:
    """`proof` is one of a summary's files, or a FileProof as a dict."""
    unreadable = badge("problem", f"{proof['invalid_rows']:,} unreadable") if proof["invalid_rows"] else ""
    days = dict.fromkeys(day_text(day) for day in (proof["first_date"], proof["last_date"]) if day)
    facts(
        {
            "Rows": joined([f"{proof['rows']:,}", unreadable], " "),
            "Total": moneys(proof["totals"]) if proof["totals"] else "",
            "Dates": " to ".join(days),
            "Its own totals": joined(map(_control, proof["controls"]), "<br>") or "It states none",
            "Skipped": _lines(proof["skipped_lines"]),
        }
    )


def _control(control: Document) -> Markup:
    stated, gap = control["stated"], Decimal(control["stated"]) - Decimal(control["found"])
    figure = money(stated, control["currency"]) if "." in str(stated) or control["currency"] else str(stated)
    verdict = badge("problem", f"Off by {money(gap)}") if gap else badge("good", "Agrees")
    return joined([verdict, f"{figure}, {control['label']}"], " ")


def _lines(lines: Sequence[int]) -> str:
    listed = ", ".join(map(str, lines[:MAX_LINES_LISTED])) + ", …" * (len(lines) > MAX_LINES_LISTED)
    return f"{counted(len(lines), 'line')}: {listed}" if lines else "No lines"

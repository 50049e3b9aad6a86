"""How a line says that it is a total or a balance, in the main banking languages."""

# What may follow a label: a few small words, a date, a currency or the figure itself.
_TAIL = (
    r"(?:[\s:：(]+(?:as|at|of|on|in|per|am|vom|zum|au|al|em|del|на|b/?f|c/?f|(?-i:[A-Z]{3})\b"
    r"|as\s(?:of|at|on)\s.*))*"
    r"(?:[\s:：()$€£₹+-]*[0-9][^\n]{0,40})?"
)


def _cell(words: str, tail: str = _TAIL) -> str:
    """A pattern for a cell that is one of the labels and little else. In a label, ~ is an optional space."""
    labels = "|".join(words.split()).replace("~", r"[\s._-]*")
    return rf"(?i)^[\s*=_#-]*(?:{labels}){tail}[\s*=_:：.)-]*$"


OPENING = _cell("""
    (?:opening|beginning|starting|start|previous|initial)~(?:ledger~|book~)?bal(?:ance)?
    opening~balance~(?:[–-]|for\\b).+
    bal(?:ance)?~(?:at|on)~(?:the~)?(?:start|beginning|opening)(?:~of~(?:the~)?\\pL+)? brought~fwd
    (?:bal(?:ance)?~)?(?:brought~forward|b/f(?:wd)?|b/d) balance~forward anfangssaldo anfangsbestand
    saldo~vortrag startsaldo report~(?:de~)?solde openingssaldo vorig~saldo alkusaldo nyitó~egyenleg
    er(?:ö|oe)ffnungssaldo alter~(?:kontostand|saldo) solde~(?:initial|pr[ée]c[ée]dent|d.ouverture)
    ancien~solde saldo~(?:inicial|anterior|iniziale|precedente|początkowe|awal) beginsaldo
    ingående~saldo počáteční~zůstatek вхідний~залишок входящий~остаток 期初余额 前月繰越 前期繰越 繰越
    (?:сальдо|остаток)~на~начало(?:~периода|~дня)?
""")
# These open a table on its first line, and may mean something else on any other.
FIRST_LINE = _cell(
    """
    opening(?:~(?:cash|float|position|amount|entry))? bal(?:ance)? carr(?:y|ied)~over carry~forward
    (?:bal(?:ance)?~)?(?:from~)?(?:last|previous|prior)~(?:month|period|year|statement)(?:.?s)?~bal(?:ance)?
    bal(?:ance)?~from~(?:last|previous|prior)~(?:month|period|year|statement) saldo solde
    (?:ü|ue)bertrag vortrag eb~wert [àa]~nouveaux? report~[àa]~nouveau
    (?:asiento~de~|saldo~(?:de|di)~)?apertura algsaldo devir
""",
    r"(?:[\s:]+[0-9]{1,4}[-./][-./0-9]{2,8})?",
)
CLOSING = _cell("""
    (?:closing|ending|end|final|new)~(?:ledger~|book~)?bal(?:ance)?
    closing~balance~(?:[–-]|for\\b).+
    bal(?:ance)?~(?:at|on)~(?:the~)?(?:end|close|closing)(?:~of~(?:the~)?\\pL+)? carried~fwd
    (?:bal(?:ance)?~)?(?:carried~forward|c/f(?:wd)?|c/d) endsaldo endbestand schlusssaldo
    neuer~(?:kontostand|saldo) solde~(?:final|de~cl[ôo]ture) nouveau~solde
    saldo~(?:final|finale|atual|actual|końcowe|akhir) eindsaldo utgående~saldo konečný~zůstatek
    slutsaldo nieuw~saldo loppusaldo záró~egyenleg вихідний~залишок исходящий~остаток 期末余额 次月繰越
    (?:сальдо|остаток)~на~конец(?:~периода|~дня)?
""")
# A balance along the way, or a count of one side. It is no row, and proves nothing by itself.
INTERIM = _cell("""
    (?:daily|available|current|ledger)~balance saldo~do~dia s~a~l~d~o kontostand tagessaldo
    zwischensaldo (?:balance|solde)~(?:as~(?:of|at|on)|at|on|au)~[0-9][^\\n]{0,40}
    (?:dr|cr|debit|credit)~count
""")

_TOTALS = """
    (?:grand|sub|net|page|daily|day|batch|report|running)?~totals? sum summe gesamt(?:summe|betrag)?
    net~(?:change|movement) umsatzsumme
    zwischensumme totaal totale totales totaux sous~total totalt summa suma razem celkem összesen
    toplam yhteensä jumlah итого всего всього разом 合计 合計 总计 總計 小计 小計 합계 合计金额
"""
_OF_WHAT = (
    r"(?:[\s:：(]+(?:amounts?|debits?|credits?|withdrawals?|deposits?|value|net|gross|general|général|geral"
    r"|receipts|income|expenses|charges|purchases|fees|refunds|money|movements?|transactions|soll|haben"
    r"|einnahmen|ausgaben|umsätze|[dc]r?[ée][bd]it(?:s|os?)?|mouvements|opérations|abonos|cargos|ingresos"
    r"|gastos|entradas|saídas|entrate|uscite|movimenti|de"
    r"|payments?|sales|in|out|paid|[A-Za-z]{3}\b|(?:for|of)\s.*|[0-9].*))*"
)
TOTAL = _cell(_TOTALS, _OF_WHAT)
# These mark a total even on a line with a date.
DATED_TOTAL = _cell(
    """
    turnover apyvarta apgrozījums käive обороты~за~период
    (?:grand|sub|daily|day|page)~total total~(?:debits|credits|withdrawals|deposits)
    (?:sub)?totals?~(?:for|of|on)~(?:(?:the~)?(?:day|week|month)|[0-9]{1,4}[-./][^\\s]{3,8})
    """,
    "",
)
# As a spreadsheet names the subtotal of a group.
GROUP_TOTAL = r"(?i)\S\s(?:sub-?)?(?:total|ergebnis|totaal|totale|итог)\s*:?\s*$"
# In a summary above the header.
_TOTAL_AFTER_A_NAME = (
    r"(?i)[-–|,;]\s*(?:total|summe|totaal|totale)[\s:]+\S{0,4}\s?[0-9][0-9.,]*[.,][0-9]{2}\s*$"
)
TOTAL_IN_TITLE = f"{TOTAL}|{_TOTAL_AFTER_A_NAME}|" + _cell(
    """
    (?:settlement|payout|deposit|statement|control|file|period|transactions?|gross|sales)~total
    total~(?:settled|settlement|payout|collected|received|deposited|(?:transactions?|net|gross)~(?:amount|value))
    (?:montant|importe|importo|valor|monto)~totale? totaalbedrag общая~сумма 总金额 合計金額
    """
)
TOTAL_COLUMN = r"(?i)(?:(?:settlement|payout|batch)[\s_-]*)?total(?:[\s_-]*amount)?$"
PART_OF_THE_ROWS = r"\b(?:fees?|refunds?|charges|purchases|tax|vat|gst|tip|due|owe|apr|ytd|mtd|net|year)\b"
PAID_OVER = r"(?i)payout|deposit\b|deposited|settle|received"
CHARGES = r"(?i)fee|commission|charge|mdr"
NET = r"(?i)\bnet"
OF_RECORDS = r"(?i)\b(?:rows|records|transactions|entries|items|lines|payments)\b|^\w+: *[0-9]+$"
MONEY_IN = r"(?i)\b(?:cr[ée]dit\w*|deposits?|receipts|income|(?:money|paid) in|haben|einnahmen|abonos)\b"
MONEY_OUT = r"(?i)\b(?:d[ée]bit\w*|withdrawals?|expenses|(?:money|paid) out|soll|ausgaben|cargos)\b"
# Alone, this is no proof: a narration may speak of a balance too.
MENTIONS_BALANCE = (
    r"(?i)sald[oi]|\bsolde\b|\bbalan(?:ce|s)\b|\bbal\b|carried|brought|kontostand|bestand\b|vortrag|bakiye|devreden"
    r"|z[ůo]stat|egyenleg|likutis|atlikums|stanje|jääk|остаток|сальдо|залишок|υπ[όο]λοιπο|số dư|رصيد|יתר[הת]"
    r"|ยกมา|ยกไป|[余餘][额額]|残高|繰越|잔액|이월"
)
NAMES_A_PAYMENT = (
    r"(?i)\b(?:transfer|pay|paid|fee|charge|interest|invoice|order|refund|deposit|salary|wages|sale|purchase|top.?up"
    r"|recei[vp]|funding|capital|sweep|settle|adjust|due|[ei]nquiry|einzahlung|gehalt|virement|pag[oa]|dep[óo]sito)"
    r"|credit note|überweisung|rechnung|\b(?:vir|prlv|sepa)\b"
)
A_NAME = r"^\s*\pL(?:\pL{3}|.*[0-9]$)"  # of a party or a document, and not a currency's code
ACCOUNT_HEADER = r"(?i)^(?:bank )?(?:account|acct|a/c|konto(?!stand)|compte|cuenta|iban|card|product|wallet)"
ON_ANY_LINE = "|".join((OPENING, CLOSING, INTERIM, DATED_TOTAL))
ALSO_A_NARRATION = (
    r"(?i)^(?:(?:new|current|final|initial|previous|end|start)\s*bal|turnover|[bc]/[df]$|saldo\s*final)"
)
MENTIONS_TOTAL = rf"(?i)\b(?:{'|'.join(_TOTALS.split()).replace('~', ' ?')})\b"
COUNT = _cell("""
    (?:total~)?(?:number|no|count)~of~(?:rows|records|transactions|entries|items|lines)
    (?:row|record|transaction|item)~count total~(?:rows|records|entries|count|transactions) count
    anzahl(?:~buchungen)?
""")

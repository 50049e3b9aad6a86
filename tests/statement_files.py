"""Writes entries as each statement format. An entry is (reference, day, cents, narration)."""

from itertools import groupby
from xml.sax.saxutils import escape

ACCOUNT = "NL00TEST0000000001"


def size(cents, mark="."):
    return f"{abs(cents) // 100}{mark}{abs(cents) % 100:02}"


def total(entries):
    return sum(cents for _, _, cents, _ in entries)


def mt940(entries):
    lines = [":20:STATEMENT", f":25:{ACCOUNT}", ":28C:1/1", ":60F:C260101EUR0,"]
    for reference, day, cents, narration in entries:
        lines.append(f":61:{day:%y%m%d%m%d}{'DC'[cents >= 0]}{size(cents, ',')}NTRF{reference}")
        lines.append(f":86:{narration}")
    closing = total(entries)
    return "\n".join([*lines, f":62F:{'DC'[closing >= 0]}261231EUR{size(closing, ',')}", "-\n"])


def camt_money(cents):
    return f'<Amt Ccy="EUR">{size(cents)}</Amt><CdtDbtInd>{"DBIT" if cents < 0 else "CRDT"}</CdtDbtInd>'


def camt_balance(kind, cents):
    return f"<Bal><Tp><CdOrPrtry><Cd>{kind}</Cd></CdOrPrtry></Tp>{camt_money(cents)}</Bal>"


def camt_document(*parts):
    start = (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02"><BkToCstmrStmt>\n'
        f"<Stmt><Id>1</Id><Acct><Id><IBAN>{ACCOUNT}</IBAN></Id><Ccy>EUR</Ccy></Acct>"
    )
    return "\n".join([start, *parts, "</Stmt></BkToCstmrStmt></Document>\n"])


def camt(entries):
    written = (
        f"<Ntry>{camt_money(cents)}<Sts>BOOK</Sts><BookgDt><Dt>{day}</Dt></BookgDt><ValDt><Dt>{day}</Dt></ValDt>"
        f"<NtryDtls><TxDtls><Refs><EndToEndId>{reference}</EndToEndId></Refs>"
        f"<RmtInf><Ustrd>{escape(narration)}</Ustrd></RmtInf></TxDtls></NtryDtls></Ntry>"
        for reference, day, cents, narration in entries
    )
    return camt_document(camt_balance("OPBD", 0), camt_balance("CLBD", total(entries)), *written)


def ofx_document(*parts):
    start = (
        "OFXHEADER:100\nDATA:OFXSGML\n\n<OFX><BANKMSGSRSV1><STMTTRNRS><STMTRS><CURDEF>EUR\n"
        f"<BANKACCTFROM><ACCTID>{ACCOUNT}</BANKACCTFROM><BANKTRANLIST>"
    )
    return "\n".join([start, *parts, "</BANKTRANLIST></STMTRS></STMTTRNRS></BANKMSGSRSV1></OFX>\n"])


def ofx(entries):
    written = (
        f"<STMTTRN><TRNTYPE>OTHER<DTPOSTED>{day:%Y%m%d}<TRNAMT>{'-' * (cents < 0)}{size(cents)}"
        f"<FITID>{number}<REFNUM>{reference}<MEMO>{escape(narration)}</STMTTRN>"
        for number, (reference, day, cents, narration) in enumerate(entries, 1)
    )
    return ofx_document(*written)


def bai2(entries):
    """An entry's day is that of its group, so each run of one day is a group."""
    lines, groups = ["01,BANK,US,261231,0000,1,,,2/"], []
    for day, of_day in groupby(entries, lambda entry: entry[1]):
        of_day = list(of_day)
        groups.append(control := sum(abs(cents) for _, _, cents, _ in of_day))
        lines += [f"02,US,BANK,1,{day:%y%m%d},,EUR,2/", f"03,{ACCOUNT},EUR,,,,/"]
        lines += [
            f"16,{699 if cents < 0 else 399},{abs(cents)},Z,,{reference},{narration}"
            for reference, _, cents, narration in of_day
        ]
        lines += [f"49,{control},{len(of_day) + 2}/", f"98,{control},1,{len(of_day) + 4}/"]
    return "\n".join([*lines, f"99,{sum(groups)},{len(groups)},{len(lines) + 1}/\n"])


WRITERS = {"mt940": mt940, "camt": camt, "ofx": ofx, "bai2": bai2}

"""What headers and flags say, in the main banking languages. Words count for less than values do."""

import re
from functools import lru_cache

from engine.ingest.values.headers import folded

Words = frozenset[str]

_SHORTEST_STEM = 6  # A shorter word must stand alone: "in" is not in "Invoice".
_SHORTEST_MISSPELT = 6
_LEAST_SIMILARITY = 83


def _words(text: str) -> Words:
    return frozenset(map(folded, text.split()))


AMOUNT = _words("""
    amount amt sum betrag umsatz montant importe monto importo valor bedrag belopp beløb beløp summa
    kwota částka suma összeg tutar jumlah сумма сума 金额 金額 금액 ποσό
""")
LESSER_AMOUNT = _words("""
    gross net total value paid brutto netto brut bruto neto payment settlement payout nominal
""")
PRICE = _words("price preis prix precio")
PAID_OUT = _words("""
    withdrawal withdrawals withdrawn paidout moneyout out outflow outgoing spent expense expenses
    charges purchases ausgang ausgabe ausgaben abgang sortie sorties retrait retiro retiros uscite
    saída saídas af uttag ut wydatki výdaj расход списание списання витрати 支出
    取出 出金 引出 支払金額 출금 찾으신
""")
PAID_IN = _words("""
    deposit deposits paidin moneyin in inflow incoming received receipt receipts income lodgement
    eingang einnahme einnahmen zugang entrée entrées dépôt depósito ingreso ingresos entrate entrada
    entradas bij insättning inn wpływy příjem приход поступление зачисление зарахування надходження
    收入 存入 入金 預入 預り 입금 맡기신
""")
DEBIT = PAID_OUT | _words("""
    debit debits dr debet débito debe cargo cargos soll belastung lastschrift dare addebiti
    obciążenia borç дебет مدين 借方
""")
CREDIT = PAID_IN | _words("""
    credit credits cr kredit crédito haber abono abonos haben gutschrift avere accrediti uznania
    alacak кредит دائن 贷方 貸方
""")
BALANCE = _words(
    "balance bal saldo solde kontostand zůstatek egyenleg bakiye остаток залишок баланс 余额 餘額 残高 잔액"
)
FOREIGN = _words("""
    original orig foreign intl fx exchange converted instructed presentment fremdwährung origine
    původní originalwährung ursprung
""")
NOT_AN_AMOUNT = FOREIGN | _words("""
    fee fees commission mdr tax vat gst igst cgst sgst tds discount tip surcharge rate percent qty
    quantity count points refunded limit float gebühr frais comisión kurs koers kosten poplatek
    комиссия комісія 手续费 手数料 year age
""")
IDENTIFIER = _words("id uuid no nr num number nummer numéro # serial serno sr sl seq code key номер 号 番号")
ROW_IDENTIFIER = _words(
    "id txnid transactionid trxid transid entryid rowid recordid lineid paymentid idtransakce fitid"
)
NOT_A_QUANTITY = IDENTIFIER | _words(
    "account acct card cheque check chq phone zip mcc iban terminal tid mid store time"
)
REFERENCE = _words("""
    reference ref utr rrn arn referenz référence referencia riferimento kenmerk cheque chq check
    invoice order voucher beleg belegnummer ссылка 流水号
""")
DESCRIPTION = _words("""
    description desc narration narrative details particulars memo remarks text verwendungszweck
    buchungstext beschreibung libellé concepto descripción descrição histórico descrizione causale
    omschrijving mededelingen opis tytuł zpráva açıklama keterangan описание назначение опис деталі
    призначення 摘要 附言 备注 内容 적요
""")
PARTY = _words("payee merchant name counterparty beneficiary vendor customer empfänger naam")
LOCATION = _words("location store outlet branch shop site filiale sucursal tienda magasin")
CURRENCY = _words(
    "currency ccy curr cur währung devise moneda moeda valuta divisa munt waluta měna валюта 币种 通貨"
)
DATE = _words(
    "date dt day time timestamp created posted datum fecha data dato tarih tanggal дата 日期 时间 日付 일자"
)
DATE_PARTS = {
    "year": _words("year yr yyyy jahr année año ano anno jaar år rok год 年 년"),
    "month": _words("month mon mm monat mois mes mese maand månad miesiąc месяц 月 월"),
    "day": _words("day dd tag jour día giorno dag dzień день 日 일"),
}
BOOKING_DATE = _words("""
    transaction txn trans tran booking book posting posted post entry created buchung buchungstag
    buchungsdatum opération operación operazione contabile операции операції 交易 记账
""")
OTHER_DATE = _words("""
    value valuta wertstellung valeur valor settlement settled due expiry expires available updated
    birth statement period arrival
""")
MINOR_UNITS = _words("cents cent pence paise paisa minor centavos")
CARD = _words("card cardholder kreditkarte kartennummer carte tarjeta cartão")
MEANS_OF_PAYMENT = CARD | _words("""
    funding method mode tender instrument scheme product brand network zahlart zahlungsart
    zahlungsmittel kartentyp kartenart betaalwijze betaalmethode forma formade moyen bandeira modalidade
""")
SCHEMES = _words(
    "visa mastercard mc amex americanexpress discover diners jcb maestro rupay unionpay elo interac"
)
CARD_KINDS = _words("debit credit débito crédito")
SIGN = _words(
    "sign drcr crdr dc cd dk sh debitcredit creditdebit direction indicator ind afbij sens signo segno +/-"
)

# Flags in a column beside an unsigned amount.
OUT_FLAGS = PAID_OUT | _words("""
    d db dr dbit deb debit debet débito debe cargo s soll belastung dare - sent refund refunds chargeback
    return дебет مدين 借 支
""")
IN_FLAGS = PAID_IN | _words("""
    c cr crdt cre cred credit k kredit crédito haber abono h haben gutschrift avere + sale sales
    capture кредит دائن 贷 收
""")
DIRECTIONS = OUT_FLAGS | IN_FLAGS
BOOKED_DEBIT = _words("d db dr dbit deb debit debet débito debe s soll dare borç дебет 借 借方")
GIVEN_BACK = _words(
    "creditnote creditmemo reversal storno retoure erstattung remboursement devolución estorno"
)

# A header of the first set may stand over directions in any words. One of the second does not.
KIND = _words("""
    type kind nature flow way side movement operation flag typ art vorgang buchungsart
    umsatzart richtung tipo natureza naturaleza movimiento movimento soort rodzaj druh tyyppi típus
    tür jenis vrsta laji suunta suund směr kierunek irány retning riktning richting sentido yön
    направление тип вид 类型 标志 方向 区分 種別 구분 postingkey
""")
NO_DIRECTION = (DESCRIPTION | PARTY | LOCATION | CURRENCY | REFERENCE | DATE | NOT_AN_AMOUNT) | _words("""
    status state statut estado stato situação durum статус 状态 result channel source provider gateway
    acquirer processor platform bank region country city zone area market department dept team
    division entity company client member user staff employee cashier clerk operator server agent
    owner manager rep salesperson till register terminal device lane shift batch item sku service
    plan tier segment option group project center centre fund property unit room
    table supplier payer sender email note notes comment phone gender language captured livemode
    reconciled cleared kasse kassierer verkäufer kunde konto caisse vendeur compte caja cajero
    cliente cuenta loja conta kasir cabang tienda kanal canal land pays país
""")
NEUTRAL_FLAGS = SCHEMES | _words("""
    cash card upi wallet netbanking cheque ach wire sepa neft rtgs imps paypal pix boleto online
    offline web pos ecom app instore mobile contactless chip bar ec karte espèces carte efectivo
    tarjeta dinheiro settled pending completed posted cleared approved success succeeded failed open
    closed domestic international
""")
TAKINGS = IN_FLAGS | _words("order invoice subscription renewal donation captured")
CATEGORY = _words("category class")
ENTRY = _words("entry movement side")
ENGLISH_AMOUNT = _words("amount amt total gross net value price")
FEE = _words("fee fees charge charges gebühr gebühren frais comisión")
STATUS = _words("status state statut estado stato situação статус 状态")
A_PAYMENT = _words("payment transaction txn trans charge transfer paiement pago de du del zahlungsstatus")
NO_PAYMENT = _words("""
    delivery shipping shipment fulfillment fulfilment email mail sms notification webhook sync export
    3ds avs cvv cvc kyc dispute chargeback subscription recon reconciliation match
""")
SUCCEEDED = _words("""
    paid settled completed captured approved success successful succeeded cleared posted booked
    aprovada aprovado aprobada aprobado approuvé accepté réussi erfolgreich gebucht approvato geslaagd
""")
# "Cancelado" is left out, since in much of Latin America it means paid.
FAILED = _words("""
    failed failure declined rejected reverted cancelled canceled void voided expired denied error timeout
    negada negado recusada recusado rejeitada rejeitado rechazada rechazado denegada denegado fallida
    fallido refusé refusée rejeté rejetée échoué échouée échec abgelehnt fehlgeschlagen rifiutato rifiutata
    fallito mislukt geweigerd
""")
PENDING = _words("pending memo pendente pendiente ausstehend vorgemerkt")


@lru_cache(maxsize=4096)
def tokens(header: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-z])(?=\d)", " ", header)
    return tuple(map(folded, re.findall(r"[^\W_]+|#$", spaced)))


@lru_cache(maxsize=65536)
def says(header: str, words: Words) -> bool:
    """Whether the header has one of the words: alone, inside a compound, or slightly misspelt."""
    whole, parts = folded(header), tokens(header)
    if whole in words or not words.isdisjoint(parts):
        return True
    stems = [word for word in words if len(word) >= _SHORTEST_STEM or word[0] >= "\u2e80"]
    return any(stem in whole for stem in stems) or any(_is_misspelt(part, stems) for part in parts)


def is_about_the_means(header: str) -> bool:
    """'Account type' says what was paid with, and 'Account entry' may say which way."""
    return says(header, MEANS_OF_PAYMENT) or ("account" in folded(header) and not says(header, ENTRY))


def _is_misspelt(part: str, stems: list[str]) -> bool:
    if len(part) < _SHORTEST_MISSPELT or part in _KNOWN:
        return False
    from rapidfuzz import fuzz, process

    return process.extractOne(part, stems, scorer=fuzz.ratio, score_cutoff=_LEAST_SIMILARITY) is not None


_KNOWN = AMOUNT | DEBIT | CREDIT | NOT_AN_AMOUNT | NOT_A_QUANTITY | DESCRIPTION | BOOKING_DATE | OTHER_DATE

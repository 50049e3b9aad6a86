"""Ways of paying: the words with which banks say how money moved, and which name nobody.

A long file shows its own wording by repeating it. In a short one, a lone COUNTER CREDIT looks like a name.
"""

import numpy as np
import polars as pl

from engine.match.scored.text.words import words_of
from engine.match.vectors import arrays
from engine.match.vectors.arrays import as_ints


def _spelt(words: str) -> list[str]:
    return words_of(pl.Series(words.split())).to_list()


_WAYS = _spelt("""
    ACH BACS BGC BPAY CHAPS CHECK CHEQUE CHQ CREDIT DDR DEBIT DEP DEPOSIT EFT EFTPOS FPI FPO FPS IMPS
    LODGEMENT NEFT PAYMENT PAYMENTS PMT POS PURCHASE RECEIPT REMITTANCE RTGS SEPA STANDING TFR TRANSACTION
    TRANSFER TRF UPI WIRE XFER
    BASISLASTSCHRIFT DAUERAUFTRAG EINZAHLUNG GUTSCHRIFT KARTENZAHLUNG LASTSCHRIFT SCHECK ÜBERWEISUNG ZAHLUNG
    PAIEMENT PRÉLÈVEMENT PRLV REMISE VERSEMENT VIR VIREMENT
    ABONO ADEUDO COMPRA INGRESO PAGO RECIBO TRANSFERENCIA DEPÓSITO PAGAMENTO PIX ADDEBITO BONIFICO
    BETALING INCASSO OVERBOEKING OVERSCHRIJVING STORTING
""")
# Alone, each of these may be part of a name, as in Direct Line or Mary Branch.
_BESIDE_A_WAY = _spelt("""
    AT AUTOMATED BANK BANKING BILL BRANCH BY CARD CLEARING CONTACTLESS COUNTER CR DD DIRECT DR ELECTRONIC
    FASTER FROM FUNDS GIRO ID IN INCOMING INSTANT INTERNET INWARD MISC MOBILE NO NUMBER ONLINE ORDER OUT
    OUTGOING OUTWARD PAID RECEIVED REF REFERENCE REMOTE SO TELLER TO CARTE DE ÉMIS PAR REÇU TARJETA
""")
# Cash from a machine, charges and interest are no payment of a customer's or to a supplier.
THE_BANKS_OWN = _spelt("""
    ATM CASHPOINT CHARGE CHARGES FEE INTEREST BARGELDAUSZAHLUNG ENTGELT GELDAUTOMAT ZINSEN AGIOS RETRAIT
    CAJERO COMISIÓN GELDAUTOMAAT PRELIEVO SAQUE
""")
NOBODYS_NAME = (*_WAYS, *_BESIDE_A_WAY, *_spelt("ATM CASH INV INVOICE WITHDRAWAL RECHNUNG FACTURE FACTURA"))


def ways_of_paying(written: pl.DataFrame) -> pl.DataFrame:
    """Of each `wording`'s `word`s in order, those of the phrases such as FASTER PAYMENT TO."""
    is_a_way, is_beside = (written["word"].is_in(each).to_numpy() for each in (_WAYS, _BESIDE_A_WAY))
    is_listed = is_a_way | is_beside
    phrase = np.cumsum(~is_listed | (np.diff(as_ints(written["wording"]), prepend=0) != 0))
    return written.filter(is_listed & arrays.marked(phrase[is_a_way], len(written) + 1)[phrase])

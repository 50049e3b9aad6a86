"""Exports in many layouts, read with no template. Each gives the right amounts or the right question."""

from decimal import Decimal

import pytest

from engine.errors import UsageError
from engine.ingest.inspection import inspect_file
from engine.ingest.questions import OpenQuestionError
from engine.ingest.read import read_source
from engine.rules.load import checked_template
from tests.reading import column, file_of, gaps, inspected, read, suggest_template

READ = {
    "headers in an unknown language, settled by the balance": ("-40 250 -10.5", """
        Päev;Selgitus;Välja;Sisse;Jääk
        13.03.2026;Pood;40,00;;960,00
        14.03.2026;Palk;;250,00;1 210,00
        15.03.2026;Kohv;10,50;;1 199,50
    """),
    "no header, newest first": ("-5 300 -20", """
        03/15/2026,COFFEE SHOP,5.00,,1275.00
        03/14/2026,PAY RUN,,300.00,1280.00
        03/13/2026,BOOK STORE,20.00,,980.00
    """),
    "no header, with filler columns": ("-12.5 900", """
        "03/15/2026","-12.50","*","","PURCHASE AUTHORIZED ON 03/13"
        "03/16/2026","900.00","*","1041","DEPOSIT MADE IN BRANCH"
    """),
    "a cash book, whose debits are money in": ("500 -120 80", """
        Date,Particulars,Vch No.,Debit,Credit,Balance
        2026-03-01,Opening Balance,,,,1000.00
        2026-03-02,Sales,11,500.00,,1500.00
        2026-03-03,Rent,12,,120.00,1380.00
        2026-03-04,Sales,13,80.00,,1460.00
        ,Closing Balance,,,,1460.00
    """),
    "a card, whose balance is what is owed": ("-50 200 -30", """
        Date,Card No.,Description,Debit,Credit,Balance
        2026-03-02,4417,Fuel,50.00,,450.00
        2026-03-03,4417,Payment,,200.00,250.00
        2026-03-04,4417,Books,30.00,,280.00
    """),
    "zeros in the unused side": ("-99 1500", """
        Txn Date,Value Date,Narration,Withdrawal Amount (INR ),Deposit Amount (INR ),Balance (INR )
        21 Mar 2026,21 Mar 2026,UPI/1,99.00,0.00,901.00
        22 Mar 2026,22 Mar 2026,NEFT/2,0.00,"1,500.00","2,401.00"
    """),
    "dashes and NA in the unused side": ("-99 15 -1", """
        Date,Details,Debit,Credit
        2026-03-02,a,99.00,-
        2026-03-03,b,NA,15.00
        2026-03-04,c,1.00,NA
    """),
    "a reversal in the debit column": ("-99 -20 20 5", """
        Date,Details,Money Out,Money In
        2026-03-02,a,99.00,
        2026-03-03,b,20.00,
        2026-03-03,b reversed,-20.00,
        2026-03-04,c,,5.00
    """),
    "a month with no deposits": ("-9 -2", """
        Date,Details,Paid out,Paid in
        2026-03-02,a,9.00,
        2026-03-03,b,2.00,
    """),
    "a month with no withdrawals, in CHF": ("9 2", """
        Datum;Text;Belastung in CHF;Gutschrift in CHF
        2026-03-02;a;;9.00
        2026-03-03;b;;2.00
    """),
    "Dutch flags": ("-12.5 100", """
        "Datum","Naam / Omschrijving","Rekening","Code","Af Bij","Bedrag (EUR)","Mutatiesoort"
        "20260313","Bakker","NL01BANK0123456789","BA","Af","12,50","Betaalautomaat"
        "20260314","Werk","NL01BANK0123456789","OV","Bij","100,00","Overschrijving"
    """),
    "flags that only the balance explains": ("70 -20 -5 40", """
        Date,Kind,Amount,Balance
        2026-03-02,Y,70.00,170.00
        2026-03-03,X,20.00,150.00
        2026-03-04,X,5.00,145.00
        2026-03-05,Y,40.00,185.00
    """),
    "Dr and Cr in the cells and on the balance": ("-250 1000", """
        Date,Narration,Withdrawal (Dr)/Deposit (Cr),Balance
        13-03-2026,ATM,250.00(Dr),750.00(Cr)
        14-03-2026,NEFT,"1,000.00(Cr)","1,750.00(Cr)"
    """),
    "a card that marks only its credits": ("-1250.5 5000 -300", """
        Date,Transaction Description,Amount
        13/03/2026,Grocer,"1,250.50"
        14/03/2026,Payment,"5,000.00 Cr"
        15/03/2026,Cafe,300.00
    """),
    "a card with positive debits and negative credits": ("-20 100", """
        Date,Description,Amount,Debit/Credit
        2026-03-02,Cafe,20.00,Debit
        2026-03-03,Payment,-100.00,Credit
    """),
    "a card's kind is no sign": ("20 100", """
        Date,Card Type,Amount
        2026-03-02,Debit,20.00
        2026-03-03,Credit,100.00
    """),
    "sales and refunds with no signs": ("20 -5", """
        Order ID,Date,Type,Amount
        A1,2026-03-02,Sale,20.00
        A2,2026-03-03,Refund,5.00
    """),
    "gross, fee and net, with a balance": ("96.8 -50 19.12", """
        Date,Time,Name,Currency,Gross,Fee,Net,Transaction ID,Balance
        13/03/2026,10:00:00,A,USD,100.00,-3.20,96.80,1AB23,96.80
        14/03/2026,11:00:00,B,USD,-50.00,0.00,-50.00,2AB23,46.80
        15/03/2026,12:00:00,C,USD,20.00,-0.88,19.12,3AB23,65.92
    """),
    "a trailing comma on every row": ("-4.5 100", """
        Details,Posting Date,Description,Amount,Type,Balance,Check or Slip #
        DEBIT,03/14/2026,"COFFEE",-4.50,DEBIT_CARD,195.50,,
        CREDIT,03/13/2026,"PAYROLL",100.00,ACH_CREDIT,200.00,,
    """),
    "a summary table above the rows": ("300 -45", """
        Description,,Summary Amt.
        Beginning balance as of 03/01/2026,,"1,000.00"
        Total credits,,"300.00"
        Total debits,,"-45.00"
        Ending balance as of 03/31/2026,,"1,255.00"

        Date,Description,Amount,Running Bal.
        03/01/2026,Beginning balance as of 03/01/2026,,"1,000.00"
        03/13/2026,"Payroll","300.00","1,300.00"
        03/14/2026,"Power","-45.00","1,255.00"
    """),
    "an account's details above the rows, as wide as they are": ("-3 8", """
        Account,Name,Branch,Opened,Limit
        12345678,Corner Shop,Leeds,2019-04-01,500.00

        Date,Details,Amount
        2026-03-02,a,-3.00
        2026-03-03,b,8.00
    """),
    "a summary below the rows, with its figures under its labels": ("-500 200", """
        Date,Narration,Chq./Ref.No.,Value Dt,Withdrawal Amt.,Deposit Amt.,Closing Balance
        ********,********,********,********,********,********,********
        13/03/26,ATM,0000123,13/03/26,500.00,,9500.00
        14/03/26,UPI,0000124,14/03/26,,200.00,9700.00

        STATEMENT SUMMARY :-,,,,,,
        Opening Balance,,,,Debits,Credits,Closing Bal
        10000.00,,,,500.00,200.00,9700.00
        Generated On:,20/03/2026,,,,,
    """),
    "daily balances among the rows": ("-30 100", """
        Data;Histórico;Valor
        12/03/2026;SALDO ANTERIOR;1.000,00
        13/03/2026;PIX ENVIADO;30,00 D
        13/03/2026;SALDO DO DIA;970,00
        14/03/2026;PIX RECEBIDO;R$ 100,00 C
        14/03/2026;SALDO DO DIA;1.070,00
    """),
    "a header on two lines": ("-7 9", """
        Date,Details,Amount,,Balance
        ,,Debit,Credit,
        2026-03-02,a,7.00,,93.00
        2026-03-03,b,,9.00,102.00
    """),
    "Japanese": ("-1200 250000", """
        日付,摘要,お引出し,お預入れ,残高
        2026年3月2日,カード,"1,200",,"1,098,800"
        2026年3月3日,給与,,"250,000","1,348,800"
    """),
    "a wallet with an in and out column": ("-12 30", """
        交易时间,交易对方,收/支,金额(元)
        2026-03-02 10:00:00,店,支出,¥12.00
        2026-03-03 11:00:00,友,收入,¥30.00
    """),
    "French, with month names": ("-1234.5 20", """
        Date;Libellé;Débit euros;Crédit euros;
        3 févr. 2026;LOYER;1 234,50;;
        1er août 2026;VIR;;20,00;
    """),
    "a ledger with account sections and subtotals": ("100 50 -30", """
        General Ledger
        March 2026

        ,Date,Transaction Type,Num,Name,Amount
        Checking,,,,,
        ,03/13/2026,Deposit,1,Ann,100.00
        ,03/14/2026,Deposit,2,Bob,50.00
        Total for Checking,,,,,$150.00
        Savings,,,,,
        ,03/15/2026,Expense,3,Cat,-30.00
        Total for Savings,,,,,-$30.00
        TOTAL,,,,,$120.00
    """),
    "pipes, a quantity and a count of records": ("19.98 5", """
        receipt|sold_at|qty|total
        R-1|2026-03-02T10:00:00+01:00|2|19.98
        R-2|2026-03-02T11:00:00+01:00|1|5.00
        Number of records|||2
    """),
    "a foreign amount beside the account's": ("-9.2 -4.6", """
        Date,Payee,Original Amount,Original Currency,Amount (EUR),Exchange Rate
        2026-03-02,a,-10.00,USD,-9.20,0.92
        2026-03-03,b,-5.00,USD,-4.60,0.92
    """),
    "amounts in cents, which the header admits": ("10.5 0.99", """
        id,created_at,amount_cents
        p1,2026-03-02,1050
        p2,2026-03-03,99
    """),
    "a misspelt header": ("5 6", """
        Date,Units,Ammount
        2026-03-02,1.5,5.00
        2026-03-03,2.5,6.00
    """),
    "the one column that the file adds up": ("5 6", """
        Day,Foo,Bar
        2026-03-02,1.5,5.00
        2026-03-03,2.5,6.00
        Total,,11.00
    """),
    "a shop called New Balance": ("-80 -5 -1 -2", """
        Date,Payee,Amount
        2026-03-02,NEW BALANCE 0421,-80.00
        2026-03-03,Total Wine,-5.00
        2026-03-03,Balance transfer,-1.00
        2026-03-04,New Balance,-2.00
    """),
    "a cardholder's sales, which are money out": ("-5 -7 2", """
        Transaction Date,Description,Type,Amount
        03/14/2026,A,Sale,-5.00
        03/15/2026,B,Sale,-7.00
        03/16/2026,C,Return,2.00
    """),
    "flags on the balance as well as on the amount": ("-100 50", """
        Date,Balance,Dr / Cr,Amount,Dr / Cr
        14-03-2026,900.00,CR,100.00,DR
        15-03-2026,950.00,CR,50.00,CR
    """),
    "takings by credit card and debit card": ("13 6", """
        Date,Cash,Credit Card,Debit Card,Total
        2026-03-02,5.00,7.00,1.00,13.00
        2026-03-03,1.00,3.00,2.00,6.00
    """),
    "sent and received": ("-5 6", "Date,Type,Amount\n2026-03-02,Sent,5.00\n2026-03-03,Received,6.00\n"),
    "a report whose total is a star": ("-1250 50", """
        |Doc. No.|Pstng Date|  Amount in LC|LCurr|
        |--------|----------|--------------|-----|
        |19000001|14.03.2026|     1.250,00-|EUR  |
        |19000002|15.03.2026|       50,00 |EUR  |
        |*       |          |     1.200,00-|EUR  |
    """),
    "an account that is ruled off, with its balances in its totals": ("500 -200", """
        Date,Particulars,Vch No.,Debit,Credit
        1-Mar-26,Opening Balance,,1000.00,
        2-Mar-26,Sales,1,500.00,
        3-Mar-26,Rent,2,,200.00
        ,,,1500.00,200.00
        ,Closing Balance,,,1300.00
        ,,,1500.00,1500.00
    """),
    "unknown flags, settled by the opening and closing balances": ("-40 210 -10.5", """
        Opening balance;100,00
        Closing balance;259,50

        Kuupäev;Summa;Suund
        13.03.2026;40,00;Välja
        14.03.2026;210,00;Sisse
        15.03.2026;10,50;Välja
    """),
    "unknown flags, settled by the total": ("-40 210 -10.5", """
        Date,Amount,Code
        2026-03-13,40.00,T
        2026-03-14,210.00,J
        2026-03-15,10.50,T
        Total,159.50,
    """),
    "columns of few values that are no directions": ("10 20 30 40", """
        Date,Outlet,Cashier,Paid by,Till,Type,Ccy,Amount
        2026-03-13,North,Ann,Cash,T1,Order,EUR,10.00
        2026-03-13,South,Bob,Visa,T2,Invoice,EUR,20.00
        2026-03-14,North,Ann,Cash,T1,Order,EUR,30.00
        2026-03-14,South,Bob,Visa,T2,Order,EUR,40.00
    """),
    "an id for each row": ("5 7", "Transaction ID,Amount\nGA,5.00\nGB,7.00\n"),
    "debit and credit as ways to pay": ("10 20", """
        Data;Forma de pagamento;Valor
        13/03/2026;Crédito;10,00
        14/03/2026;Débito;20,00
    """),
    "unknown balance lines that repeat the running balance": ("-40 250", """
        Päev;Selgitus;Summa;Seis
        01.03.2026;Algseis;100,00;100,00
        13.03.2026;Pood;-40,00;60,00
        14.03.2026;Palk;250,00;310,00
        31.03.2026;Lõppseis;310,00;310,00
    """),
    "the same, newest first and with a line for each day": ("250 -5 -40", """
        Date,Details,Amount,Balance
        2026-03-14,Päeva seis,305.00,305.00
        2026-03-14,Palk,250.00,305.00
        2026-03-13,Päeva seis,55.00,55.00
        2026-03-13,Kohv,-5.00,55.00
        2026-03-13,Pood,-40.00,60.00
        2026-03-01,Algseis,100.00,100.00
    """),
    "an opening line that speaks of a balance, and has it": ("8500 -100", """
        Fecha,Concepto,Retiros,Depósitos,Saldo
        01/03/2026,SALDO DEL MES ANTERIOR,,1000.00,1000.00
        13/03/2026,SPEI RECIBIDO,,8500.00,9500.00
        14/03/2026,COMISION,100.00,,9400.00
    """),
    "end lines that speak of a balance, and add up": ("1000 -130", """
        Data,Histórico,Valor
        28/02/2026,Saldo em conta 28/02,500.00
        13/03/2026,Pix,1000.00
        14/03/2026,Boleto,-130.00
        31/03/2026,Saldo em conta 31/03,1370.00
    """),
    "a transfer that pays the balance of a bill": ("250 -40 -90", """
        Date,Libellé,Montant
        2026-03-13,VIR SEPA RECU /DE MME MICHEL /MOTIF SOLDE,250.00
        2026-03-14,Boulangerie,-40.00
        2026-03-16,PRLV EDF SOLDE,-90.00
    """),
    "a new account, which is swept at the end": ("1000 -40 -20 -940", """
        Date,Description,Amount,Balance
        2026-03-13,Initial deposit,1000.00,1000.00
        2026-03-14,Grocer,-40.00,960.00
        2026-03-15,Fuel,-20.00,940.00
        2026-03-16,Head office,-940.00,0.00
    """),
    "a cash book with receipts and payments": ("500 -200", """
        Date,Particulars,Receipts (Dr),Payments (Cr)
        2026-03-13,a,500.00,
        2026-03-14,b,,200.00
    """),
    "a cash book, settled by its opening and closing balances": ("500 -200", """
        Opening balance,1000.00
        Closing balance,1300.00

        Date,Text,Debit,Credit
        2026-03-13,a,500.00,
        2026-03-14,b,,200.00
    """),
    "a bank's debits, beside a ledger balance": ("-500 200", """
        Ledger balance,700.00

        Date,Particulars,Debit,Credit
        2026-03-13,Rent,500.00,
        2026-03-14,Cash deposit,,200.00
    """),
    "a side whose only row is the oldest": ("-33 -800 2000", """
        Time,Paid In,Withdrawn,Balance
        2026-03-15 10:00,,-33.00,2167.00
        2026-03-14 10:00,,-800.00,2200.00
        2026-03-13 10:00,2000.00,,3000.00
    """),
    "a fee that moves the balance too": ("1000 -110 -5", """
        Date,Description,Amount,Fees,Balance
        2026-03-13,Salary,1000.00,,1500.00
        2026-03-14,ATM,-100.00,-10.00,1390.00
        2026-03-15,Shop,-5.00,,1385.00
    """),
    "one column": ("1234.5 -20", "Amount\n1,234.50\n-20.00\n"),
    "records inside an envelope": ("-4.5 10", """
        {"meta": {"pages": [{"n": 1}]}, "transactions": {"booked": [
          {"bookingDate": "2026-03-02", "transactionAmount": {"amount": "-4.50", "currency": "EUR"}},
          {"bookingDate": "2026-03-03", "transactionAmount": {"amount": "10.00", "currency": "EUR"}}],
         "pending": []}}
    """),
    "an overdraft, and a balance only at the end of each day": ("-60 -50 30", """
        Date,Description,Debit,Credit,Balance
        13 Mar 2026,Balance brought forward,,,100.00
        13 Mar 2026,a,60.00,,
        13 Mar 2026,b,50.00,,10.00 OD
        14 Mar 2026,c,,30.00,20.00
    """),
    "no header, and a narration on two lines": ("1 2 3", """
        2026-03-02,first one,1.00
        ,and its second line,
        2026-03-03,second one,2.00
        2026-03-04,third one,3.00
    """),
}  # fmt: skip

ASKED = {
    "gross or net": ("amount", "Net", "97 48", """
        Date,Gross,Fee,Net
        2026-03-02,100.00,3.00,97.00
        2026-03-03,50.00,2.00,48.00
    """),
    "two sides with nothing to tell them apart": ("amount", "D - C", "-5 7", """
        2026-03-02,a,5.00,
        2026-03-03,b,,7.00
    """),
    "kinds of which one is a refund": ("sign", "Type=Refund", "5 -7 1", """
        Date,Type,Amount
        2026-03-02,Order,5.00
        2026-03-03,Refund,7.00
        2026-03-04,Top-up,1.00
    """),
    "unknown flags under a header that means sign": ("sign", "D/C=N", "5 -7", """
        Date,Amount,D/C
        2026-03-02,5.00,P
        2026-03-03,7.00,N
    """),
    "a balance that moves against signed amounts": ("sign", "reversed", "-5 7 -3", """
        Date,Amount,Balance
        2026-03-02,5.00,95.00
        2026-03-03,-7.00,102.00
        2026-03-04,3.00,99.00
    """),
    "thousands or three decimals": ("decimal", ",", "1.250 20", """
        Date;Amount
        2026-03-02;1,250
        2026-03-03;20
    """),
    "a sign written as a number": ("sign", "Sign=-1", "5 -6", """
        Date,Amount,Sign
        2026-03-02,5.00,1
        2026-03-03,6.00,-1
    """),
    "a sign written as yes or no": ("sign", "is_debit=true", "-5.5 6.5", """
        [{"date": "2026-03-02", "amount": 5.5, "is_debit": true},
         {"date": "2026-03-03", "amount": 6.5, "is_debit": false}]
    """),
    "directions in unknown words": ("sign", "Suund=Välja", "-40 210 -10.5", """
        Kuupäev;Summa;Suund
        13.03.2026;40,00;Välja
        14.03.2026;210,00;Sisse
        15.03.2026;10,50;Välja
    """),
    "directions in codes, with no header": ("sign", "B=T", "30 -5 -2", """
        2026-03-13,J,30.00
        2026-03-14,T,5.00
        2026-03-15,T,2.00
    """),
    "posting keys": ("sign", "Posting Key=50", "10 -3", """
        Date,Posting Key,Amount
        2026-03-13,40,10.00
        2026-03-14,50,3.00
    """),
    "three kinds, of which two are money out": ("sign", "Typ=Nákup,Poplatek", "9 -3 -1", """
        Datum;Typ;Částka
        13.03.2026;Vklad;9,00
        14.03.2026;Nákup;3,00
        15.03.2026;Poplatek;1,00
    """),
    "a cheque beside a deposit": ("sign", "Type=Cheque", "5 -2 -1", """
        Date,Type,Amount
        2026-03-13,Deposit,5.00
        2026-03-14,Cheque,2.00
        2026-03-15,Cheque,1.00
    """),
    "a first row with no reference": ("leave_out", "first", "-1 -2 -4 -8", """
        Date,Ref,Details,Amount
        2026-03-01,,Algseis,900.00
        2026-03-13,81,Pood,-1.00
        2026-03-14,85,Kohv,-2.00
        2026-03-15,88,Pood,-4.00
        2026-03-16,89,Buss,-8.00
    """),
    "a book, by its chart of accounts": ("amount", "Debit - Credit", "12 -4", """
        Date,Account,Debit,Credit
        2026-03-02,1010 Checking,12.00,
        2026-03-05,1010 Checking,,4.00
    """),
    "two categories": ("sign", "Category=Meno", "5 -2 -1", """
        Date,Category,Amount
        2026-03-13,Tulo,5.00
        2026-03-14,Meno,2.00
        2026-03-15,Meno,1.00
    """),
    "a credit note": ("sign", "Document=Credit Note", "100 -50", """
        Date,Document,Amount
        2026-03-13,Invoice,100.00
        2026-03-14,Credit Note,50.00
    """),
    "narrations that begin with their direction": ("sign", "Narration=Withdrawal ATM", "5 -1", """
        Date,Narration,Amount
        2026-03-13,Deposit branch,5.00
        2026-03-14,Withdrawal ATM,1.00
    """),
    "debit and credit beside card schemes": ("sign", "as-written", "10 20", """
        Date,Brand,Type,Amount
        2026-03-13,Visa,Debit,10.00
        2026-03-14,Mastercard,Credit,20.00
    """),
    "a card whose purchases are positive": ("sign", "reversed", "-400 800 -4.5", """
        Date,Description,Card Member,Amount
        2026-03-13,AIRLINE,A,400.00
        2026-03-14,ONLINE PAYMENT - THANK YOU,A,-800.00
        2026-03-15,CAFE,A,4.50
    """),
    "a last row that is the sum of the others": ("leave_out", "both", "-600 550.1 -25.5", """
        Päivä;Selite;Summa
        01.03.2026;Edelliseltä kaudelta;1200,00
        13.03.2026;Vuokra;-600,00
        14.03.2026;Myynti;550,10
        20.03.2026;Puhelin;-25,50
        31.03.2026;Seuraavalle kaudelle;1124,60
    """),
    "a trailer record": ("leave_out", "last", "10.1 20.2 30.3", """
        D,2026-03-13,10.10
        D,2026-03-13,20.20
        D,2026-03-13,30.30
        T,2026-03-13,60.60
    """),
    "a first row whose amount is the balance": ("leave_out", "first", "-40 250", """
        Date,Details,Amount,Balance
        2026-03-01,Algseis,100.00,100.00
        2026-03-13,Pood,-40.00,60.00
        2026-03-14,Palk,250.00,310.00
    """),
    "a first row that speaks of a balance": ("leave_out", "none", "250 -40", """
        Date,Details,Amount
        2026-03-01,Balance for the kitchen,250.00
        2026-03-14,Grocer,-40.00
    """),
    "a closing balance with no opening one": ("leave_out", "first", "-40", """
        Date,Details,Amount
        2026-03-01,Algseis,100.00
        2026-03-13,Pood,-40.00
        2026-03-31,Closing balance,60.00
    """),
    "a book, by its title": ("amount", "Debit - Credit", "12 -4", """
        Bank Book
        Date,Particulars,Debit,Credit
        2026-03-02,a,12.00,
        2026-03-05,b,,4.00
    """),
    "a book, by its narrations": ("amount", "Debit - Credit", "12 -4", """
        Date,Details,Debit,Credit
        2026-03-02,Cash sales,12.00,
        2026-03-05,Rent,,4.00
    """),
    "a book whose running balance is a debit": ("amount", "Debit - Credit", "5 -2 3", """
        Date,Vch No,Debit,Credit,Balance
        2026-03-13,1,5.00,,15.00 Dr
        2026-03-14,2,,2.00,13.00 Dr
        2026-03-15,3,3.00,,16.00 Dr
    """),
    "a book with flags": ("sign", "S/H=H", "500 -238", """
        Umsatz;S/H;Gegenkonto;Belegdatum
        500,00;S;8400;13.03.2026
        238,00;H;4210;14.03.2026
    """),
    "amounts padded with zeros": ("minor_units", "2", "10.50", "Date,Amount\n2026-03-13,000000001050\n"),
    "day or month": ("order", "month-first", "1", "Date,Amount\n03/04/2026,1\n"),
    "three days or three years": ("order", "year-first", "1 2", "Date,Amount\n26-03-14,1\n26-03-15,2\n"),
    "a gateway's whole numbers": ("minor_units", "2", "10.50", """
        [{"id": "c", "created": 1772445600, "amount": 1050}]
    """),
}  # fmt: skip


def assert_amounts(reading, amounts):
    assert reading.rows["amount"].to_list() == [Decimal(amount) for amount in amounts.split()]
    assert reading.proofs[0].invalid_rows == 0
    assert not any(gaps(reading))


@pytest.mark.parametrize("layout", READ)
def test_a_layout_is_read_and_its_template_reads_it_again(layout):
    amounts, text = READ[layout]
    found = inspect_file(file_of(text.rstrip(" ")), None, {})
    assert_amounts(found.reading, amounts)
    assert_amounts(read_source(checked_template(found.template.document), [file_of(text)]), amounts)


@pytest.mark.parametrize("layout", ASKED)
def test_a_doubt_is_asked_and_the_answer_is_pinned(layout):
    option, answer, amounts, text = ASKED[layout]
    with pytest.raises(OpenQuestionError) as asked:
        inspected(text)
    assert asked.value.option == option
    assert answer in asked.value.answers
    assert_amounts(
        read(text, **as_arguments(suggest_template(file_of(text), answers={option: answer}))), amounts
    )


def test_a_balance_line_stays_out_next_month():
    template = suggest_template(file_of(READ["end lines that speak of a balance, and add up"][1]))
    april = "Data,Histórico,Valor\n01/04/2026,Saldo em conta 01/04,9.00\n13/04/2026,Pix,5.00\n"
    assert_amounts(read(april, **as_arguments(template)), "5")


def test_a_flag_that_the_column_lacks_is_refused():
    with pytest.raises(UsageError, match="has no 'Valla'"):
        inspected(ASKED["directions in unknown words"][3], sign="Suund=Valla")


def as_arguments(document):
    return {"fields": document["fields"], **document.get("file", {})}


def test_fields_are_named_and_other_columns_are_offered():
    file = file_of("""
        Txn Id,Value Date,Posting Date,Narration,UTR No,Outlet,Amount,Ccy,Card No
        T1,2026-03-04,2026-03-02,Card sales,U1,S01,5.00,inr,4417
        T2,2026-03-05,2026-03-03,Card sales,U2,S02,6.00,inr,4417
    """)
    fields = suggest_template(file, others=True)["fields"]
    assert {name: field["columns"][0] for name, field in fields.items()} == {
        "id": "Txn Id",
        "txn_date": "Posting Date",
        "amount": "Amount",
        "currency": "Ccy",
        "reference": "UTR No",
        "description": "Narration",
        "location": "Outlet",
        "value_date": "Value Date",
        "card_no": "Card No",
    }


def test_currencies_written_in_the_cells_are_not_added_together():
    reading = inspected("Date,Amount\n2026-03-02,USD 5.00\n2026-03-03,€7.00\n")
    assert reading.proofs[0].totals == {"EUR": 7, "USD": 5}


def test_numbered_records_are_not_rand():
    assert "amount" not in inspected("Record,Class\nR1,RN\nR7,EN\nR3,RN\n").rows.columns


def test_a_register_has_no_amount():
    reading = inspected("Licence No,Name,Expiry\n00123,Ann,2027-03-02\n00456,Bob,2027-04-02\n")
    assert "amount" not in reading.rows.columns
    assert column(reading, "id") == ["00123", "00456"]

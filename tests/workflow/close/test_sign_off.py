"""What stands between a period and its sign-off, and what the reviewer and the auditor are shown."""

import io
import json
import zipfile
import zlib
from email.message import EmailMessage

import openpyxl
import pytest

from engine.audit import attachments, verify
from engine.audit.pack import Pack
from engine.audit.verify import verify_records, verify_replay
from engine.cli.app import invoke
from engine.model.input_file import InputFile
from engine.render.text.sign_offs import sign_offs
from engine.workflow.close.evidence import gather
from engine.workflow.close.integrity import audit_log
from engine.workflow.close.periods import SignOffError, approve, period_of, prepare, reopen
from engine.workflow.history.runs import find_run, load_manifest, load_result
from engine.workflow.history.series import LockedError
from tests.stores import APRIL, BANK, MARCH, decided, stored

CARD, SPACED = "4111111111111111", "5555 5555 5555 4444"
GATE = {"metric": "exception_rate_pct", "max": 0}
PICTURE = InputFile("slip.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)))


def gathered(caller, run, folder):
    folder.mkdir()
    gather(caller, run.id, folder)
    assert verify_records(Pack(folder)).problems == []
    return Pack(folder)


def test_a_failed_gate_on_any_day_of_the_period_needs_a_waiver(ann, bob, url, tmp_path, capsys):
    stored(ann, day=MARCH.replace(day=15), gates=[GATE])
    run = stored(ann)
    with pytest.raises(SignOffError, match="gate exception_rate_pct fails in the run of 2026-03-15"):
        prepare(ann, run.id, note="A note is no waiver", waiver=" ")
    prepare(ann, run.id, waiver=f"Known refund to {CARD}")
    assert invoke(["period", "approve", run.id, "--db", url, "--actor", "bob", "--accept-waiver"]) == 0
    assert "ann waived the failed gates: Known refund" in capsys.readouterr().out
    head = audit_log(ann)[-1].hash
    pack = gathered(ann, run, tmp_path / "pack")
    said = " ".join(sign_offs(pack.period))
    assert "Known refund to 411111******1111" in said and "exception_rate_pct" in said
    assert pack.record["log"]["head"] == head and audit_log(ann)[-1].previous in said
    record = pack.folder / "run.json"
    record.write_text(record.read_text().replace("Known refund", "Nothing"))
    assert "sign-off by ann" in verify_records(Pack(pack.folder)).problems[0]


def test_a_gate_that_only_warns_or_is_in_another_period_needs_none(ann):
    stored(ann, gates=[GATE])
    run = stored(ann, day=APRIL, gates=[GATE | {"severity": "warn"}])
    assert prepare(ann, run.id).steps[0].waiver is None


def test_a_period_that_a_later_lock_rests_on_is_locked_too(ann, bob, tmp_path):
    march = stored(ann, carry_forward=True)
    later = "id,reference,amount,txn_date\nx1,R9,1.00,2026-04-09"
    april = stored(ann, later, later, APRIL, carry_forward=True)
    prepare(ann, april.id), approve(bob, april.id)
    period = period_of(ann, march.id)
    assert (find_run(ann, march.id).locked, period.state, period.held_by.run) == (True, "locked", april.id)
    assert "not been approved itself" in " ".join(sign_offs(gathered(ann, march, tmp_path / "p").period))
    with pytest.raises(LockedError, match=april.id):
        reopen(bob, march.id, "late file")
    prepare(ann, march.id)
    assert approve(bob, march.id).own_state == "locked"


def test_a_replay_must_reach_the_stored_digest(ann, monkeypatch):
    run = stored(ann)
    outcomes, sha256 = load_result(ann, run.id).outcome_blocks, load_manifest(ann, run.id).sha256
    other = load_result(ann, stored(ann, b=BANK.replace("248", "250"), day=APRIL).id)
    for explanation in ("_differences", "_other_readings", "_other_statements"):
        monkeypatch.setattr(verify, explanation, lambda *_: ())
    verdict = verify_replay(run.summary, sha256, outcomes, lambda: other)
    assert (verdict.status, "The replay's digest is" in verdict.problems[-1]) == ("changed", True)


def pdf(text):
    stream = zlib.compress(f"BT [({text[:5]})-12({text[5:]})] TJ ET".encode())
    return InputFile(
        "advice.pdf", b"%PDF-1.4\n1 0 obj <</Filter /FlateDecode>> stream\n" + stream + b"\nendstream"
    )


def zipped(name, files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for each in files.items():
            archive.writestr(*each)
    return InputFile(name, content.getvalue())


def docx(text):
    body = f"<w:p><w:r><w:t>{text[:5]}</w:t></w:r><w:r><w:t>{text[5:]}</w:t></w:r></w:p>"
    return zipped("letter.docx", {"[Content_Types].xml": "<Types/>", "word/document.xml": body})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "letter",
    [
        'Dear Zoë,\n\nWe refunded {}, and "more" to\n{}.\n',
        '"An open quote\n{}\n{}',
        "<p>{}</p><p>{}</p>",
        '{{"{}", {}',
    ],
)
def test_a_letter_goes_in_with_its_cards_masked(letter, encoding):
    file = InputFile("letter.txt", letter.format(CARD, SPACED).encode(encoding))
    (copy,) = attachments.shown(file, False).files
    assert copy.content.decode(encoding) == letter.format("411111******1111", "5555 55** **** 4444")


def test_a_workbook_and_a_zip_go_in_masked():
    book = openpyxl.Workbook()
    book.active.append(["Refund", CARD])
    book.save(content := io.BytesIO())
    files = attachments.shown(zipped("all.zip", {"a.xlsx": content.getvalue(), "b.txt": SPACED}), False).files
    assert openpyxl.load_workbook(io.BytesIO(files[0].content)).active["B1"].value == "411111******1111"
    assert files[1].content == b"5555 55** **** 4444"


def mailed(text):
    (message := EmailMessage()).set_content(text, cte="base64")
    return InputFile("reply.eml", message.as_bytes())


@pytest.mark.parametrize(
    "form", [pdf, docx, mailed, lambda text: zipped("all.zip", {"a.pdf": pdf(text).content})]
)
def test_a_document_goes_in_whole_or_with_a_card_not_at_all(form):
    assert attachments.shown(clean := form("Invoice 1043"), False).files == [clean]
    assert attachments.shown(form(CARD), False) == attachments.PackedAttachment([], attachments.HAS_A_CARD)


@pytest.mark.parametrize(("bank", "included"), [(BANK, True), (BANK.replace("X3", CARD), False)])
def test_a_scan_is_in_the_pack_unless_the_runs_files_have_cards(ann, tmp_path, bank, included):
    decided(ann, run := stored(ann, b=bank), "attach", "a3", attachment=PICTURE)
    pack = gathered(ann, run, tmp_path / "pack")
    (listed,) = pack.record["attachments"]
    assert listed["sha256"] == PICTURE.sha256
    assert [(pack.folder / path).read_bytes() for path in listed["paths"]] == [PICTURE.content] * included
    assert ("left out" in pack.attachment_notes[0]) != included
    assert CARD not in json.dumps(pack.record)

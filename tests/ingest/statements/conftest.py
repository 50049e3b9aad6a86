import pytest

from engine.ingest.input_file import InputFile
from engine.ingest.statements.read import read_statement


@pytest.fixture
def read():
    return lambda text, encoding="utf-8": read_statement(InputFile("march.txt", text.encode(encoding)))

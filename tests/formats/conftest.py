import io
from pathlib import Path

import pytest
import xlsxwriter

from clustergauge.errors import Notes
from clustergauge.formats.readers import read_table


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "cases"


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Writes a file in the current folder, so that messages have its short name."""
    monkeypatch.chdir(tmp_path)

    def save(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


@pytest.fixture
def read(saved, notes):
    return lambda content, **options: read_table(saved(content), notes=notes, **options)


@pytest.fixture
def table(read):
    return lambda content, **options: read(content, **options).frame


@pytest.fixture
def workbook():
    def build(**sheets):
        output = io.BytesIO()
        with xlsxwriter.Workbook(output, {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return output.getvalue()

    return build

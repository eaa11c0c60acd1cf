"""Excel workbooks."""

import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from keras_transformer.errors import InputError
from keras_transformer.formats.files import File
from keras_transformer.formats.pairs import Corpus
from keras_transformer.formats.tables.columns import Row
from keras_transformer.formats.tables.rows import read_table
from keras_transformer.languages import Languages

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAX_CELLS = 12_000_000  # Of the rectangle in use, all of which calamine keeps in memory.

# A cell's address, unless the cell is only formatting: <c r="B7" s="1"/>.
_CELL_ADDRESS = re.compile(rb""" r=["']([A-Z]{1,3})(\d{1,9})["'][^<>/]*>""")


def read_xlsx(file: File, asked: Languages) -> Corpus:
    return read_table(*sheet_rows(file), asked)


def sheet_rows(file: File) -> tuple[Corpus, Iterator[Row]]:
    """An empty corpus, and the rows of the longest visible sheet: not a cover, nor notes."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    _check_limits(file)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheet = max(map(book.get_sheet_by_name, names), key=lambda s: (s.width > 1, s.height))
    except (CalamineError, ValueError) as error:
        raise InputError(
            f"{file} cannot be read as a workbook ({error}). Save it again as .xlsx."
        ) from None
    others = ", ".join(repr(name) for name in names if name != sheet.name)
    described = f"xlsx, sheet {sheet.name!r}" + (f" (not read: {others})" if others else "")
    return Corpus(str(file), described, place_name="row"), _rows(sheet)


def _check_limits(file: File) -> None:
    """A workbook is a zip of XML files, and a small one can stand for an enormous sheet."""
    extents: dict[str, tuple[int, int]] = {}
    for part, chunk in file.inner_chunks():
        height, width = extents.get(part, (0, 0))
        if addresses := _CELL_ADDRESS.findall(chunk):
            columns, rows = map(set, zip(*addresses, strict=True))
            height = max(height, *map(int, rows))
            width = max(width, *map(_column_number, columns))
            extents[part] = height, width
        if height * width > MAX_CELLS:
            raise InputError(
                f"{file} has a sheet of {height:,} rows by {width:,} columns, over the limit of "
                f"{MAX_CELLS:,} cells. Delete stray cells, or save the sheet as CSV."
            )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters)))


def _rows(sheet: "CalamineSheet") -> Iterator[Row]:
    for number, row in enumerate(sheet.to_python(skip_empty_area=False), start=1):
        yield number, [_as_shown(value) for value in row]


def _as_shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else str(value)  # 7, not 7.0.

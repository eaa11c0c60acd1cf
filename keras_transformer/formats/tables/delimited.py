"""Tables as text: TSV, and CSV with any usual separator."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from statistics import mode

from keras_transformer.errors import InputError
from keras_transformer.formats.encodings import Lines
from keras_transformer.formats.files import File
from keras_transformer.formats.pairs import Corpus
from keras_transformer.formats.tables.columns import HEADER_SEARCH_ROWS, Row, find_header
from keras_transformer.formats.tables.rows import SAMPLE_ROWS, read_table
from keras_transformer.languages import Languages

SAMPLE_CHARACTERS = 50_000
MAX_CELL_LINES = 50  # Of one quoted cell in a TSV.

_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_UNCLOSED = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+\Z')
_EXCEL_SEPARATOR = re.compile(r"sep=(.)\s*")  # A first line that tells Excel the separator.


def read_delimited(file: File, asked: Languages) -> Corpus:
    lines = Lines(file)
    sample = list(islice(filter(str.strip, lines), SAMPLE_ROWS))
    separator = _separator(file, sample, asked)
    if separator == "\t" and file.suffix != ".csv":
        empty = Corpus(str(file), "TSV", lines.encoding)
        return read_table(empty, _tsv_rows(lines, sample), asked, "Take the tab out of the text")
    empty = Corpus(str(file), f"CSV, separated by {separator!r}", lines.encoding)
    hint = f"Put double quotes around text that holds {separator!r}"
    return read_table(empty, _csv_rows(lines, separator), asked, hint)


def headed_rows(file: File, is_header: Callable[[list[str]], bool]) -> tuple[Corpus, Iterator[Row]]:
    """An empty corpus, and the rows of a table that has a header and cells of any length.

    A sample of long texts says little about the separator, so the header decides.
    """
    lines = Lines(file)
    sample = list(islice(filter(str.strip, lines), SAMPLE_ROWS))
    starts = [line[:SAMPLE_CHARACTERS] for line in sample[:HEADER_SEARCH_ROWS]] or [""]
    fitting = (each for line in starts for each in SEPARATORS if is_header(line.split(each)))
    separator = next(fitting, max(SEPARATORS, key=starts[0].count))
    if separator != "\t":
        empty = Corpus(str(file), f"CSV, separated by {separator!r}", lines.encoding)
        return empty, _csv_rows(lines, separator)
    empty = Corpus(str(file), "TSV", lines.encoding)
    try:  # pandas and spreadsheets quote by CSV's rules, and a file with bare quotes breaks those.
        return empty, iter(list(_csv_rows(lines, separator)))
    except InputError:
        return empty, _tsv_rows(lines, sample)


def _separator(file: File, sample: list[str], asked: Languages) -> str:
    if sample and (declared := _EXCEL_SEPARATOR.fullmatch(sample[0])):
        return declared[1]
    # Prose is full of commas, so one side of a corpus would pass for CSV. Only the name can tell.
    if file.suffix != ".csv" or 2 * sum("\t" in line for line in sample) > len(sample):
        return "\t"
    return find_separator(str(file), sample, asked)


def _tsv_rows(lines: Lines, sample: list[str]) -> Iterator[Row]:
    """Split on tabs alone: with CSV's rules, one bare quote would swallow the lines after it."""
    first_cells = [cell for line in sample for cell in map(str.strip, line.split("\t")) if cell]
    all_quoted = all(map(_QUOTED.fullmatch, first_cells))

    def unquoted(cell: str) -> str:
        """Undo a spreadsheet's quoting, but keep the marks around a quotation."""
        match = _QUOTED.fullmatch(cell.strip())
        if match and (all_quoted or '""' in match[1] or "\n" in match[1]):
            return match[1].replace('""', '"')
        return cell

    tabs = mode([line.count("\t") for line in sample if "\t" in line] or [1])
    for number, line in _rejoined(lines, tabs):
        cells = line.rstrip("\r\n").split("\t")
        yield number, [unquoted(cell) for cell in cells] if '"' in line else cells


def _rejoined(lines: Lines, tabs: int) -> Iterator[tuple[int, str]]:
    """Numbered lines, with those of a spreadsheet's multi-line cell joined up again.

    Lines are joined only if together they have the tabs of one row, so no pair is swallowed.
    """
    held: list[tuple[int, str]] = []
    for number, line in enumerate(lines, start=1):
        if held:
            row = "".join(text for _, text in held) + line
            fits = row.count("\t") <= tabs and len(held) < MAX_CELL_LINES
            if fits and _UNCLOSED.search(row):
                held.append((number, line))
                continue
            broken = [cell for cell in row.rstrip("\r\n").split("\t") if "\n" in cell]
            if fits and all(map(_QUOTED.fullmatch, broken)):
                yield held[0][0], row
                held = []
                continue
            yield from held  # It was a bare quote after all.
            held = []
        if '"' in line and _UNCLOSED.search(line):
            held = [(number, line)]
        else:
            yield number, line
    yield from held


def _csv_rows(lines: Lines, separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1  # Where the next row starts. A quoted cell may span lines.
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{lines.file}, line {number}: not valid CSV ({error}). Close each quoted cell and "
            'double the quotes inside it (""), or save the table as .xlsx or .tsv.'
        ) from None


SEPARATORS = [",", ";", "\t", "|"]

# As punctuation, a comma or a semicolon has a space after it, or a digit on both sides.
_NOT_PUNCTUATION = {
    ",": re.compile(r"(?<!\d),(?! )|,(?![ \d])"),
    ";": re.compile(r";(?! )"),
    "\t": re.compile(r"\t"),
    "|": re.compile(r"\|"),
}


def find_separator(name: str, sample: Sequence[str], asked: Languages) -> str:
    tables = {separator: _rows(sample, separator) for separator in SEPARATORS}

    def share(separator: str, test: Callable[[list[str]], bool]) -> float:
        return sum(test(cells) for _, cells in tables[separator]) / max(len(tables[separator]), 1)

    def has_header(separator: str) -> float:
        return find_header(tables[separator], asked) is not None

    def splits(separator: str) -> float:
        return share(separator, lambda cells: len(cells) > 1)

    def explains_quotes(separator: str) -> float:
        return share(separator, lambda cells: not any('"' in cell for cell in cells))

    def is_no_punctuation(separator: str) -> float:
        return sum(bool(_NOT_PUNCTUATION[separator].search(line)) for line in sample) / len(sample)

    def is_even(separator: str) -> float:
        widths = Counter(len(cells) for _, cells in tables[separator] if len(cells) > 1)
        return max(widths.values()) / len(tables[separator])

    rivals = [each for each in SEPARATORS if has_header(each)]
    # Titles and untranslated lines have one cell. If nearly all do, the file is a list.
    rivals = rivals or [each for each in SEPARATORS if splits(each) >= 0.25] or [","]
    for score, margin in ((explains_quotes, 0.2), (is_no_punctuation, 0.2), (is_even, 0)):
        if len(rivals) > 1:
            best = max(map(score, rivals))
            rivals = [each for each in rivals if score(each) >= best - margin]
    if len(rivals) > 1:
        raise InputError(
            f"{name}: both {rivals[0]!r} and {rivals[1]!r} could separate its columns. "
            f"Add a header, or a first line that says which, like sep={rivals[1]}"
        )
    return rivals[0]


def _rows(sample: Sequence[str], separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(csv.Error):  # Reading the whole file will say where.
        rows.extend(enumerate(csv.reader(sample, delimiter=separator, skipinitialspace=True)))
    return rows

"""Which reader a file of pairs needs."""

import re
from collections.abc import Callable

from keras_transformer.errors import InputError
from keras_transformer.formats.files import File
from keras_transformer.formats.json.records import read_jsonl
from keras_transformer.formats.pairs import Corpus
from keras_transformer.formats.po.pairs import read_po
from keras_transformer.formats.tables.delimited import read_delimited
from keras_transformer.formats.tables.xlsx import read_xlsx
from keras_transformer.formats.tmx import read_tmx
from keras_transformer.formats.xliff.pairs import read_xliff
from keras_transformer.languages import Languages

Reader = Callable[[File, Languages], Corpus]

READERS: dict[str, Reader] = {
    **dict.fromkeys([".tsv", ".tab", ".csv"], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm"], read_xlsx),
    **dict.fromkeys([".jsonl", ".ndjson", ".json", ".arb"], read_jsonl),
    **dict.fromkeys([".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff"], read_xliff),
    **dict.fromkeys([".po", ".pot"], read_po),
    ".tmx": read_tmx,
}
# For any other extension, what the start of the file gives away. The rest is taken for TSV.
_SIGNS: dict[bytes, Reader] = {
    rb"<tmx\b": read_tmx,
    rb"<xliff\b": read_xliff,
    rb'(?m)^msgid "': read_po,
    rb'\A[^\w{]*\{\s*"': read_jsonl,
}
_ARRAY = re.compile(rb"[^\w{]*\[")
_WORDS = re.compile(rb"\A(?![!-~]*[\d_][!-~]*\Z).*[A-Za-z\x80-\xff]")  # Not a key, like "s12".
_UNSUPPORTED = {".xls", ".ods", ".numbers", ".doc", ".docx", ".pdf", ".parquet", ".mo", ".xml"}
_ARCHIVES = {".tar", ".tgz", ".7z", ".rar", ".zip"}


def read_file(file: File, asked: Languages) -> Corpus:
    """Read one file that holds both sides."""
    reader = choose_reader(file)
    is_array = reader is read_jsonl and _ARRAY.match(_start(file))  # It may be on one line.
    file.check_limits(reader not in (read_xlsx, read_tmx, read_xliff), long_lines=bool(is_array))
    return reader(file, asked)


def choose_reader(file: File) -> Reader:
    return READERS.get(file.suffix) or _reader_by_content(file)


def _reader_by_content(file: File) -> Reader:
    if file.suffix in _ARCHIVES:
        raise InputError(f"{file} is an archive that cannot be read as it is. Unpack it first.")
    if reader := _reader_by_sign(file):
        return reader
    if file.suffix in _UNSUPPORTED:
        raise InputError(
            f"{file} is in a format that cannot be read. Save it as TSV, CSV, xlsx, JSON Lines, "
            "TMX, XLIFF or PO."
        )
    return read_delimited


def shows_both_sides(file: File) -> bool:
    """Whether a file whose name tells nothing starts like a corpus, and not like a side of one."""
    if _reader_by_sign(file):
        return True
    lines = [line for line in _start(file).splitlines() if line.strip()]
    whole = lines[:-1] or lines
    pairs = sum(sum(map(bool, map(_WORDS.search, line.split(b"\t")))) > 1 for line in whole)
    return 2 * pairs > len(whole)


def is_table(file: File) -> bool:
    return choose_reader(file) in (read_delimited, read_xlsx)


def is_exchange_format(file: File) -> bool:
    """Whether an .xml file is TMX or XLIFF."""
    return _reader_by_sign(file) in (read_tmx, read_xliff)


def _reader_by_sign(file: File) -> Reader | None:
    start = _start(file)
    return next((reader for sign, reader in _SIGNS.items() if re.search(sign, start)), None)


def _start(file: File) -> bytes:
    return file.read(4096).replace(b"\0", b"")  # Without its zeros, UTF-16 shows its ASCII.

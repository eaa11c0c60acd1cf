"""Which reader a file needs."""

import re
from collections.abc import Callable

from keras_transformer.corpus.files import File
from keras_transformer.corpus.formats.delimited import read_delimited
from keras_transformer.corpus.formats.jsonl import read_jsonl
from keras_transformer.corpus.formats.po import read_po
from keras_transformer.corpus.formats.tmx import read_tmx
from keras_transformer.corpus.formats.xliff import read_xliff
from keras_transformer.corpus.formats.xlsx import read_xlsx
from keras_transformer.corpus.languages import Languages
from keras_transformer.corpus.pairs import Corpus
from keras_transformer.errors import InputError

Reader = Callable[[File, Languages], Corpus]

READERS: dict[str, Reader] = {
    **dict.fromkeys([".tsv", ".tab", ".csv"], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm"], read_xlsx),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], read_jsonl),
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
_UNSUPPORTED = {".xls", ".ods", ".numbers", ".doc", ".docx", ".pdf", ".parquet", ".mo", ".xml"}
_ARCHIVES = {".tar", ".tgz", ".7z", ".rar", ".zip"}


def read_file(file: File, asked: Languages) -> Corpus:
    """Read one file that holds both sides."""
    reader = choose_reader(file)
    file.check_limits(line_based=reader not in (read_xlsx, read_tmx, read_xliff))
    return reader(file, asked)


def choose_reader(file: File) -> Reader:
    return READERS.get(file.suffix) or _reader_by_content(file)


def _reader_by_content(file: File) -> Reader:
    if file.suffix in _ARCHIVES:
        raise InputError(f"{file} is an archive that cannot be read as it is. Unpack it first.")
    start = file.read(4096).replace(b"\0", b"")  # Without its zeros, UTF-16 shows its ASCII.
    for sign, reader in _SIGNS.items():
        if re.search(sign, start):
            return reader
    if file.suffix in _UNSUPPORTED:
        raise InputError(
            f"{file} is in a format that cannot be read. Save it as TSV, CSV, xlsx, JSON Lines, "
            "TMX, XLIFF or PO."
        )
    return read_delimited

"""From rows of cells to pairs: the part that TSV, CSV and spreadsheets share."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from keras_transformer.errors import InputError, NotACorpus
from keras_transformer.formats.pairs import Corpus, Pair
from keras_transformer.formats.states import is_unfinished, names_state
from keras_transformer.formats.tables.columns import (
    Row,
    Sides,
    choose_columns,
    count_filled,
    find_header,
)
from keras_transformer.languages import Languages

SAMPLE_ROWS = 200  # The header and the columns are judged from this many.


class OneColumn(NotACorpus):
    """No corpus, though a glossary may be such a list."""

    def __init__(self, message: str, rows: Iterable[Row] = ()) -> None:
        super().__init__(message)
        self.rows = rows


def read_table(empty: Corpus, rows: Iterable[Row], asked: Languages, hint: str = "") -> Corpus:
    """Fill `empty` from the rows. A format whose cells can split by accident gives a `hint`."""
    rows = (row for row in rows if any(map(str.strip, row[1])))
    first = list(islice(rows, SAMPLE_ROWS))
    if not first:
        return empty
    header: list[str] = []
    if (index := find_header(first, asked)) is not None:
        header, first = first[index][1], first[index + 1 :]
    # A lone cell is a title, a footer or an untranslated line, and says nothing about columns.
    sample = [cells for _, cells in first if count_filled(cells) > 1]
    try:
        sides = choose_columns(empty.name, header, sample, asked)
    except InputError as error:
        if sample or count_filled(header) > 1:
            raise
        raise OneColumn(str(error), chain(first, rows)) from None
    source, target = sides.source.index, sides.target.index
    width = max(source + 1, target + 1, _usual_width(header, sample))
    states = [i for i, name in enumerate(header) if names_state(name) and i not in (source, target)]

    def entries() -> Iterator[tuple[int, str, str]]:
        for number, cells in chain(first, rows):
            if len(cells) < width:
                cells = cells + [""] * (width - len(cells))
            elif hint and len(cells) > width and count_filled(cells[width:]):
                # A separator inside a sentence would pair its two halves with each other.
                raise InputError(
                    f"{empty.name}, {empty.place_name} {number}: {len(cells)} cells where "
                    f"{width} were expected. {hint}, or name every column in a header."
                )
            if cells == header:  # Tables pasted together repeat it.
                continue
            if states and any(is_unfinished(cells[index], header[index]) for index in states):
                yield number, "", ""  # With one side, a glossary would keep the term untranslated.
            else:
                yield number, cells[source], cells[target]

    source_lang, target_lang = sides.languages
    described = replace(empty, source_lang=source_lang, target_lang=target_lang, layout=str(sides))
    corpus = replace(described, names_language=sides.names_language).filled(entries())
    headed = sides.are_headed(asked) or not is_other_data(sides, sample, corpus.pairs)
    return replace(corpus, headed=headed)


def _usual_width(header: Sequence[str], sample: Sequence[Sequence[str]]) -> int:
    widths = Counter(map(len, sample))
    return len(header) or max(sorted(widths), key=widths.__getitem__)


# One list for each language, since a glossary may well begin with "address" and "Adresse".
_FIELDS = (
    "name firstname lastname fullname surname username email emailaddress address street city "
    "country postcode zip phone telephone mobile company department team role position title "
    "jobtitle employee customer manager office location salary price product productname item "
    "description category type label",
    "name vorname nachname email adresse anschrift straße ort stadt land telefon firma abteilung "
    "preis produkt beschreibung kategorie",
    "姓名 名称 邮箱 地址 城市 电话 手机 公司 部门 职位 性别 工资 价格 产品 描述 类别",
)
_EMAIL = re.compile(r"[^\s@]+@[^\s@]+")
_DIGIT = re.compile(r"\d")
_LABEL = re.compile(r"[\w &/-]{1,30}")
_SAMPLE = 200


def is_other_data(sides: Sides, rows: Sequence[Sequence[str]], pairs: Sequence[Pair]) -> bool:
    """`rows` are the table's first, and `pairs` all that it would give."""
    if not pairs:
        return False
    # From all over the table: one that is sorted has a sentence's many translations together.
    sample = pairs[:: max(1, len(pairs) // _SAMPLE)]
    one_has_digits = sum(bool(_DIGIT.search(a)) != bool(_DIGIT.search(b)) for a, b in sample)
    sources, targets = ({pair[side] for pair in sample} for side in (0, 1))
    return (
        not (sides.source.holds_words and sides.target.holds_words)
        or _are_fields(sides.source.name or pairs[0][0], sides.target.name or pairs[0][1])
        or 2 * one_has_digits > len(sample) > 1  # A translation keeps numbers. An address adds one.
        or _are_categories(*sorted((sources, targets), key=len))
        or any(map(_is_an_email_each, zip(*rows, strict=False)))
    )


def _are_fields(*cells: str) -> bool:
    words = {re.sub(r"[\s_-]", "", cell.casefold()) for cell in cells}
    return len(words) == 2 and any(words <= set(fields.split()) for fields in _FIELDS)


def _are_categories(few: set[str], many: set[str]) -> bool:
    return 4 * len(few) <= len(many) and all(map(_LABEL.fullmatch, few))


def _is_an_email_each(column: Sequence[str]) -> bool:
    """Those of translators would repeat."""
    return len({cell for cell in column if _EMAIL.fullmatch(cell.strip())}) > 0.6 * len(column) > 1

"""From rows of cells to pairs: the part that TSV, CSV and spreadsheets share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from keras_transformer.corpus.errors import NotACorpus
from keras_transformer.corpus.formats.columns import choose_columns
from keras_transformer.corpus.formats.headings import Row, count_filled, find_header
from keras_transformer.corpus.formats.other_data import is_other_data
from keras_transformer.corpus.formats.states import is_unfinished, names_state
from keras_transformer.corpus.languages import Languages
from keras_transformer.corpus.pairs import Corpus
from keras_transformer.errors import InputError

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

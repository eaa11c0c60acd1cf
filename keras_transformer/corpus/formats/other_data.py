"""Telling a list of people or products from a table of translations that has no known headings."""

import re
from collections.abc import Sequence

from keras_transformer.corpus.formats.columns import Sides
from keras_transformer.corpus.pairs import Pair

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

"""i18next has a key for each plural form: "file_one", "file_few", "file_other".

Where one is missing, it shows the fallback language. So a source is first given the target's keys,
and they are then translated, corrected and updated as any others are.
"""

import json
import re
from collections.abc import Iterator

from keras_transformer.formats.json.strings import String, read_strings
from keras_transformer.formats.plurals import CATEGORIES, categories
from keras_transformer.formats.segments import Edit, edited

_COUNT = re.compile(r"\{\{-?\s*count\b")


def with_plural_keys(text: str, name: str, lang: str | None) -> str:
    if not lang or '_other"' not in text or name.lower().endswith(".arb"):
        return text
    strings = {string.path: string for string in read_strings(text, name)}
    edits: list[Edit] = []
    for path, other in strings.items():
        if path and str(path[-1]).endswith("_other"):
            stem = str(path[-1]).removesuffix("other")
            paths = {category: (*path[:-1], stem + category) for category in CATEGORIES}
            forms = {category: strings[at] for category, at in paths.items() if at in strings}
            if len(forms) > 1 or _COUNT.search(other.text):
                edits += _completed(text, stem, forms, lang)
    return edited(text, edits)


def _completed(text: str, stem: str, forms: dict[str, String], lang: str) -> Iterator[Edit]:
    """Each new form starts as a copy of "other", and stands before it."""
    needed, other = categories(lang, stem.endswith("_ordinal_")), forms["other"]
    value, one = text[other.start : other.end], forms.get("one")
    # "One file" is no text for the Russian "one", which 21 selects as well.
    if one and needed.get("one") is False and _COUNT.search(value) and not _COUNT.search(one.text):
        yield one.start, one.end, value
    key_end = text.rindex('"', 0, other.start)
    key_start = text.rindex('"', 0, key_end)
    if not (added := [x for x in needed if x not in forms]) or text[key_start - 1] == "\\":
        return
    before = text[max(key_start - 200, 0) : key_start]
    space, colon = before[len(before.rstrip()) :], text[key_end + 1 : other.start]
    keys = (json.dumps(stem + category, ensure_ascii=False) for category in added)
    yield key_start, key_start, "".join(f"{key}{colon}{value},{space}" for key in keys)

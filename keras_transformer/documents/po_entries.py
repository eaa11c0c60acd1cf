"""Writing a PO file's entries in place.

Libraries such as polib write a whole catalogue anew, which would rewrap and reorder its comments.
"""

import re
import textwrap

from keras_transformer.corpus.formats.po_entries import LETTERS, Entry, header_line
from keras_transformer.documents.segments import Edit, edited

_ESCAPED = {ord(character): "\\" + letter for letter, character in LETTERS.items()}
_WIDTH = 77  # With its quotes, a line is as long as gettext makes it.


def marked_fuzzy(entry: Entry, newline: str) -> list[Edit]:
    if "fuzzy" in entry.flags:
        return []
    if entry.flags_comma:
        return [(entry.flags_comma, entry.flags_comma, ", fuzzy")]
    return [(entry.start or 0, entry.start or 0, "#, fuzzy" + newline)]


def with_header_values(metadata: str, values: dict[str, str]) -> str:
    for key, value in values.items():
        if found := header_line(metadata, key):
            metadata = edited(metadata, [(*found.span(), f"{key}: {value}")])
        else:
            metadata = f"{metadata.rstrip()}\n{key}: {value}\n".lstrip()
    return metadata


def spelled(keyword: str, text: str, newline: str) -> str:
    """A field as gettext lays it out: on one line if it fits, or else below an empty string."""
    lines = [
        part
        for line in re.findall(r".*\n|.+", text)
        for part in textwrap.wrap(
            line.translate(_ESCAPED),
            _WIDTH,
            drop_whitespace=False,
            break_long_words=False,
            break_on_hyphens=False,
        )
    ]
    if len(lines) != 1 or len(keyword) + len(lines[0]) >= _WIDTH:
        lines.insert(0, "")
    return f"{keyword} " + newline.join(f'"{line}"' for line in lines)

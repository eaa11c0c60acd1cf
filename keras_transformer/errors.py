"""The errors that stand for a mistake in what the user gave, and how their text is shown."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

# Control codes, line separators, marks that reorder text, and bytes of undecodable file names.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class InputError(ValueError):
    """Bad input. The message names the cause and the fix, and commands show it on its own."""


class NotACorpus(InputError):
    """The file is sound, but holds no pairs. Among many files, it is passed over."""


class OtherLanguages(InputError):
    """The file is a corpus, but not of the languages that were asked for."""


def printable(text: str) -> str:
    """The text with anything that a terminal would obey spelled out as a JSON escape."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


@contextmanager
def printable_errors() -> Iterator[None]:
    """Parsers quote the file in their messages."""
    try:
        yield
    except InputError as error:
        raise InputError(printable(str(error))) from None

"""A glossary: terms with a fixed translation, and terms that are not translated."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from keras_transformer.formats.pairs import Pair, fingerprint
from keras_transformer.translation.spans import WORD, Found, Span

# Chinese and Thai mark no words. An accent may be a character of its own.
_TOKEN = re.compile(r"(?:[^\W\u0e00-\u0eff\u2e80-\u9fff][\u0300-\u036f]*)+|\S")


class Glossary:
    """Terms match whole words, and the longest wins. One in lower case matches in any case."""

    def __init__(self, terms: Iterable[Pair] = ()) -> None:
        self._targets: dict[tuple[str, ...], str | None] = {}
        self._lengths: dict[str, set[int]] = defaultdict(set)  # By a term's first token.
        for source, target in terms:
            if tokens := tuple(map(_plain, _TOKEN.findall(source))):
                target = " ".join(target.split())
                self._targets[tokens] = target if target not in ("", source) else None
                self._lengths[tokens[0].lower()].add(len(tokens))

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(sorted((" ".join(k), v or "") for k, v in self._targets.items()))[:12]

    def find(self, text: str) -> Iterator[Found]:
        tokens = list(_TOKEN.finditer(text)) if self._targets else []
        done = 0
        for first, token in enumerate(tokens):
            lengths = self._lengths.get(_plain(token[0]).lower(), ()) if first >= done else ()
            for length in sorted(lengths, reverse=True):
                own = tokens[first : first + length]
                words = tuple(_plain(each[0]) for each in own)
                key = words if words in self._targets else tuple(map(str.lower, words))
                if key in self._targets and "\n" not in text[token.start() : own[-1].end()]:
                    target = self._targets[key]
                    if target and target.islower() and words[0][0] != key[0][0]:
                        target = target[0].upper() + target[1:]  # It opens a sentence.
                    yield token.start(), own[-1].end(), Span(WORD, (), target)
                    done = first + length
                    break


def _plain(token: str) -> str:
    return unicodedata.normalize("NFC", token).replace("’", "'")

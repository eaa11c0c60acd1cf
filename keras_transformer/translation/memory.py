"""A translation memory: texts that have been translated before."""

import hashlib
import re
import unicodedata
from collections import Counter
from functools import cached_property

from keras_transformer.formats.pairs import Corpus, fingerprint
from keras_transformer.formats.segments import Piece, Pieces, Tag, joined, tags_of
from keras_transformer.translation.patterns import with_protected
from keras_transformer.translation.spans import BREAK, items_of, spans_of, spelled


class Memory:
    """A match is exact but for spacing. Of several, the last wins."""

    def __init__(self, corpus: Corpus | None = None) -> None:
        self.corpus = Corpus("", "") if corpus is None else corpus
        self._targets: dict[str, str] = {}
        self._rivals: dict[str, str] = {}  # An earlier translation that differs from the last.
        for source, target in self.corpus:
            key, target = _key(source), target.strip()
            if target and _key(known := self._targets.get(key, target)) != _key(target):
                self._rivals[key] = known
            if target:
                self._targets[key] = target

    @cached_property
    def fingerprint(self) -> str:
        files = (hashlib.sha256(file.read()).hexdigest() for _, file in self.corpus.catalogues)
        messages = ((f"{key}:{source}", target) for key, source, target in self.corpus.messages)
        return fingerprint([*self._targets.items(), *messages, *((x, "") for x in files)])[:12]

    def doubt(self, source: Pieces) -> str | None:
        """A warning, if its translations disagree."""
        if rival := self._rivals.get(_key(spelled(source))):
            return f'The memory also translates this as "{rival[:80]}". Check which fits.'
        return None

    def find(self, source: Pieces) -> Pieces | None:
        """None too if the translation lacks a placeholder or a tag, or has pairs in a new order."""
        if not self._targets or not (target := self._targets.get(_key(spelled(source)))):
            return None
        if placeholders_in((spelled(source),)) - placeholders_in((target,)):
            return None
        if target.count("\ufffd") > spelled(source).count("\ufffd"):
            return None
        if "\n" not in spelled(source):
            target = " ".join(target.splitlines())
        pieces: list[Piece] = [target]
        tags = tags_of(source)
        for tag in sorted(tags, key=lambda each: -len(each.code)):  # %10 before %1.
            holds = (n for n, x in enumerate(pieces) if isinstance(x, str) and tag.code in x)
            if not tag.code or (place := next(holds, None)) is None:
                return None
            before, _, after = str(pieces[place]).partition(tag.code)
            pieces[place : place + 1] = [before, tag, after]
        if _placed(tags_of(pieces)) != _placed(tags):
            return None
        first, last = (piece if isinstance(piece, str) else "" for piece in (source[0], source[-1]))
        return joined(first.removesuffix(first.lstrip()), *pieces, last[len(last.rstrip()) :])


def placeholders_in(pieces: Pieces) -> Counter[str]:
    """A translator may have numbered the placeholders, to turn them round."""
    spans = spans_of(with_protected(items_of(pieces)))
    codes = (span.code for span in spans if span.mark != BREAK and span.code[:1] in "%{<$`")
    return Counter(re.sub(r"^%\d+\$", "%", code) for code in codes if len(code) > 1)


def _placed(tags: list[Tag]) -> list[Tag]:
    return [tag for tag in tags if tag.kind != "word"]


def _key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())

"""A translation memory: texts that have been translated before."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from keras_transformer.corpus import Pair
from keras_transformer.documents.editing import tags_of
from keras_transformer.documents.segments import Piece, Pieces, Tag, joined
from keras_transformer.protection.patterns import with_protected
from keras_transformer.protection.spans import BREAK, items_of, spans_of, spelled


class Memory:
    """A match is exact but for spacing. Of several, the last wins."""

    def __init__(self, pairs: Iterable[Pair] = ()) -> None:
        self._targets = {_key(source): target.strip() for source, target in pairs if target.strip()}

    def find(self, source: Pieces) -> Pieces | None:
        """None too if the translation lacks a placeholder or a tag, or has pairs in a new order."""
        if not self._targets or not (target := self._targets.get(_key(spelled(source)))):
            return None
        if _syntax((spelled(source),)) - _syntax((target,)):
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


def _syntax(pieces: Pieces) -> Counter[str]:
    """A translator may have numbered the placeholders, to turn them round."""
    spans = spans_of(with_protected(items_of(pieces)))
    codes = (span.code for span in spans if span.mark != BREAK and span.code[:1] in "%{<$`")
    return Counter(re.sub(r"^%\d+\$", "%", code) for code in codes if len(code) > 1)


def _placed(tags: list[Tag]) -> list[Tag]:
    return [tag for tag in tags if tag.kind != "word"]


def _key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())

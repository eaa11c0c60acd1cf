"""The markup inside a paragraph: few tags on the way to the model, and sound ones on the way back.

Each tag costs translation quality. So the model never sees what lies around the whole text, and
it sees markup that stands together as one tag.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, cast

from keras_transformer.formats.segments import Pieces, Tag, joined


@dataclass(frozen=True, eq=False)
class Markup(Tag):
    """A tag as a format reads it. Its payload is its parts: slices of the source, and new text."""

    # A "link" may not move into another. A "look" may give up part of a word, and what is "fixed"
    # stays in its word, as a subscript does. Other roles are the format's own.
    role: str = ""
    thread: str = ""  # Markup of one thread keeps its order, as a bookmark's start and end must.


Item = str | Markup


def merged(items: Iterable[Item]) -> list[Item]:
    """With neighbouring strings made one, and empty ones left out."""
    return cast(list[Item], list(joined(*items)))


@dataclass
class _Group:
    """A string, or items that travel as one tag."""

    kind: Any  # A tag's kind, "text" or "space".
    items: list[Item]
    opener: "_Group | None" = None  # Of a close.

    @property
    def threads(self) -> set[str]:
        return {item.thread for item in self.items if isinstance(item, Markup) and item.thread}


class Condensed:
    """A paragraph's items as `pieces` for the model, and `expand` to turn a translation back."""

    def __init__(self, items: Sequence[Item]) -> None:
        groups = _grouped(_with_whole_words(merged(items)))
        start, stop = _middle(groups)
        self._before = [item for group in groups[:start] for item in group.items]
        self._after = [item for group in groups[stop:] for item in group.items]
        self._source = items
        self.pieces: Pieces = joined(*map(_piece, groups[start:stop]))

    def expand(self, translation: Pieces) -> list[Item]:
        items = list(self._before)
        for piece in _threads_in_order(translation, self.pieces):
            items += [piece] if isinstance(piece, str) else piece.payload.items
        return merged(_links_apart([*items, *self._after], self._source))


def _with_whole_words(items: list[Item]) -> list[Item]:
    """With the markup that is inside a word moved to its ends, still in the same order."""
    result: list[Item] = []
    word: list[list[Item]] = []  # In turn, some of its letters and the markup after them.
    runs = [list(run) for _, run in groupby(items, lambda item: isinstance(item, str))]
    for i, run in enumerate(runs):
        if not isinstance(text := run[0], str):
            (word[-1] if word else result).extend(run)
            continue
        text = text.replace("\N{SOFT HYPHEN}", "")
        is_cut = i + 2 < len(runs) and _splits_word(text, runs[i + 1], str(runs[i + 2][0]))
        if word:
            word.append([letters := _leading_letters(text)])
            if not (text := text[len(letters) :]) and is_cut:
                continue
            result += _as_one_word(word)
        letters = _leading_letters(text[::-1])[::-1] if is_cut else ""
        result.append(text.removesuffix(letters))
        word = [[letters]] if is_cut else []
    return merged(_without_empty_looks(merged(result)))


def _leading_letters(text: str) -> str:
    return re.split(r"[\W\d_\u3001-\u9fff]", text, maxsplit=1)[0]


def _splits_word(before: str, between: list[Item], after: str) -> bool:
    """A capital after a small letter starts another word, which a style sheet sets apart."""
    tags = cast(list[Markup], between)
    if any(tag.kind in ("word", "break") or tag.role == "fixed" for tag in tags):
        return False
    if {("close", "link"), ("open", "link")} <= {(tag.kind, tag.role) for tag in tags}:
        return False
    left, right = _leading_letters(before[-1:]), _leading_letters(after[:1])
    if {"close", "open"} <= {tag.kind for tag in tags} and right.isupper():
        return False
    return left.isupper() if right.isupper() else right.islower() and left.lower() != left.upper()


def _as_one_word(word: list[list[Item]]) -> list[Item]:
    """It goes where the most markup was around its letters, or else where most of them were."""
    depth, ranks = 0, []
    for letters, *tags in word:
        ranks.append((depth, len(str(letters))))
        kinds = [tag.kind for tag in cast(list[Markup], tags) if tag.role != "look"]
        depth += kinds.count("open") - kinds.count("close")
    at = ranks.index(max(ranks))
    before, after = ([tag for _, *tags in side for tag in tags] for side in (word[:at], word[at:]))
    return [*before, "".join(str(part[0]) for part in word), *after]


def _without_empty_looks(items: list[Item]) -> list[Item]:
    """A pair that has neither text nor a spelling of its own would be a tag for nothing."""
    result: list[Item] = []
    for item in items:
        pair = [x.kind for x in (*result[-1:], item) if isinstance(x, Markup) and not x.payload]
        if pair == ["open", "close"]:
            result.pop()
        else:
            result.append(item)
    return result


def _piece(group: _Group) -> str | Tag:
    code = "".join(item if isinstance(item, str) else item.code for item in group.items)
    return code if group.kind in ("text", "space") else Tag(group.kind, code, group)


def _grouped(items: Sequence[Item]) -> list[_Group]:
    groups: list[_Group] = []
    opens: list[int] = []
    for item in items:
        if isinstance(item, str):
            group = _Group("space" if item.isspace() else "text", [item])
        elif item.kind == "close":
            group = _close(groups, opens.pop(), item)
        else:
            group = _Group(item.kind, [item])
        if group.kind == "open":
            opens.append(len(groups))
        if groups and (kind := _kind_together(groups[-1], group)):
            groups[-1].kind = kind
            groups[-1].items += group.items
        else:
            groups.append(group)
    return groups


def _close(groups: list[_Group], at: int, close: Markup) -> _Group:
    """The group that ends the pair at `groups[at]`. It takes in those that it makes needless."""
    opener, inside = groups[at], groups[at + 1 :]
    kinds = {group.kind for group in inside}
    if kinds <= {"point"} or ("word" in kinds and kinds <= {"word", "point", "space"}):
        del groups[at:]  # <a><img></a> has no text to translate.
        items = [item for group in (opener, *inside) for item in group.items]
        return _Group("word" if "word" in kinds else "point", [*items, close])
    if inside[-1].opener is inside[0]:  # <a><b>text</b></a> needs only one pair.
        opener.items += groups.pop(at + 1).items
        return _Group("close", [*groups.pop().items, close], opener)
    return _Group("close", [close], opener)


def _kind_together(first: _Group, second: _Group) -> str | None:
    """What two neighbours are as one tag, or None if they must stay two."""
    kinds = {first.kind, second.kind}
    if kinds <= {"word", "point"}:
        return "word" if "word" in kinds else "point"
    if kinds <= {"break", "point"}:
        return "break"
    if (first.kind, second.kind) == ("close", "point") and not second.threads:
        return "close"
    return None


def _middle(groups: Sequence[_Group]) -> tuple[int, int]:
    """Where the groups start and stop that are part of a sentence."""
    start, stop = 0, len(groups)
    while stop - start > 1:
        first, last = groups[start], groups[stop - 1]
        if _is_aside(first, groups[start + 1]):
            start += 1
        elif _is_aside(last, groups[stop - 2]):
            stop -= 1
        elif last.opener is first:
            start, stop = start + 1, stop - 1
        else:
            break
    return start, stop


def _is_aside(outer: _Group, inner: _Group) -> bool:
    alone_on_its_line = (outer.kind, inner.kind) == ("word", "break")
    return alone_on_its_line or outer.kind in ("point", "break", "space")


def _threads_in_order(translation: Pieces, source: Pieces) -> Pieces:
    """If any thread is out of order, all threaded tags fill their places in the source's order."""
    threaded = [piece for piece in source if isinstance(piece, Tag) and piece.payload.threads]
    rank: dict[str | Tag, int] = {tag: i for i, tag in enumerate(threaded)}
    latest: dict[str, int] = {}
    for tag in (piece for piece in translation if isinstance(piece, Tag) and piece in rank):
        if any(latest.get(thread, -1) > rank[tag] for thread in tag.payload.threads):
            in_order = iter(threaded)
            return tuple(next(in_order) if piece in rank else piece for piece in translation)
        latest |= dict.fromkeys(tag.payload.threads, rank[tag])
    return translation


def _links_apart(items: Sequence[Item], source: Sequence[Item]) -> Iterator[Item]:
    """No format can write a link inside another. If one has moved there, the other ends early."""
    close_of, link_around = _nesting(source)
    opens: list[Markup] = []
    for item in items:
        if isinstance(item, str):
            yield item
        elif item.kind == "close":
            if opens and close_of[opens[-1]] is item:  # Otherwise it has been written already.
                yield close_of[opens.pop()]
        else:
            while item.role == "link" and _innermost_link(opens) not in (None, link_around[item]):
                yield close_of[opens.pop()]
            opens += [item] if item.kind == "open" else []
            yield item


def _nesting(items: Sequence[Item]) -> tuple[dict[Markup, Markup], dict[Markup, Markup | None]]:
    """The close of each open, and the link, if any, that is around each link."""
    close_of, link_around = {}, {}
    opens: list[Markup] = []
    for tag in (item for item in items if isinstance(item, Markup)):
        if tag.role == "link":
            link_around[tag] = _innermost_link(opens)
        if tag.kind == "open":
            opens.append(tag)
        elif tag.kind == "close":
            close_of[opens.pop()] = tag
    return close_of, link_around


def _innermost_link(opens: Sequence[Markup]) -> Markup | None:
    return next((tag for tag in reversed(opens) if tag.role == "link"), None)

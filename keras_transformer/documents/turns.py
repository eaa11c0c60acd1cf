"""What one speaker says in one cue: its words, and the styling and labels around them."""

import html
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from keras_transformer.documents.cues import Cue
from keras_transformer.documents.editing import full_width, paired, tags_of, text_of
from keras_transformer.documents.segments import Piece, Pieces, Span, Tag, joined
from keras_transformer.documents.wrapping import on_one_line, shares, stripped, unwrapped, width

_COLUMNS = 42  # The usual limit for a line of a subtitle.

_VTT_TAG = re.compile(r"(</?[A-Za-z\d][^<>]*+>)")
_SRT_TAG = re.compile(r"(</?[A-Za-z][^<>]*+>|\{(?:\\|[A-Za-z]:)[^{}]*+\}|\\[Nnh])")
_SRT_RESERVED = re.compile(r"<(?=[/A-Za-z])|\{(?=\\|[A-Za-z]:)|\\(?=[Nnh])")
_PAIR = re.compile(r"<(/?)(b|i|u|s|c|v|lang|font)\b", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,32};")
_NAME = r"[A-Z][A-Z\d .'-]{1,30}:\s+"
# A voice, a dash, the ">>" of broadcast captions, or a name in capitals. Styling may come first.
_SPEAKER = re.compile(
    r"(?:\s|<(?!v[\s.])[^<>]*+>|\{\\[^{}]*+\})*+"
    rf"(?:(?:<v[\s.][^<>]*+>|[-–—]++(?!\d)|>>+|(?:&gt;){{2,}})\s*|{_NAME})++"
)


@dataclass(frozen=True, eq=False)
class Turn:
    cue: Cue
    line: int
    lines: list[re.Match[str]]
    before: str  # As it is spelled.
    pieces: Pieces
    after: str
    new_speaker: bool

    @property
    def span(self) -> Span:
        return self.lines[0].start(), self.lines[-1].end(1)

    @cached_property
    def pinned(self) -> bool:
        """Whether it has tags, such as the times in karaoke, that must keep their cue and order."""
        return any(tag.kind == "point" for tag in tags_of(self.pieces))

    def spelled(self, pieces: Pieces, vtt: bool, newline: str) -> str:
        """In lines of even length. A cue with no text would be an error to some players."""
        pieces = pieces if text_of(pieces).strip() else (*pieces, "…")
        columns = max(_COLUMNS, *(width(_VTT_TAG.sub("", line[1])) for line in self.lines))
        count = min(math.ceil(width(text_of(pieces)) / columns), 3 if len(self.lines) > 2 else 2)
        lines = filter(None, shares(pieces, [1] * max(count, 1)))
        text = newline.join("".join(_spelled(piece, vtt) for piece in line) for line in lines)
        return (self.before + text + self.after).replace("-->", "--＞")


def read_turns(cue: Cue, vtt: bool) -> Iterator[Turn]:
    labels = [found[0] if (found := _SPEAKER.match(line[1])) else "" for line in cue.lines]
    starts = [index for index, label in enumerate(labels) if label or index == 0]
    for start, stop in pairwise([*starts, len(labels)]):
        lines, label = cue.lines[start:stop], labels[start]
        texts = [lines[0][1].removeprefix(label), *(line[1] for line in lines[1:])]
        body, _ = paired(unwrapped([_pieces(text, vtt) for text in texts]))
        if text_of(body).strip():
            before, pieces, after = _peeled(body)
            yield Turn(cue, cue.line + start, lines, label + before, pieces, after, bool(label))


def _pieces(line: str, vtt: bool) -> Pieces:
    pieces: list[Piece] = []
    for index, part in enumerate((_VTT_TAG if vtt else _SRT_TAG).split(line)):
        if index % 2 == 0:
            text = _ENTITY.sub(lambda found: html.unescape(found[0]), part) if vtt else part
            pieces.append(on_one_line(text))
        elif found := _PAIR.match(part):
            pieces.append(Tag("close" if found[1] else "open", part, found[2].lower()))
        else:
            pieces.append(Tag("point", part))
    return stripped(joined(*pieces))


def _peeled(pieces: Pieces) -> tuple[str, Pieces, str]:
    """Takes off the tags that are around all the words. They are the cue's, not the sentence's."""
    closes, opens = {}, []
    for tag in tags_of(pieces):
        if tag.kind == "open":
            opens.append(tag)
        elif tag.kind == "close":
            closes[opens.pop()] = tag
    start, end = 0, len(pieces)
    while True:
        first, last = pieces[start], pieces[end - 1]
        if isinstance(first, Tag) and first.kind == "point":
            start += 1
        elif isinstance(last, Tag) and last.kind == "point":
            end -= 1
        elif isinstance(first, Tag) and closes.get(first) is last:
            start, end = start + 1, end - 1
        else:
            break
    before, after = ("".join(t.code for t in tags_of(s)) for s in (pieces[:start], pieces[end:]))
    return before, pieces[start:end], after


def _spelled(piece: Piece, vtt: bool) -> str:
    if isinstance(piece, Tag):
        return piece.code
    return html.escape(piece, quote=False) if vtt else _SRT_RESERVED.sub(full_width, piece)

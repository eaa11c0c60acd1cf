"""SRT and WebVTT. A sentence is translated whole, then dealt back to the cues that it ran over."""

import html
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from keras_transformer.errors import InputError
from keras_transformer.formats.segments import (
    Document,
    Edit,
    Piece,
    Pieces,
    Segment,
    Span,
    Tag,
    Translations,
    full_width,
    in_order,
    joined,
    line_end,
    lines_of,
    paired,
    tags_of,
    text_of,
    without_controls,
)
from keras_transformer.formats.wrapping import (
    UNSPACED,
    breaks_off,
    on_one_line,
    shares,
    stripped,
    unwrapped,
    width,
)

_TIME = r"(?:(\d{1,9}):)?(\d\d?):(\d\d?)(?:[,.:](\d{1,3}))?"
_TIMING = re.compile(rf"\s*+{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_LIKE_TIME = re.compile(r" *+-?\d+:\d")
_NO_CUE = re.compile(r"WEBVTT|(?:NOTE|STYLE|REGION)\b")


@dataclass
class Cue:
    start: float  # In seconds.
    end: float
    line: int  # The number of the first line of text.
    lines: list[re.Match[str]]


def read_cues(text: str, name: str, vtt: bool) -> list[Cue]:
    """Those that have text. A blank line inside the text of one makes it two."""
    if vtt and not text.startswith("WEBVTT"):
        raise InputError(
            f"{name}, line 1: WebVTT must start with WEBVTT. If this is SRT, name it so."
        )
    lines = lines_of(text)
    timings = [*(_TIMING.fullmatch(line[1]) for line in lines), None]
    cues: list[Cue] = []
    after_blank, in_cue, in_note = True, False, False
    for index, line in enumerate(lines):
        content = line[1].strip()
        if timing := timings[index]:
            times = timing.groups("0")
            cues.append(Cue(_seconds(*times[:4]), _seconds(*times[4:]), index + 2, []))
            in_cue, in_note = True, False
        elif not content:
            if vtt and not line[1]:  # In WebVTT a line of spaces ends nothing.
                in_cue = in_note = False
        elif in_note or (vtt and not in_cue and _NO_CUE.match(content)):
            in_note = True
        elif timings[index + 1] and (content.isdigit() or (vtt and after_blank)):
            pass  # The next cue's number or name.
        elif after_blank and content.isdigit() and _LIKE_TIME.match(text, line.end()):
            raise _no_timing(name, index + 2, vtt)
        elif not in_cue or (_LIKE_TIME.match(content) and re.search("[-–—] ?>", content)):
            raise _no_timing(name, index + 1 + bool(_LIKE_TIME.match(text, line.end())), vtt)
        elif after_blank:
            cues.append(Cue(cues[-1].start, cues[-1].end, index + 1, [line]))
        else:
            cues[-1].lines.append(line)
        after_blank = not content
    return [cue for cue in cues if cue.lines]


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def _no_timing(name: str, line: int, vtt: bool) -> InputError:
    example = "00:01:02,500 --> 00:01:04,000".replace(",", "." if vtt else ",")
    return InputError(f"{name}, line {line}: a cue's times should be here, in the form {example}.")


_COLUMNS = 42  # The usual limit for a line of a subtitle.

_VTT_TAG = re.compile(r"(</?[A-Za-z\d][^<>]*+>)")
_SRT_TAG = re.compile(r"(</?[A-Za-z][^<>]*+>|\{(?:\\|[A-Za-z]:)[^{}]*+\}|\\[Nnh])")
_SRT_RESERVED = re.compile(r"<(?=[/A-Za-z])|\{(?=\\|[A-Za-z]:)|\\(?=[Nnh])")
_PAIR = re.compile(r"<(/?)(b|i|u|s|c|v|lang|font)\b", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,32};")
_SOUND = re.compile(r"[\[(（【][^\[(（【\])）】]++[\])）】]")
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
    # A sound keeps a line of its own. The last of these stands for the line before the first.
    sounds = [*(_SOUND.fullmatch(_SRT_TAG.sub("", line[1]).strip()) for line in cue.lines), True]
    starts = [i for i, label in enumerate(labels) if label or sounds[i] or sounds[i - 1]]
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


# A sentence that seems to run on still ends at each of these.
MAX_CUES = 8
MAX_COLUMNS = 400
MAX_PAUSE = 2.0  # Seconds.

_CLOSERS = "\"'”’)）」"
_END = re.compile(rf"(?<!\bMr|\bMs|\bDr|\bSt)(?<!\bMrs)[.!?…。！？؟।][{_CLOSERS}]*$")
# Inside a cue only a sure end counts, and the stop after "Dr" or "U.S" is none.
_INNER_END = re.compile(
    rf"(?:(?:[a-z]{{4}}|(?<![\w.])(?!vs)[a-z]{{2,3}})\.|[!?])[{_CLOSERS}]? (?=[A-Z])"
    rf"|[。！？](?![{_CLOSERS}。！？]|$)"
)
_NOT_SPEECH = re.compile(r"[\[(（【][^\])）】]*[\])）】]|[♪♫#].*|.*[♪♫]")
_LAST_SOUND = re.compile(rf"(?<![A-Za-z\d]){_SOUND.pattern}\Z")
# Subtitles that do without full stops still have question marks and ellipses.
_FULL_STOP = re.compile(rf"(?<!\.)\.[{_CLOSERS}]*$|[。।]")
_CAPITALISED = re.compile(r"(?<=[^\W\d_] )[^\W\d_a-z]\w*")
_LANGUAGE = re.compile(r"(?<=[\r\n])lang(?:uage)?: *([\w-]{1,64})(?![\w-])", re.IGNORECASE)


@dataclass(frozen=True)
class _Part:
    """As much of a sentence as is in one cue."""

    turn: Turn
    pieces: Pieces
    brackets: tuple[str, ...] = ()  # Around a sound. The model does not see them.

    @property
    def text(self) -> str:
        return text_of(self.pieces)

    def enclosing(self, pieces: Pieces) -> Pieces:
        return joined(*self.brackets[:1], *pieces, *self.brackets[1:])


@dataclass(frozen=True)
class _Style:
    """How a file writes its sentences. A missing full stop says nothing where all are missing."""

    has_full_stops: bool
    has_capitals: bool
    names: set[str]  # The words that have a capital inside a sentence too.

    @classmethod
    def of(cls, parts: list[_Part]) -> "_Style":
        texts = [part.text for part in parts if not part.brackets]
        stops = sum(bool(_FULL_STOP.search(text)) for text in texts)
        capitals = sum(text[:1].isupper() and not re.match(r"I\b", text) for text in texts)
        return cls(
            has_full_stops=5 * stops >= len(texts),
            has_capitals=len(texts) < 4 or 10 * max(stops, capitals) >= len(texts),
            names={name for text in texts for name in _CAPITALISED.findall(text)},
        )

    def runs_on(self, text: str, following: str) -> bool:
        """Whether anything shows that the text's sentence goes on in the next cue."""
        if _END.search(text):
            return text.endswith(("...", "…")) and following.lstrip(".… ")[:1].islower()
        has_comma = text.endswith((",", "，", "、", "،"))
        if UNSPACED.search(text) and UNSPACED.search(following):  # A short one may be a caption.
            return self.has_full_stops and (has_comma or len(text) > 4)
        if text.isupper() and len(text) > 3 and not following.isupper():
            return False  # A caption, such as THE NEXT DAY.
        first = "".join(re.findall(r"\w+", following)[:1])
        if first[:1].islower():
            return self.has_capitals or breaks_off(text)
        may_start = first[:1].isupper() and not (text + following).isupper()
        is_name = first in self.names and len(text.split()) > 4
        return self.has_full_stops and (has_comma or breaks_off(text) or is_name or not may_start)


def read_srt(text: str, name: str, target_lang: str | None) -> Document:
    return _read(text, name, False, [], None)


def read_vtt(text: str, name: str, target_lang: str | None) -> Document:
    header = re.split(r"\n\r?\n|\r\r|-->", text, maxsplit=1)[0]
    found = _LANGUAGE.search(header)
    labels = [(*found.span(1), target_lang)] if found and target_lang else []
    return _read(text, name, True, labels, found[1] if found else None)


def _read(text: str, name: str, vtt: bool, labels: list[Edit], source_lang: str | None) -> Document:
    runs: list[list[_Part]] = []
    turns = (turn for cue in read_cues(text, name, vtt) for turn in read_turns(cue, vtt))
    parts = [part for turn in turns for part in _parts(turn)]
    style = _Style.of(parts)
    for part in parts:
        if not (
            runs and _may_go_on(runs[-1], part) and style.runs_on(runs[-1][-1].text, part.text)
        ):
            runs.append([])
        runs[-1].append(part)
    segments = [
        Segment(
            unwrapped([part.pieces for part in run]),
            f"line {run[0].turn.line}",
            tuple(part.turn.span for part in run),
        )
        for run in runs
    ]

    def edits(translations: Translations) -> Iterator[Edit]:
        said: dict[Turn, list[Pieces]] = {}
        changed = set()
        for run, segment, translation in zip(runs, segments, translations, strict=True):
            dealt = [part.pieces for part in run]
            if translation is not None and translation != segment.pieces:
                dealt = _dealt(translation, run)
                changed |= {part.turn for part in run}
            for part, share in zip(run, dealt, strict=True):
                said.setdefault(part.turn, []).append(part.enclosing(share))
        yield from labels if changed or None in translations else ()
        newline = line_end(text)
        for turn in changed:
            yield *turn.span, turn.spelled(unwrapped(said[turn]), vtt, newline)

    return Document(text, segments, edits, source_lang)


def _parts(turn: Turn) -> list[_Part]:
    """Cut where a sentence ends outside any tag, so that no word strays far from its time."""
    parts: list[list[Piece]] = [[]]
    depth = 0
    for piece in turn.pieces:
        if isinstance(piece, Tag):
            depth += {"open": 1, "close": -1}.get(piece.kind, 0)
        elif not depth and not turn.pinned:
            *ended, piece = _INNER_END.sub("\\g<0>\n", piece).split("\n")
            for end in ended:
                parts[-1].append(end)
                parts.append([])
        parts[-1].append(piece)
    return [each for part in parts for each in _sounds_apart(turn, stripped(joined(*part)))]


def _sounds_apart(turn: Turn, pieces: Pieces) -> Iterator[_Part]:
    """A sound before or after a sentence is no part of it."""
    before, after = [], []
    if pieces and isinstance(pieces[0], str) and (found := _SOUND.match(pieces[0])):
        before, pieces = [found[0]], stripped((pieces[0][found.end() :], *pieces[1:]))
    if pieces and isinstance(pieces[-1], str) and (found := _LAST_SOUND.search(pieces[-1])):
        after, pieces = [found[0]], stripped((*pieces[:-1], pieces[-1][: found.start()]))
    yield from (_Part(turn, (sound[1:-1],), (sound[0], sound[-1])) for sound in before)
    yield from [_Part(turn, pieces)] if pieces else []
    yield from (_Part(turn, (sound[1:-1],), (sound[0], sound[-1])) for sound in after)


def _may_go_on(run: list[_Part], part: _Part) -> bool:
    last = run[-1]
    if last.turn.cue is part.turn.cue or part.turn.new_speaker:
        return False
    return (
        len(run) < MAX_CUES
        and sum(width(each.text) for each in (*run, part)) <= MAX_COLUMNS
        # Cues that start together are on the screen together.
        and last.turn.cue.start < part.turn.cue.start <= last.turn.cue.end + MAX_PAUSE
        and not any(
            x.turn.pinned or x.brackets or _NOT_SPEECH.fullmatch(x.text) for x in (last, part)
        )
    )


def _dealt(translation: Pieces, run: list[_Part]) -> list[Pieces]:
    if run[0].turn.pinned:
        translation = in_order(translation, tags_of(run[0].pieces))
    tidy = joined(
        *(on_one_line(without_controls(p)) if isinstance(p, str) else p for p in translation)
    )
    weights = [max(width(part.text), 1) for part in run]
    return list(_balanced(shares(stripped(tidy), weights)))


def _balanced(parts: list[Pieces]) -> Iterator[Pieces]:
    """A tag that is open at the end of a cue is closed there, and opened again in the next."""
    opens: list[Tag] = []
    for part in parts:
        before = list(opens)
        for tag in tags_of(part):
            if tag.kind == "open":
                opens.append(tag)
            elif tag.kind == "close":
                opens.pop()
        closes = (Tag("close", f"</{tag.payload}>") for tag in reversed(opens))
        yield (*before, *part, *closes)

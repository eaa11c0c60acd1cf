"""SRT and WebVTT. A sentence is translated whole, then dealt back to the cues that it ran over."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from keras_transformer.documents.cues import read_cues
from keras_transformer.documents.editing import (
    in_order,
    line_end,
    printable,
    tags_of,
    text_of,
)
from keras_transformer.documents.segments import (
    Document,
    Edit,
    Piece,
    Pieces,
    Segment,
    Tag,
    Translations,
    joined,
)
from keras_transformer.documents.turns import Turn, read_turns
from keras_transformer.documents.wrapping import on_one_line, shares, stripped, unwrapped, width

# Automatic captions have no punctuation, so a sentence also ends at each of these.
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
_LANGUAGE = re.compile(r"(?<=[\r\n])lang(?:uage)?: *([\w-]{1,64})(?![\w-])", re.IGNORECASE)


@dataclass(frozen=True)
class _Part:
    """As much of a sentence as is in one cue."""

    turn: Turn
    pieces: Pieces


def read_srt(text: str, name: str, target_lang: str | None) -> Document:
    return _read(text, name, False, [], None)


def read_vtt(text: str, name: str, target_lang: str | None) -> Document:
    header = re.split(r"\n\r?\n|\r\r|-->", text, maxsplit=1)[0]
    found = _LANGUAGE.search(header)
    labels = [(*found.span(1), target_lang)] if found and target_lang else []
    return _read(text, name, True, labels, found[1] if found else None)


def _read(text: str, name: str, vtt: bool, labels: list[Edit], source_lang: str | None) -> Document:
    runs: list[list[_Part]] = []
    for turn in (turn for cue in read_cues(text, name, vtt) for turn in read_turns(cue, vtt)):
        for part in _parts(turn):
            if not (runs and _goes_on(runs[-1], part)):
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
                said.setdefault(part.turn, []).append(share)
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
    return [_Part(turn, stripped(joined(*part))) for part in parts]


def _goes_on(run: list[_Part], part: _Part) -> bool:
    last = run[-1]
    if last.turn is part.turn or part.turn.new_speaker or last.turn.pinned or part.turn.pinned:
        return False
    texts = [text_of(each.pieces) for each in (*run, part)]
    return (
        len(texts) <= MAX_CUES
        and sum(map(width, texts)) <= MAX_COLUMNS
        # Cues that start together are on the screen together.
        and last.turn.cue.start < part.turn.cue.start <= last.turn.cue.end + MAX_PAUSE
        and not any(map(_NOT_SPEECH.fullmatch, texts[-2:]))
        and (not _END.search(texts[-2]) or _trails_off(*texts[-2:]))
    )


def _trails_off(text: str, following: str) -> bool:
    return text.endswith(("...", "…")) and following.lstrip(".… ")[:1].islower()


def _dealt(translation: Pieces, run: list[_Part]) -> list[Pieces]:
    if run[0].turn.pinned:
        translation = in_order(translation, tags_of(run[0].pieces))
    tidy = joined(*(on_one_line(printable(p)) if isinstance(p, str) else p for p in translation))
    weights = [max(width(text_of(part.pieces)), 1) for part in run]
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

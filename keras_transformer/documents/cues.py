"""Where the text is in an SRT or WebVTT file, and when it shows. The rest is never touched."""

import re
from dataclasses import dataclass

from keras_transformer.documents.editing import lines_of
from keras_transformer.errors import InputError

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

"""Standard input as it arrives: a typed line at once, a file in large batches."""

import codecs
import io
import queue
import sys
import threading
from collections.abc import Iterator

from keras_transformer.errors import InputError

MAX_LINE = 1_000_000  # Characters.
BATCH_LINES = 2000
BATCH_CHARACTERS = 1_000_000

# A bad byte is read as NUL, which no text holds either. So its line is known.
codecs.register_error("as-nul", lambda error: ("\0", error.end))


def batches_of_lines(encoding: str) -> Iterator[list[str]]:
    """Only "\\n" ends a line, so that output lines match input lines as other tools count them."""
    try:
        # Unbuffered, so that the reading thread holds no lock when the program ends.
        raw = io.FileIO(sys.stdin.fileno(), closefd=False)
        stream = io.TextIOWrapper(raw, encoding, "as-nul", newline="\n")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or gb18030.") from None
    waiting: queue.Queue[str | Exception | None] = queue.Queue(BATCH_LINES)
    threading.Thread(target=_read, args=(stream, waiting), daemon=True).start()
    return _drain(waiting)


def _read(stream: io.TextIOWrapper, waiting: queue.Queue) -> None:
    number = 1
    try:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE + 1), ""), start=1):
            if len(line) > MAX_LINE:
                raise InputError(f"Line {number} has over {MAX_LINE:,} characters. Break it up.")
            if "\0" in line:
                raise UnicodeError
            waiting.put(line.removeprefix("\ufeff").rstrip("\r\n"))
        waiting.put(None)
    except UnicodeError:
        advice = "Name its encoding with --encoding, such as utf-16, gb18030 or cp1252."
        problem = f"Standard input is not {stream.encoding} text at line {number:,}."
        waiting.put(InputError(f"{problem} {advice}"))
    except (InputError, OSError) as error:
        waiting.put(error)


def _drain(waiting: queue.Queue) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    while isinstance(item := waiting.get(), str):
        batch.append(item)
        size += len(item)
        if waiting.empty() or len(batch) >= BATCH_LINES or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
    if item is not None:
        raise item

"""How long others wait during the heaviest requests: `python -m benchmarks.fairness`."""

import argparse
import gzip
import http.client
import io
import itertools
import json
import statistics
import sys
import time
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

from urllib3 import encode_multipart_formdata

from benchmarks.serving import serving
from benchmarks.timing import machine
from keras_transformer.formats.word.package import MAX_TAGS
from keras_transformer.serving import limits

SMALL_SECONDS, HEALTH_SECONDS = 1.0, 0.2  # The most that is allowed.
PAUSE_SECONDS = 0.05  # Between one probe's answer and its next request.
PARTS = (
    ["The old man", "My sister", "A young teacher", "Our neighbour", "The driver", "His friend"],
    ["opened the window", "lost a red bag", "wrote a long letter", "bought some bread", "sang"],
    ["at the station", "in the garden", "near the river", "at school", "in the city", "at home"],
    ["last night", "on Monday", "before dinner", "this morning", "after work", "in winter"],
)


class Request(NamedTuple):
    path: str
    body: bytes | None = None
    headers: tuple[tuple[str, str], ...] = ()


def as_json(path: str, **fields: object) -> Request:
    return Request(path, json.dumps(fields, ensure_ascii=False).encode())


def as_file(name: str, content: str | bytes) -> Request:
    fields = {"source": "en", "target": "zh", "file": (name, content)}
    body, kind = encode_multipart_formdata(fields)
    return Request("/translate_file", body, (("Content-Type", kind),))


def as_word(paragraphs: str) -> bytes:
    schemas = "http://schemas.openxmlformats.org"
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">'
        '<Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-'
        'officedocument.wordprocessingml.document.main+xml"/></Types>',
        "_rels/.rels": f'<Relationships xmlns="{schemas}/package/2006/relationships">'
        f'<Relationship Id="r" Type="{schemas}/officeDocument/2006/relationships/officeDocument" '
        'Target="word/document.xml"/></Relationships>',
        "word/document.xml": f'<w:document xmlns:w="{schemas}/wordprocessingml/2006/main">'
        f"<w:body>{paragraphs}</w:body></w:document>",
    }
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return stream.getvalue()


SMALL, HEALTH = as_json("/translate", text="Why do we work?"), Request("/health")


def heavy_requests(scale: float) -> Iterator[tuple[str, Request]]:
    """At a scale of 1, each is at a limit of the server, or near it."""

    def size(full: int) -> int:
        return max(int(full * scale), 1)

    def sentences(count: int) -> list[str]:
        all_of_them = itertools.cycle(itertools.product(*PARTS))
        return [" ".join(each) + "." for each in itertools.islice(all_of_them, count)]

    most, room = size(limits.SENTENCES), size(limits.BODY_BYTES - 1000)
    text, run_on = " ".join(sentences(most)), " and ".join(x[:-1] for x in sentences(16))
    yield f"{most:,} sentences", as_json("/translate", text=text)
    some = sentences(size(400))
    yield f"{len(some):,} with a beam of 32", as_json("/translate", text=" ".join(some), beam=32)
    long = [run_on] * size(16)
    yield (
        f"{len(long):,} of 190 words, with a beam of 32",
        as_json("/translate", text="\n".join(long), n_best=32),
    )
    yield (
        f"{len(long) * 16:,} of 190 words, to `:predict`",
        as_json("/v1/models/en-zh:predict", instances=long * 16),
    )
    yield (
        "Attention of 190 words",
        as_json("/attention", text=run_on, translation="我们工作" * size(60)),
    )
    quoted = "他说：“好的，我们明天再谈。”" * size(15_500)
    yield (
        f"{len(quoted.encode()) / 1000:,.0f} kB of quoted Chinese",
        as_json("/translate", text=quoted, model="zh-en"),
    )
    endless = as_json("/translate", text="word " * (room // 5))
    yield (
        f"{room / 1000:,.0f} kB with no full stop, as gzip",
        Request(endless.path, gzip.compress(endless.body or b""), (("Content-Encoding", "gzip"),)),
    )
    page = "".join(f"<p>{each}</p>" for each in sentences(most)).ljust(room // 2)
    page += "<i></i>" * ((room - len(page)) // 7)
    yield (
        f"{room / 1000:,.0f} kB of HTML",
        as_json("/translate", q=page, source="en", target="zh", format="html"),
    )
    paragraphs = sentences(size(5000))
    yield (
        f"A Markdown file of {len(paragraphs):,} sentences",
        as_file("a.md", "\n\n".join(paragraphs)),
    )
    numbers = json.dumps({f"key {n}": [n, None] for n in range(size(170_000))} | {"a": "Go home."})
    yield f"A JSON file of {len(numbers) / 1e6:.1f} MB", as_file("a.json", numbers)
    blank = "<w:p><w:r><w:rPr><w:b/></w:rPr></w:r></w:p>" * size(MAX_TAGS // 7 - 10)
    word = as_word(f"<w:p><w:r><w:t>Go home.</w:t></w:r></w:p>{blank}")
    yield f"A Word file with {blank.count('<'):,} tags", as_file("a.docx", word)


def ask(port: int, request: Request) -> tuple[int, float]:
    """The status, and the seconds until the whole answer has come."""
    began = time.perf_counter()
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=3600)) as connection:
        method = "GET" if request.body is None else "POST"
        connection.request(method, request.path, request.body, dict(request.headers))
        (response := connection.getresponse()).read()
    return response.status, time.perf_counter() - began


def during(port: int, heavy: Request | None) -> tuple[str, list[float], list[float]]:
    """What became of it, and the times of small requests and of `/health` meanwhile."""
    with ThreadPoolExecutor(3) as pool:
        running = pool.submit(ask, port, heavy) if heavy else pool.submit(time.sleep, 2)

        def probe(request: Request) -> list[float]:
            times: list[float] = []
            while not (times and running.done()):
                status, seconds = ask(port, request)
                times.append(seconds if status == 200 else float("inf"))
                time.sleep(PAUSE_SECONDS)
            return times

        small, health = pool.map(probe, (SMALL, HEALTH))
    return "{} in {:.1f} s".format(*running.result()) if heavy else "", small, health


def compare(engine: str = "tensorflow", scale: float = 1) -> None:
    print(f"\n### Fairness, on {engine}\n")
    print("| During | Its answer | A small request, s: median, worst | `/health`, s: worst |")
    print("|---|--:|--:|--:|")
    late = []
    with serving("en-zh", "--model", "zh-en", "--engine", engine) as port:
        for name, request in [("Nothing", None), *heavy_requests(scale)]:
            print(f"Fairness: {name}", file=sys.stderr)
            answer, small, health = during(port, request)
            times = f"{statistics.median(small):.2f}, {max(small):.2f} | {max(health):.2f}"
            print(f"| {name} | {answer} | {times} |", flush=True)
            if max(small) > SMALL_SECONDS or max(health) > HEALTH_SECONDS:
                late.append(name)
    print(f"\nOver {SMALL_SECONDS:g} s or {HEALTH_SECONDS:g} s: {'; '.join(late) or 'none'}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=["tensorflow", "ctranslate2"], default="tensorflow")
    parser.add_argument("--scale", type=float, default=1, help="Of the heavy requests' sizes.")
    print(machine())
    compare(**vars(parser.parse_args()))

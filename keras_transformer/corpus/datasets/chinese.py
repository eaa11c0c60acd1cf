"""English-Chinese data sets: each source's pairs, in one spelling and with no test sentences."""

import html
import json
import os
import re
import tarfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from keras_transformer.corpus.datasets import chinese_sources
from keras_transformer.corpus.datasets.aligning import aligned_sentences
from keras_transformer.corpus.datasets.downloads import Download, cache_folder
from keras_transformer.corpus.holdout import without_overlap
from keras_transformer.corpus.sentences import sentence_pairs
from keras_transformer.formats.corpus_readers import read_file
from keras_transformer.formats.files import File
from keras_transformer.formats.pairs import Pair
from keras_transformer.languages import HAN, in_mainland_spelling, to_simplified

_HAN = HAN.pattern.strip("[]")
_EXAMPLE = re.compile(
    rf'([A-Z"“][^{_HAN}（#]{{15,}}[.!?]["”]?)[\s\-—–(（]*+([^#\n]*[{_HAN}][^#\n]*)'
)
_EXAMPLE_MARKUP = re.compile(
    r"(?m)^[\s>]*(?:\d+\\?\.|[-*])\s+|[*_`\\]"
    r"|[(（\[【]?(?:中文翻译|英文原文|中文|英文|翻译|译文|英语|English|Chinese|Translation)[】\]:：]+"
)
_NOT_PROSE = re.compile(r"(?s)\A---.*?\n---|```.*?```|<!--.*?-->|\n#+ *(References|Sources|参考).*")
_MARKDOWN = re.compile(
    r" ?\[\^.*?\]|^[\s>#]*(?:[-*+] |\d+\. )?|[*`_\U0001F000-\U0001FFFF\u2600-\u27bf\ufe0f]"
    rf"|\[\[(?:[^\]|]*\|)?|\]\]|\[(?=[^\]]*\]\()|\]\(.*?\)| ?\([^()]*[{_HAN}][^()]*\)"
)


def dictionary_examples() -> Iterator[Pair]:
    yield from _senses("example")
    for text in chinese_sources.GPT_DICTIONARY.texts().values():
        for heading, _, body in (
            part.partition("\n") for part in re.split(r"\n(?=#|\*\*\d)", text)
        ):
            if not re.search("例句|故事", heading):
                continue
            for english, chinese in _EXAMPLE.findall(_EXAMPLE_MARKUP.sub("", body)):
                chinese = re.sub(r"[)）](?=[。.]?$)", "", chinese.strip()).replace("。。", "。")
                for pair in aligned_sentences([english], [chinese]):
                    if pair[0].count('"') % 2 == 0 and not re.search("[(（]", pair[1]):
                        yield pair


def definitions() -> Iterator[Pair]:
    """The Chinese opens with "refers to", which the English does not say."""
    for pair in _senses("explanation"):
        for english, chinese in sentence_pairs(pair, ("en", "zh")) or [pair]:
            if not re.match("Refer|Describ|Used|Indicat|Express", english):
                chinese = re.sub(
                    "^(?:指的是|指(?![导示挥责出定控引派南针甲令标数])|形容|描述)", "", chinese
                )
            yield english, chinese


def headwords() -> Iterator[Pair]:
    for entry in _entries():
        senses = re.sub(r"[(（].*?[)）]|[a-z]+\.", "", str(entry.get("concise_definition")))
        yield str(entry.get("word")), re.split("[,，;；、/]", senses)[0]


def everyday(tatoeba: Sequence[Pair]) -> Iterator[Pair]:
    """A newer export of Tatoeba adds only the Chinese sentences that `tatoeba` lacks."""
    yield from tatoeba
    newer = read_file(File(chinese_sources.TATOEBA.fetch()), ("translation", "sentence"))
    yield from without_overlap(newer.in_simplified(), tatoeba, sides=[1])
    for line in _lines(chinese_sources.JEC):
        if "X" not in line:  # A slot for any word.
            yield line.split("\t")[2], line.split("\t")[3]
    for text in chinese_sources.HSK.texts().values():
        for chinese, english in re.findall(r'chinese: (".*?"), en: (".*?"), grammar', text):
            yield json.loads(english), json.loads(chinese)


def wikipedia() -> Iterator[Pair]:
    with tarfile.open(chinese_sources.MLQE.fetch()) as archive:
        files = (archive.extractfile(f"en-zh-train/train.{side}") for side in ("src", "pe"))
        sides = [file.read().decode().splitlines() for file in files if file]
    for english, chinese in zip(*sides, strict=True):
        yield detokenized(english), re.sub(r" {3}| ", lambda gap: " " * (gap[0] != " "), chinese)
    for couple in (chinese_sources.PAWS[:2], chinese_sources.PAWS[2:]):
        for one, other in zip(*map(_lines, couple), strict=True):
            yield from zip(map(detokenized, one.split("\t")[:2]), other.split("\t"), strict=False)


def articles() -> Iterator[Pair]:
    pages = chinese_sources.TAIWAN.texts()
    for name, text in pages.items():
        found = re.search(r"(?m)^translatedFrom: *['\"]?(?!About/)(.*?\.md)", text)
        if name.startswith("knowledge/en/") and found and f"knowledge/{found[1]}" in pages:
            original = to_simplified(pages[f"knowledge/{found[1]}"])
            yield from _whole(aligned_sentences(_paragraphs(text), _paragraphs(original)))


def study_notes() -> Iterator[Pair]:
    notes = {
        (name[:3], note["reference_id"]): note["content"]
        for name, text in chinese_sources.TYNDALE.texts().items()
        for note in json.loads(text)
    }
    for (lang, number), english in notes.items():
        if lang == "eng" and (chinese := notes.get(("zht", number))):
            pairs = aligned_sentences(_notes(english), _notes(to_simplified(chinese)))
            yield from (x for x in _whole(pairs) if not re.search(r"\d:\d|和合本|译注", "".join(x)))


def interface_strings() -> Iterator[Pair]:
    for pair in read_file(File(chinese_sources.GODOT.fetch()), (None, None)):
        lines = [side.split("\n") for side in pair]
        yield from zip(*lines, strict=True) if len(lines[0]) == len(lines[1]) else ()


def software_strings() -> Iterator[Pair]:
    """Pairs with markup, or with the & of a menu's access key, are left out."""
    for catalogue in chinese_sources.SOFTWARE:
        pairs = read_file(File(catalogue.fetch()), (None, None))
        yield from (pair for pair in pairs if not re.search("[<&]", "".join(pair)))


def manuals() -> Iterator[Pair]:
    """Sphinx's roles become Markdown's code spans. Blocks of code are left out."""
    for name, text in chinese_sources.PYTHON_DOCS.texts().items():
        for sides in read_file(File(Path(name), piped=text.encode()), (None, None)):
            if not re.search(r"\n|`_|<|\\|::$", sides[0]):
                english, chinese = (re.sub(r"(?::[\w:]+:)?`+[~!]?", "`", side) for side in sides)
                yield from sentence_pairs((english, chinese), ("en", "zh")) or [(english, chinese)]


def _entries() -> Iterator[dict[str, Any]]:
    return map(json.loads, chinese_sources.OPEN_DICTIONARY.texts().values())


def _senses(field: str) -> Iterator[Pair]:
    for sense in (each for entry in _entries() for each in entry.get("definitions", ())):
        if isinstance(sense, dict) and sense.get(f"{field}_en") and sense.get(f"{field}_cn"):
            yield sense[f"{field}_en"], sense[f"{field}_cn"]


def _lines(download: Download) -> list[str]:
    return download.fetch().read_text(encoding="utf-8").splitlines()


def detokenized(text: str) -> str:
    text = re.sub(r"(?:``|''|\") ?(.*?) ?(?:``|''|\")", r'"\1"', text)
    text = re.sub(r"(?<=[($]) | (?=[,.;:!?)%]|'s\b|n't\b|' )", "", text)
    return text.replace(" -- ", "–").replace(" - ", "-")


def _paragraphs(page: str) -> list[str]:
    lines = _NOT_PROSE.sub("", page).splitlines()
    prose = (line for line in lines if not re.match(r"\s*(\||\[\^.*?\]:|!\[|[-*\d.]+ *\[)", line))
    plain = (_untagged(_MARKDOWN.sub("", line)) for line in prose)
    return [line for line in plain if len(line) > 1 and "http" not in line]


def _notes(content: str) -> list[str]:
    """Without the references to verses."""
    content = re.sub(r"\s*[(（][^()（）]*(?:<a |<span data|和合本)[^()（）]*[)）]", "", content)
    return list(filter(None, map(_untagged, re.split("</p>|•", content))))


def _untagged(text: str) -> str:
    return html.unescape(re.sub(r"<[^>]+>", "", text)).strip()


def _whole(pairs: Iterator[Pair]) -> Iterator[Pair]:
    """Not the scraps that alignment leaves."""
    return (pair for pair in pairs if len(pair[0].split()) >= 4 and not pair[0][0].islower())


VERSION = 1  # Of all in this folder. A change that alters a set must raise it.
MAX_WORDS = 70

_WIDE = "\u3000-\u9fff“”‘’，！？：；（）"
_MARKS = str.maketrans("「」『』‧•", "“”‘’··", "\u200b")


def built(
    name: str, extract: Callable[[], Iterable[Pair]], unseen: Callable[[], Sequence[Pair]]
) -> list[Pair]:
    """No pair shares a side with one of the `unseen`."""
    path = cache_folder() / "built" / f"{name}-{VERSION}.tsv"
    if not path.is_file():
        pairs = without_overlap(dict.fromkeys(filter(is_fit, map(tidied, extract()))), unseen())
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}.part")  # Two runs may build it at once.
        unfinished.write_text("".join(f"{a}\t{b}\n" for a, b in pairs), encoding="utf-8")
        unfinished.replace(path)
    lines = path.read_text(encoding="utf-8").splitlines()
    return [(english, chinese) for english, _, chinese in (line.partition("\t") for line in lines)]


def tidied(pair: Pair) -> Pair:
    """Chinese gets full-width marks, and no spaces beside its characters."""
    english, chinese = (" ".join(side.split()) for side in pair)
    chinese = in_mainland_spelling(chinese).translate(_MARKS)
    chinese = re.sub(r'"([^"]*)"', r"“\1”", chinese)
    chinese = re.sub(f"(?<=[{_WIDE}]) | (?=[{_WIDE}])", "", chinese)
    wide = dict(zip(",?!;:.", "，？！；：。", strict=True))
    chinese = re.sub(rf"(?<={HAN.pattern})(?:[,?!;:]|\.$)", lambda mark: wide[mark[0]], chinese)
    return english, chinese


def is_fit(pair: Pair) -> bool:
    english, chinese = pair
    words, characters = len(english.split()), len(HAN.findall(chinese))
    is_chinese = characters >= max(1, 0.2 * len(chinese)) and not HAN.search(english)
    return is_chinese and 0 < words <= MAX_WORDS and 0.5 * words - 2 <= characters <= 3 * words + 6

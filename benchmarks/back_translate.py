"""Training pairs from text in one language, by back-translation (Sennrich et al., 2016).

python -m benchmarks.back_translate MODEL OUT.tsv

MODEL translates Wikipedia and news, and the pairs train the opposite direction. So the side that
the next model learns to write is by people, and the machine's mistakes are only in what it reads.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import keras_transformer as kt
from keras_transformer.corpus.datasets.chinese import detokenized, is_fit, tidied
from keras_transformer.corpus.datasets.downloads import Download, Snapshot
from keras_transformer.corpus.sentences import sentences
from keras_transformer.formats.files import File
from keras_transformer.process import one_batch_on_each_core
from keras_transformer.translation.notices import UNSURE

LEAST_CONFIDENCE = 0.3  # Lower than for a warning, to keep sentences with rare words.
CHUNK = 2000  # Sentences at a time, to bound the memory.
FOLDER = "english-chinese"
CMRC = "ymcui/cmrc2018/c0eb1b6ba219847457e6af3180da722bbeb656af/squad-style-data/cmrc2018"
DRCD = "DRCKnowledgeTeam/DRCD/b944790de5af02c5fbb7cd9cb1473d27d169eebf/DRCD"
GAP = "google-research-datasets/gap-coreference/83135f26025cdd705c04f77e940d0c9201116b80/gap"
SPLIT = "google-research-datasets/wiki-split/80f5bddf42d1a68201b7b107ee4b8d86d82e9fde"
CHINESE_WIKIPEDIA = {
    f"{CMRC}_dev.json": "e9ff74231f05c230c6fa88b84441ee334d97234cbb610991cd94b82db00c7f1f",
    f"{CMRC}_trial.json": "f3fae95b57da8e03afb2b57467dd221417060ef4d82db13bf22fc88589f3a6f3",
    f"{DRCD}_dev.json": "e236df03861ba241bd7b29628cd48b3b8e339c60137e041a4358b5320ed61928",
    f"{DRCD}_test.json": "d9de0b4d247a8391ac8daee6c02c2c8272b75562a1e2377b50ae04ecc09a7438",
}
SQUAD = Download(
    FOLDER,
    "ngoquanghuy99/SQuAD-T5/76db83c2a38abebe2dea45288f6d6533b83037f3/data/dev-v1.1.json.zip",
    "6cf38c56fc7341bab8a5132f205dd7198148a6be9073ccd8ef07d55ca73b09b7",
)
GAP_PASSAGES = {
    f"{GAP}-development.tsv": "b9a01434fcf58d8c2f9bc762480c27e58ce466cf1ffe8b09cfecbc7a20d2d634",
    f"{GAP}-test.tsv": "1c35e36d5b14f6313ec3f6cd67b275de282595dd59e59390e00cfff9897a6819",
    f"{GAP}-validation.tsv": "2d784f66b390404f554704b9aef6dcde8845e79dda9886b8391cf7e9a24fdb98",
}
WIKI_SPLIT = {
    f"{SPLIT}/test.tsv": "88c3eff253f7ff3fcce9370bb54f750bc35f646c1b6d2a45df2b993c96670f7f",
    f"{SPLIT}/tune.tsv": "67118f483438fc9f0ba12e63dc37f0eeff8bbad1873157509ced7e3e46582312",
    f"{SPLIT}/validation.tsv": "63931ff45b7d95d60480bdcd466d69894fc02a0ec975cab8d0955e9b8cceb922",
}
NEWS = Snapshot(
    FOLDER,
    "nishkalavallabhi/OneStopEnglishCorpus/37f8db3945cd2f3cc0caafe45674147b224349be",
    r"Texts-SeparatedByReadingLevel/(Adv|Ele)-Txt/[^/]+\.txt",
    "6dbd1ae4ad85f4cd813e6ac32cad7d66eaff9d09864cfdb39b22d40bad7d7722",
)
WHOLE_SENTENCE = {
    "en": re.compile(r"[A-Z\"“][^*\[\]|=<>`]{20,300}[.?!][\"”]?"),
    "zh": re.compile(r"[\w“《][^*\[\]|=<>{}]{8,110}[。？！]”?"),
}


def fetched(files: dict[str, str]) -> Iterator[Path]:
    return (Download(FOLDER, address, sha256).fetch() for address, sha256 in files.items())


def contexts(squad: bytes) -> Iterator[str]:
    return (each["context"] for page in json.loads(squad)["data"] for each in page["paragraphs"])


def column(files: dict[str, str], index: int) -> Iterator[str]:
    for path in fetched(files):
        yield from (detokenized(x.split("\t")[index]) for x in path.read_text("utf-8").splitlines())


def english() -> Iterator[str]:
    yield from contexts(File(SQUAD.fetch(), "dev-v1.1.json").read())
    yield from column(GAP_PASSAGES, 1)
    yield from column(WIKI_SPLIT, 0)
    for article in NEWS.texts().values():
        yield from article.lstrip("\ufeff").splitlines()


def chinese() -> Iterator[str]:
    """Without asides in brackets, which mostly spell a name in another language."""
    for path in fetched(CHINESE_WIKIPEDIA):
        for text in contexts(path.read_bytes()):
            yield tidied(("", re.sub(r"[(（][^()（）]*[)）]", "", text)))[1]


def runs_of_words(text: str) -> set[tuple[str, ...]]:
    """Every eight words in a row, or eight Chinese characters."""
    words = re.findall(r"[a-z\d]+|\w", text.lower())
    return {tuple(words[start : start + 8]) for start in range(len(words) - 7)}


def unseen_sentences(lang: str) -> list[str]:
    flores = (kt.read_corpus("flores-zh", split=split) for split in ("valid", "test"))
    seen = {run for part in flores for pair in part for run in runs_of_words(" ".join(pair))}
    paragraphs = {"en": english, "zh": chinese}[lang]()
    found = dict.fromkeys(each for text in paragraphs for each in sentences(text, lang))
    whole = filter(WHOLE_SENTENCE[lang].fullmatch, found)
    return [each for each in whole if seen.isdisjoint(runs_of_words(each))]


def back_translate(model: str, out: str) -> None:
    """Each row has its English first. Translations that still fail a check are left out."""
    translator = kt.load(model, engine="ctranslate2")
    lang = translator.settings.source_lang[:2]
    originals = unseen_sentences(lang)
    chunks = (originals[start : start + CHUNK] for start in range(0, len(originals), CHUNK))
    translations = (each for chunk in chunks for each in translator.paragraphs(chunk, beam=2))
    rows = []
    for original, made in zip(originals, translations, strict=True):
        pair = tidied((original, made.text) if lang == "en" else (made.text, original))
        is_sound = all(warning.startswith(UNSURE) for warning in made.warnings)
        if is_sound and is_fit(pair) and made.confidence >= LEAST_CONFIDENCE:
            rows.append("\t".join(pair) + "\n")
    Path(out).write_text("".join(["en\tzh\n", *rows]), "utf-8")
    print(f"{len(rows):,} pairs from {len(originals):,} sentences")


if __name__ == "__main__":
    one_batch_on_each_core()
    back_translate(*sys.argv[1:])

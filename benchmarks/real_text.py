"""How a Chinese model does on text from outside its training data.

python -m benchmarks.real_text MODEL [--split valid]  # The bare export, on FLORES and Tatoeba.
python -m benchmarks.real_text MODEL --checked  # Through translate, with capitals and confidence.
python -m benchmarks.real_text MODEL --files FILE...  # Such as a.zh.po, or a.zh.json by a.en.json.
"""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path

import sacrebleu

import keras_transformer as kt
from keras_transformer.formats.pairs import Corpus
from keras_transformer.languages import to_simplified
from keras_transformer.process import one_batch_on_each_core
from keras_transformer.translation.checks.loops import without_loops
from keras_transformer.translation.checks.numbers import lost_numbers
from keras_transformer.translation.masking import FORMS, Masked
from keras_transformer.translation.patterns import with_protected
from keras_transformer.translation.sentences import split_sentences
from keras_transformer.translation.spans import flat, has_words, items_of, spans_of


def bare(model, sources) -> list[str]:
    return [best.text for (best,) in model.alternatives(list(sources))]


def share(flags) -> str:
    flags = list(flags)
    return f"{sum(flags)} of {len(flags)}, {sum(flags) / len(flags):.1%}"


def chrf(outputs, targets) -> str:
    return f"{sacrebleu.corpus_chrf(outputs, [list(targets)]).score:.1f} chrF"


def news(model, split: str) -> None:
    languages = model.settings.languages
    corpus = kt.read_corpus("flores-zh", split=split).turned_to(*languages)
    sources, targets = zip(*corpus, strict=True)
    rows = list(zip(sources, outputs := bare(model, sources), strict=True))
    bleu = sacrebleu.corpus_bleu(
        outputs, [targets], tokenize="zh" if "zh" in languages[1] else "13a"
    )
    print(f"FLORES: {chrf(outputs, targets)}, {bleu.score:.1f} BLEU, length ratio {bleu.ratio:.2f}")
    numbered = [row for row in rows if lost_numbers(row[0], "", languages)]
    print("All numbers kept:", share(not lost_numbers(*row, languages) for row in numbered))
    print("Loops:", share(without_loops(output, source) != output for source, output in rows))
    print("Traditional characters:", share(to_simplified(output) != output for output in outputs))


def typing(model, split: str) -> None:
    corpus = kt.read_corpus("tatoeba-zh", split=split).turned_to(*model.settings.languages)
    for name, change in {
        "as written": str,
        "in lower case": str.lower,
        "with curly quotes": lambda text: re.sub('"(.*?)"', r"“\1”", text).replace("'", "’"),
        "with no full stop": lambda text: text.rstrip(".。"),
    }.items():
        scores = kt.evaluate(model, [(change(source), target) for source, target in corpus])
        print(f"Tatoeba {name}: {scores.bleu:.1f} BLEU")


def checked(model, split: str) -> None:
    """Through `translate`: capitals, and how much worse the sentences of low confidence are."""
    for name in ("flores-zh", "tatoeba-zh"):
        corpus = kt.read_corpus(name, split=split).turned_to(*model.settings.languages)
        sources, targets = zip(*corpus[:1012], strict=True)
        found = model.paragraphs(sources)
        print(f"{name}, through translate: {chrf([x.text for x in found], targets)}")
        if name == "flores-zh" and model.settings.source_lang == "en":
            shouted = model.paragraphs([source.upper() for source in sources])
            print(f"  In capitals: {chrf([x.text for x in shouted], targets)}")
        for threshold in (0.35, 0.4, 0.45, 0.5):
            sides = [
                [
                    row
                    for row in zip(found, targets, strict=True)
                    if is_low == (row[0].confidence < threshold)
                ]
                for is_low in (True, False)
            ]
            if all(sides):
                low, rest = (
                    chrf([x.text for x, _ in rows], [y for _, y in rows]) for rows in sides
                )
                print(
                    f"  Under {threshold}: {len(sides[0]) / len(found):.1%}, {low}; the rest {rest}"
                )


def strings(names: list[str]) -> Iterator[tuple[str, str]]:
    """English and Chinese. An XLIFF file's sources may be keys, with the English in its twin."""

    def leaves(value, path=()):
        if isinstance(value, dict):
            return {k: v for key in value for k, v in leaves(value[key], (*path, key)).items()}
        return {path: value} if isinstance(value, str) and value else {}

    for path in map(Path, names):
        twin = path.with_name(path.name.replace(".zh.", ".en."))
        if path.suffix == ".json":
            english, chinese = (leaves(json.loads(each.read_bytes())) for each in (twin, path))
            yield from ((english[key], chinese[key]) for key in english if key in chinese)
            continue
        pairs = kt.read_corpus(path)
        are_keys = not any(" " in source for source, _ in pairs)
        english = dict(kt.read_corpus(twin)) if are_keys else {}
        yield from ((english.get(source, source), target) for source, target in pairs)


def files(model, names: list[str]) -> None:
    pairs = Corpus("", "", None, "en", "zh", pairs=list(dict.fromkeys(strings(names))))
    pairs.pairs = [pair for pair in pairs if not pair[1].isascii()]
    sources, targets = zip(*pairs.turned_to(*model.settings.languages), strict=True)
    outputs = [each.text for each in model.paragraphs(sources)]
    print(f"{len(sources):,} strings, through translate: {chrf(outputs, targets)}")
    sentences = []
    for source in sources:
        items = with_protected(items_of((source,)))
        is_one = len(split_sentences(flat(items), model.settings.source_lang).sentences) == 1
        sentences += [items] if is_one and spans_of(items) and has_words(flat(items)) else []
    for form in FORMS:
        masked = [each for items in sentences if (each := Masked(items, form)).text]
        outputs = bare(model, (each.text for each in masked))
        kept = (each.restore(text) is not None for each, text in zip(masked, outputs, strict=True))
        print(f"Placeholder tokens like {next(iter(form('')))[0]} copied:", share(kept))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("model")
    parser.add_argument("--split", default="test")
    parser.add_argument("--files", nargs="+")
    parser.add_argument("--checked", action="store_true")
    parser.add_argument("--engine")
    given = parser.parse_args()
    one_batch_on_each_core()
    translator = kt.load(given.model, engine=given.engine)
    if given.files:
        files(translator, given.files)
    elif given.checked:
        checked(translator, given.split)
    else:
        news(translator, given.split)
        typing(translator, given.split)

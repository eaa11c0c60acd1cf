"""Two scripted models in turn, through English, and Traditional characters."""

import pytest

from keras_transformer.translation.engine import Hypothesis
from keras_transformer.translation.pivoting import ThroughEnglish
from scripted import Scripted


def replacing(words, source, target):
    def write(text):
        for old, new in words.items():
            text = text.replace(old, new)
        return [text]

    return Scripted(write, target, source)


def read_by(model):
    return [sentence for call in model.calls for sentence in call.sentences]


@pytest.fixture
def both():
    first = replacing({"Ouvrez": "Open", "avec": "with"}, "fr", "en")
    return ThroughEnglish(first, replacing({"Open": "Öffne", "with": "mit"}, "en", "de"))


def test_placeholders_terms_and_the_memory_hold_across_both_steps(both):
    text = "Ouvrez {name} avec <b>la clé</b>. Merci.\nOuvrez Acme."
    glossary, memory = {"la clé": "dem Schlüssel", "Acme": ""}, {"Merci.": "Danke."}
    wanted = "Öffne {name} mit <b>dem Schlüssel</b>. Danke.\nÖffne Acme."
    assert both.translate(text, glossary=glossary, memory=memory) == wanted
    assert sorted(read_by(both.second)) == ["Open X1 with X2.", "Open X1."]
    assert both.translate(["", "42", "Merci."], memory=memory) == ["", "42", "Danke."]


@pytest.mark.parametrize("step", ["first", "second"])
def test_either_step_is_checked_and_tried_again(both, step):
    model = getattr(both, step)
    write = model.write
    model.write = lambda text: [write(text)[0].replace("27", "72"), *write(text)]
    [found] = both.paragraphs(["Ouvrez 27."])
    assert (found.text, found.warnings) == ("Öffne 27.", [])
    both.first.write = lambda text: ["Open the door." if step == "first" else "Do not open it."]
    both.second.write = lambda text: ["Öffne die Tür."]
    [found] = both.paragraphs(["N'ouvrez pas la porte."])
    assert any("negation" in warning for warning in found.sentences[0].warnings)


def test_a_sentence_that_became_two_is_split_and_the_confidences_multiply(both):
    both.first.search = lambda texts, *_: [[Hypothesis("Open it. Open that.", -1, False, 0.8)]]
    sure = {"Open it.": ("Öffne es.", 0.9), "Open that.": ("Öffne das.", 0.5)}
    both.second.search = lambda texts, *_: [
        [Hypothesis(sure[x][0], -2, False, sure[x][1])] for x in texts
    ]
    [found] = both.paragraphs(["Ouvrez ceci, ouvrez cela."])
    [sentence] = found.sentences
    assert (found.text, sentence.confidence) == ("Öffne es. Öffne das.", 0.4)
    assert sentence.seen == ("Open it. Open that.", found.text)


def test_a_sentence_with_no_english_goes_no_further(both):
    both.first.write = lambda text: [""]
    [found] = both.paragraphs(["Ouvrez."])
    assert (found.text, len(found.warnings), both.second.calls) == ("Ouvrez.", 1, [])


def test_only_what_the_model_wrote_becomes_traditional():
    model = replacing({"Open": "打开", "inside": "里面"}, "en", "zh")
    text, glossary = "Open `发` inside door", {"door": "门"}
    found = {
        lang: model.for_task("translate", lang).translate(text, glossary=glossary).split()
        for lang in ("zh-CN", "zh_TW", "zh-HK")
    }
    assert found["zh-CN"] == ["打开", "`发`", "里面", "门"]
    assert found["zh_TW"] == ["打開", "`发`", "裡面", "门"]
    assert found["zh-HK"][2] == "裏面"
    traditional = model.for_task("translate", "zh_TW")
    assert traditional.file_languages() == ("en", "zh-TW")
    assert traditional.fingerprint() != model.fingerprint()
    assert traditional.for_task("translate", "zh").translate("Open") == "打开"

"""A translator over a scripted Engine, for all that surrounds a model. No TensorFlow."""

import re
import threading
from types import SimpleNamespace

import numpy as np

from garbling import garbage
from keras_transformer.plots import Attention
from keras_transformer.translation.engine import Hypothesis, PairScore
from keras_transformer.translation.settings import Settings
from keras_transformer.translation.text_translator import TextTranslator


class Shouter(TextTranslator):
    """Translates into capitals, followed by its mark. "hold" waits for the gate; "crash" raises.

    It is its own engine.
    """

    settings = Settings(source_lang="en", target_lang="de")
    engine = property(lambda self: self)
    one_core_each = False

    def __init__(self, mark="", gate=None, calls=None):
        self.mark, self.gate = mark, gate or threading.Semaphore(0)
        self.calls = [] if calls is None else calls

    def search(self, sentences, beam, n_best):
        self.calls.append(SimpleNamespace(sentences=sentences, beam=beam))
        if "hold" in sentences:
            assert self.gate.acquire(timeout=30)
        if "crash" in sentences:
            raise MemoryError(f"while translating {sentences}")
        return [
            [
                Hypothesis(text.upper() + self.mark + "?" * rank, -0.5 - rank, len(text) > 999)
                for rank in range(n_best)
            ]
            for text in sentences
        ]

    def score(self, pairs):
        """Each character that is not the source's, in capitals, costs 1."""
        return [
            PairScore(-sum(a != b for a, b in zip(s.upper(), t, strict=False)), len(t) + 1, False)
            for s, t in pairs
        ]

    def count_tokens(self, sources):
        return [len(source.split()) for source in sources]

    def attend(self, pair):
        source, target = ([*text.split(), "</s>"] for text in pair)
        s, t = len(source), len(target)
        even = (np.full((1, 2, *shape), 1 / shape[1]) for shape in ((s, s), (t, t), (t, s)))
        return Attention(source, target, *even), False


class Reader(Shouter):
    """Does every task, in windows of 40 words. It writes the words of a source that it `keeps`."""

    settings = Settings(
        task=None,
        max_tokens=40,
        tasks=[
            Settings(task=task, prefix=f"{language or task}: ", target_lang=language).as_task()
            for task in ("translate", "summarize", "answer")
            for language in (("de", "fr") if task == "translate" else (None,))
        ],
    )

    def __init__(self, keeps="[A-Z]{2,}"):
        super().__init__()
        self.keeps = keeps

    def search(self, sentences, beam, n_best):
        self.calls.append(SimpleNamespace(sentences=sentences, beam=beam))
        assert max(self.count_tokens(sentences)) < self.settings.max_tokens
        kept = (" ".join(dict.fromkeys(re.findall(self.keeps, text))) for text in sentences)
        otherwise = "unknown" * (self.settings.task == "answer")
        return [[Hypothesis(text or otherwise, -0.1 - bool(text), False)] for text in kept]


class Scripted(Shouter):
    """`write` gives a source's hypotheses, best first."""

    def __init__(self, write, target_lang, source_lang="en"):
        super().__init__()
        self.write = write
        self.settings = Settings(source_lang=source_lang, target_lang=target_lang)

    def search(self, sentences, beam, n_best):
        self.calls.append(SimpleNamespace(sentences=sentences, beam=beam))
        found = (self.write(sentence)[:n_best] for sentence in sentences)
        return [[Hypothesis(x, -1.0 - n, False) for n, x in enumerate(each)] for each in found]


def garbage_engine(random, target_lang="de"):
    """Markup, quotes and control characters. Half of the time the placeholders are among them."""

    def write(source):
        parts = [garbage(random), garbage(random), random.choice(["\ufffd", "\ufffc", "Haus"])]
        parts += re.findall(r"X\d+", source) * random.randint(0, 1)
        random.shuffle(parts)
        return " ".join(parts)

    return Scripted(lambda source: [write(source) for _ in range(2)], target_lang)

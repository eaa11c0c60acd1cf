"""The contenders in decoding. All run the same weights, and go from text to text."""

import itertools
from collections.abc import Callable

import keras_transformer as kt
from benchmarks.timing import Turn
from keras_transformer.process import one_batch_on_each_core
from keras_transformer.translation.settings import PATIENCE


def _over(sentences: list[str], translate: Callable[[list[str]], object]) -> Turn:
    def turn() -> float:
        translate(sentences)
        return len(sentences)

    return turn


def ours(model: str, sentences: list[str], beam: int) -> Turn:
    """What the `translate` command calls, with sentence splitting and protection."""
    one_batch_on_each_core()
    translator = kt.load(model)
    return _over(sentences, lambda texts: translator.translate(texts, beam))


def our_graph(model: str, sentences: list[str], beam: int) -> Turn:
    """The model alone, which is the work that CTranslate2 does."""
    one_batch_on_each_core()
    translator = kt.load(model)
    return _over(sentences, lambda texts: translator.alternatives(texts, beam=beam))


def ours_one_by_one(model: str, sentences: list[str], signature: str) -> Turn:
    serve = kt.load(model).saved_model.signatures[signature]
    import tensorflow as tf

    return _over(
        sentences, lambda texts: [serve(tf.constant([t]))["translation"].numpy() for t in texts]
    )


def ctranslate2_function(folder: str, beam: int, workers: int, threads: int) -> Callable:
    import ctranslate2
    import sentencepiece

    engine = ctranslate2.Translator(folder, inter_threads=workers, intra_threads=threads)
    pieces = sentencepiece.SentencePieceProcessor(f"{folder}/tokenizer.model")
    search = {"beam_size": beam, "patience": PATIENCE if beam > 1 else 1}  # So it writes our text.

    def translate(texts: list[str]) -> list[str]:
        tokens = [pieces.encode(text, out_type=str) for text in texts]
        found = engine.translate_batch(tokens, **search, max_batch_size=64)
        return [pieces.decode(result.hypotheses[0]) for result in found]

    return translate


def ctranslate2(folder: str, sentences: list[str], beam: int, cores: int) -> Turn:
    """Its best for a file: one worker of one thread for each core."""
    return _over(sentences, ctranslate2_function(folder, beam, workers=cores, threads=1))


def ctranslate2_one_by_one(folder: str, sentences: list[str], beam: int, threads: int) -> Turn:
    translate = ctranslate2_function(folder, beam, workers=1, threads=threads)
    return _over(sentences, lambda texts: [translate([text]) for text in texts])


def tutorial_loop(model: str, sentences: list[str]) -> Turn:
    """One sentence at a time, in a `tf.function` that runs the whole model for each token."""
    loaded = kt.load(model)
    transformer, marks = loaded.model, loaded.tokenizer
    import tensorflow as tf

    @tf.function(input_signature=[tf.TensorSpec([], tf.string)])
    def translate(text: tf.Tensor) -> tf.Tensor:
        source = tf.concat([marks.encode(text[None]).to_tensor(), [[marks.end_id]]], axis=1)
        target = tf.constant([[marks.start_id]])
        while target[0, -1] != marks.end_id and tf.size(target) < 128:
            tf.autograph.experimental.set_loop_options(
                shape_invariants=[(target, tf.TensorShape([1, None]))]
            )
            best = tf.argmax(transformer((source, target))[:, -1:], -1, tf.int32)
            target = tf.concat([target, best], axis=1)
        return marks.decode(target)

    stream = itertools.cycle(sentences)  # The whole file would take minutes a turn.
    return lambda: len([translate(text) for text in itertools.islice(stream, 20)])

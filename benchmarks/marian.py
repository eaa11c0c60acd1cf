"""Translating at OPUS-MT's size, against transformers: `python -m benchmarks.marian`.

The weights are random and never end a sentence, so both write exactly LENGTH tokens for each.
"""

import io
import json
import tempfile
from pathlib import Path

import sentencepiece

import keras_transformer as kt
from benchmarks.timing import Turn, machine, print_table, take_turns
from keras_transformer.process import one_batch_on_each_core

VOCABULARY, LENGTH, SENTENCES = 65_001, 24, 128


def write_checkpoint(folder: Path) -> None:
    from transformers import MarianConfig, MarianMTModel

    proto = io.BytesIO()
    texts = (source for source, _ in kt.read_corpus("multi30k"))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=texts, model_writer=proto, vocab_size=6000, minloglevel=2
    )
    for side in ("source", "target"):
        (folder / f"{side}.spm").write_bytes(proto.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue())
    tokens = ["</s>", "<unk>", *pieces.id_to_piece(list(range(3, 6000)))]
    tokens += [*(f"▁spare{n}" for n in range(VOCABULARY - 1 - len(tokens))), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    stack = {"layers": 6, "attention_heads": 8, "ffn_dim": 2048}
    config = MarianConfig(
        vocab_size=VOCABULARY,
        d_model=512,
        activation_function="swish",
        scale_embedding=True,
        pad_token_id=VOCABULARY - 1,
        decoder_start_token_id=VOCABULARY - 1,
        **{f"{side}_{size}": n for side in ("encoder", "decoder") for size, n in stack.items()},
    )
    model = MarianMTModel(config)
    model.final_logits_bias[0, config.eos_token_id] = -1e4
    model.save_pretrained(folder)


def ours(folder: str, sentences: list[str], beam: int) -> Turn:
    one_batch_on_each_core()
    read = kt.load(folder)
    parts = read.model, read.tokenizer, read.target_tokenizer
    translator = kt.Translator(
        *parts, max_tokens=LENGTH, length_ratio=LENGTH, published_search=True
    )

    def turn() -> float:
        return sum(best.truncated for (best,) in translator.alternatives(sentences, beam=beam))

    return turn


def transformers(folder: str, sentences: list[str], beam: int, batch_size: int) -> Turn:
    import torch
    from transformers import MarianMTModel, MarianTokenizer

    model = MarianMTModel.from_pretrained(folder).eval()
    tokenizer = MarianTokenizer.from_pretrained(folder)
    options = {"padding": True, "truncation": True, "max_length": LENGTH, "return_tensors": "pt"}

    @torch.inference_mode()
    def turn() -> float:
        texts, ordered = [], sorted(sentences, key=len)
        for start in range(0, len(ordered), batch_size):
            batch = tokenizer(ordered[start : start + batch_size], **options)
            ids = model.generate(**batch, num_beams=beam, max_new_tokens=LENGTH)
            texts += tokenizer.batch_decode(ids, skip_special_tokens=True)
        return len(texts)

    return turn


def compare(rounds: int = 3) -> dict[str, float]:
    """Prints the tables, and returns our speed over that of transformers at its better batch."""
    sentences = [source for source, _ in kt.read_corpus("multi30k", split="test")[:SENTENCES]]
    ratios = {}
    with tempfile.TemporaryDirectory() as folder:
        write_checkpoint(Path(folder))
        for beam, name in ((1, "greedy"), (4, "beam 4")):
            shared = {"folder": folder, "sentences": sentences, "beam": beam}
            entries = {"keras_transformer": ("marian.ours", shared)}
            for size in (32, 128):
                entry = ("marian.transformers", shared | {"batch_size": size})
                entries[f"transformers, batches of {size}"] = entry
            results = take_turns(entries, rounds)
            print_table(f"OPUS-MT's size, {name}", "Sentences/s", results)
            mine, *peers = results.values()
            ratios[f"OPUS-MT's size, {name}, against transformers"] = min(map(mine.over, peers))
    return ratios


if __name__ == "__main__":
    print(machine())
    compare()

"""Run in a process of its own: transformers writes Marian checkpoints, and says what they give.

python oracle.py PAIRS.json FOLDER NAME...
"""

import io
import json
import random
import sys
from pathlib import Path

import numpy as np
import sentencepiece
import torch
from transformers import MarianConfig, MarianMTModel, MarianTokenizer

PREFIXES = [">>cmn_Hans<<", ">>cmn_Hant<<"]
KINDS = {
    "classic": {},
    "big": {"activation_function": "relu", "encoder_attention_heads": 2},
    "unscaled": {"scale_embedding": False, "activation_function": "gelu"},
    "two-vocabularies": {"share_encoder_decoder_embeddings": False},
    "shallow-decoder": {"decoder_layers": 1},
    "untied": {"tie_word_embeddings": False},
}


def write_tokenizer(folder, pairs, kind):
    """As in OPUS-MT: the end is 0, padding is last, and ids are not SentencePiece's own."""
    sides = []
    for name, texts in zip(("source", "target"), zip(*pairs, strict=True), strict=True):
        proto = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=proto,
            vocab_size=len(set("".join(texts))) + 200,
            hard_vocab_limit=False,
            character_coverage=0.995,
            minloglevel=2,
        )
        (folder / f"{name}.spm").write_bytes(proto.getvalue())
        model = sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue())
        sides.append(model.id_to_piece(list(range(3, model.vocab_size() - 1))))  # One is unlisted.
    separate = kind == "two-vocabularies"
    size = max(map(len, sides))
    if separate:  # transformers needs one padding id for both.
        lists = [[*side, *(f"spare{n}" for n in range(size - len(side)))] for side in sides]
    else:
        lists = [[*dict.fromkeys(sides[0] + sides[1]), *PREFIXES * (kind == "classic")]]
    for name, pieces in zip(("vocab.json", "target_vocab.json"), lists, strict=False):
        random.Random(0).shuffle(pieces)
        ids = {piece: n for n, piece in enumerate(["</s>", "<unk>", *pieces, "<pad>"])}
        (folder / name).write_text(json.dumps(ids))
    tokenizer = MarianTokenizer(
        *(str(folder / name) for name in ("source.spm", "target.spm", "vocab.json")),
        target_vocab_file=str(folder / "target_vocab.json") if separate else None,
        separate_vocabs=separate,
        source_lang="eng",
        target_lang="zho",
    )
    tokenizer.save_pretrained(folder)
    return tokenizer


def make_model(size, **changes):
    settings = {
        "d_model": 32,
        "encoder_layers": 2,
        "encoder_attention_heads": 4,
        "encoder_ffn_dim": 48,
        "activation_function": "swish",
        "scale_embedding": True,
        "dropout": 0.0,
        "init_std": 0.1,
    } | changes
    alike = {k.replace("en", "de", 1): v for k, v in settings.items() if "encoder_" in k[:8]}
    settings = alike | settings
    marks = {"pad_token_id": size - 1, "decoder_start_token_id": size - 1}
    model = MarianMTModel(MarianConfig(vocab_size=size, **marks, **settings))
    with torch.no_grad():  # No bias or norm stays at its start, where a mix-up would not show.
        for weight in [*model.parameters(), model.final_logits_bias]:
            if weight.squeeze().ndim == 1:
                weight += 0.1 * torch.randn_like(weight)
    return model


def encode(tokenizer, pairs):
    sources, targets = map(list, zip(*pairs, strict=True))
    batch = tokenizer(sources, text_target=targets, padding=True, return_tensors="pt")
    batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
    return batch


def train(model, tokenizer, pairs, steps):
    optimizer = torch.optim.Adam(model.parameters(), 5e-3)
    for _ in range(steps):
        model(**encode(tokenizer, random.sample(pairs, 24))).loss.backward()
        optimizer.step()
        optimizer.zero_grad()


def translate(model, tokenizer, sources):
    """Greedy, under our limits: at least one token, and at most 3 for each source token + 10."""
    texts = []
    for start in range(0, len(sources), 100):
        batch = tokenizer(sources[start : start + 100], padding=True, return_tensors="pt")
        limits = (3 * batch["attention_mask"].sum(1) + 10).clamp(max=256).tolist()
        ids = model.generate(
            **batch,
            num_beams=1,
            min_new_tokens=1,
            max_new_tokens=max(limits) + 1,
            suppress_tokens=[tokenizer.pad_token_id],
        )
        rows = [row[: limit + 1] for row, limit in zip(ids, limits, strict=True)]
        texts += tokenizer.batch_decode(rows, skip_special_tokens=True)
    return texts


def main(path, root, *kinds):
    torch.set_num_threads(1)
    given = json.loads(Path(path).read_text())
    for kind in kinds:
        torch.manual_seed(0)
        random.seed(0)
        folder = Path(root, kind)
        folder.mkdir()
        tokenizer = write_tokenizer(folder, given["train"], kind)
        prefix = f"{PREFIXES[0]} " * (kind == "classic")
        pairs, test = ([(prefix + s, t) for s, t in given[name]] for name in ("train", "test"))
        model = make_model(tokenizer.vocab_size, **KINDS[kind])
        train(model, tokenizer, pairs, steps=250 if kind == "classic" else 0)
        model.eval().save_pretrained(folder)

        sources, targets = map(list, zip(*test, strict=True))
        expected = tokenizer(sources, text_target=targets).data
        with torch.no_grad():
            np.save(folder / "logits.npy", model(**encode(tokenizer, test[:16])).logits.numpy())
            expected["texts"] = translate(model, tokenizer, sources) if kind == "classic" else []
        (folder / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Run in a process of its own: what transformers gives for T5 and BART, small ones or real ones.

python oracle_t5_bart.py PAIRS.json FOLDER NAME...
"""

import io
import json
import random
import sys
from pathlib import Path

import numpy as np
import sentencepiece
import tokenizers
import torch
import transformers

GERMAN, FRENCH = "translate English to German: ", "translate English to French: "
SEARCH = {"num_beams": 3, "max_length": 12, "early_stopping": True}
SUMMARY = {"num_beams": 3, "length_penalty": 2.0, "min_length": 6, "max_length": 14}
SUMMARY |= {"no_repeat_ngram_size": 2, "early_stopping": False}


def small_t5(folder, texts, **changes):
    proto = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*texts, *[GERMAN, FRENCH, "summarize: question: context:"] * 9]),
        model_writer=proto,
        vocab_size=120,
        hard_vocab_limit=False,
        minloglevel=2,
        **{"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1},
    )
    (folder / "spiece.model").write_bytes(proto.getvalue())
    tokenizer = transformers.T5Tokenizer.from_pretrained(folder, extra_ids=0)
    tasks = {
        "translation_en_to_de": {"prefix": GERMAN, **SEARCH},
        "translation_en_to_fr": {"prefix": FRENCH, **SEARCH},
        "summarization": {"prefix": "summarize: ", **SUMMARY},
    }
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4} | changes
    config = transformers.T5Config(
        vocab_size=len(tokenizer) + 3,  # The real table has spare rows too.
        relative_attention_num_buckets=8,
        relative_attention_max_distance=12,
        decoder_start_token_id=0,
        dropout_rate=0.0,
        n_positions=64,
        task_specific_params=tasks,
        **sizes,
    )
    model = transformers.T5ForConditionalGeneration(config)
    if changes:  # transformers ties it whatever the config says, unless the file has another.
        model.lm_head.weight = torch.nn.Parameter(0.2 * torch.randn_like(model.lm_head.weight))
    return tokenizer, model


def small_bart(folder, texts):
    pieces = tokenizers.ByteLevelBPETokenizer()
    marks = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    pieces.train_from_iterator(texts, 330, special_tokens=marks, show_progress=False)
    pieces.save_model(str(folder))
    tokenizer = transformers.BartTokenizer.from_pretrained(folder)
    stack = {"layers": 2, "attention_heads": 4, "ffn_dim": 48}
    config = transformers.BartConfig(
        vocab_size=len(tokenizer),
        d_model=32,
        dropout=0.0,
        init_std=0.1,
        max_position_embeddings=64,
        task_specific_params={"summarization": SUMMARY},
        **{f"{side}_{size}": n for side in ("encoder", "decoder") for size, n in stack.items()},
    )
    model = transformers.BartForConditionalGeneration(config)
    model.generation_config.forced_bos_token_id = 0
    model.generation_config.forced_eos_token_id = None
    return tokenizer, model


FLAN = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
SMALL = {
    "t5": small_t5,
    "flan": lambda *a: small_t5(*a, **FLAN, num_heads=3, num_decoder_layers=1),
    "bart": small_bart,
}


def encode(tokenizer, prefix, pairs):
    sources, targets = [prefix + s for s, _ in pairs], [t for _, t in pairs]
    batch = tokenizer(sources, text_target=targets, padding=True, return_tensors="pt")
    batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
    return batch


def write_small(folder, kind, pairs):
    """Trained just enough that what it writes depends on the source, and ends."""
    tokenizer, model = SMALL[kind](folder, [text for pair in pairs for text in pair])
    optimizer = torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(70):
        prefix = "" if kind == "bart" else random.choice([GERMAN, "summarize: "])
        model(**encode(tokenizer, prefix, random.sample(pairs, 16))).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


@torch.no_grad()
def record(name, folder, pairs):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name).eval()
    expected = tokenizer([s for s, _ in pairs], text_target=[t for _, t in pairs]).data
    np.save(folder / "logits.npy", model(**encode(tokenizer, "", pairs[:6])).logits.numpy())
    for task in ("translation_en_to_de", "summarization") if name == str(folder) else ():
        if options := dict(model.config.task_specific_params.get(task, {})):
            batch = encode(tokenizer, options.pop("prefix", ""), pairs)
            del batch["labels"]
            for beam in (1, options.pop("num_beams")):
                ids = model.generate(**batch, **options, num_beams=beam)
                texts = tokenizer.batch_decode(ids, skip_special_tokens=True)
                expected[f"{task} {beam}"] = [text.strip() for text in texts]
    (folder / "expected.json").write_text(json.dumps(expected))


def main(path, root, *names):
    torch.set_num_threads(1)
    given = json.loads(Path(path).read_text())
    for name in names:
        torch.manual_seed(0)
        random.seed(0)
        (folder := Path(root, name)).mkdir(parents=True)
        if name in SMALL:
            write_small(folder, name, given["train"])
        record(str(folder) if name in SMALL else name, folder, given["test"])


if __name__ == "__main__":
    main(*sys.argv[1:])

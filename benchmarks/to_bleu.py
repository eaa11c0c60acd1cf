"""Time from the command to 35 BLEU on Multi30k's validation set: `python -m benchmarks.to_bleu`.

A learning rate falls to zero over a run, so each contender has a budget of steps that just reaches
the goal. Its clock runs from the start of a fresh process to its last step, so reading, learning a
vocabulary and compiling all count. Both are then scored by greedy search.
"""

import argparse
import io
import itertools
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from functools import partial
from typing import Any
from unittest import mock

import keras_transformer as kt
from benchmarks.timing import has_bfloat16, keep_freed_memory, machine

GOAL, CORPUS = 35, "multi30k-tok"
OUR_STEPS, PEER_STEPS, SAMPLED = 700, 880, 1536
PAD, START, END = 0, 2, 3


def peer(steps: int, sampled: int, muon: bool) -> None:
    """`nn.Transformer` with our sizes, schedule and dropout, and PyTorch's own Muon."""
    import sentencepiece
    import torch

    from benchmarks.torch_peer import Model, bucketed, loss_of, sampled_loss_of

    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    pairs, proto = kt.read_corpus(CORPUS).pairs, io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=itertools.chain(*pairs),
        model_writer=proto,
        model_type="bpe",
        vocab_size=8000,
        character_coverage=1.0,
        minloglevel=2,
        **{"pad_id": PAD, "unk_id": 1, "bos_id": START, "eos_id": END},
    )
    pieces = sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue())
    sides = (pieces.encode(list(side)) for side in zip(*pairs, strict=True))
    batches = bucketed([([*s, END], [START, *t, END]) for s, t in zip(*sides, strict=True)])
    sizes = {"num_layers": 4, "d_model": 128, "num_heads": 4, "dff": 256, "norm_first": True}
    model = Model(8000, sizes | {"dropout_rate": 0.01 * steps / len(batches)})
    torch.nn.init.normal_(model.embedding.weight, std=0.5 * 128**-0.5)

    matrices = [w for w in model.transformer.parameters() if w.dim() == 2]
    vectors = [w for w in model.transformer.parameters() if w.dim() == 1]
    groups = [{"params": [model.embedding.weight]}, {"params": vectors, "weight_decay": 0}]
    rates = {"lr": 1e-2 if muon else 4e-3, "weight_decay": 0.2}
    adam = rates | {"betas": (0.9, 0.98), "fused": True}
    optimizers = [
        torch.optim.AdamW(groups, **adam),
        torch.optim.Muon(matrices, **rates, adjust_lr_fn="match_rms_adamw")
        if muon
        else torch.optim.AdamW(matrices, **adam),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            each, lambda n: min((n + 1) / 100, 1, (steps - n) / (0.9 * steps))
        )
        for each in optimizers
    ]
    epochs = (random.Random(n).sample(batches, len(batches)) for n in itertools.count())
    loss = partial(sampled_loss_of, size=sampled) if sampled else loss_of
    # Its Muon works in bfloat16, which a CPU without it would emulate.
    in_float32 = mock.patch.object(torch.Tensor, "bfloat16", torch.Tensor.clone)
    with nullcontext() if has_bfloat16() else in_float32:
        for source, target in itertools.islice(itertools.chain.from_iterable(epochs), steps):
            model.zero_grad()
            loss(model, source, target).backward()
            for each in (*optimizers, *schedules):
                each.step()
    print(f"step {steps:,}/{steps:,}", flush=True)
    print(f"BLEU {_greedy_bleu(model.eval(), pieces):.1f}", flush=True)


def _greedy_bleu(model: Any, pieces: Any) -> float:
    import sacrebleu
    import torch

    from benchmarks.torch_peer import padded

    pairs, written = sorted(kt.read_corpus(CORPUS, split="valid"), key=lambda x: len(x[0])), []
    for first in range(0, len(pairs), 32):
        source = padded([*pieces.encode(text), END] for text, _ in pairs[first : first + 32])
        target = torch.full((len(source), 1), START)
        while not (target == END).any(1).all() and target.shape[1] < 1.5 * source.shape[1] + 10:
            with torch.no_grad():
                target = torch.cat([target, model(source, target)[:, -1:].argmax(-1)], 1)
        written += [pieces.decode(row[: [*row, END].index(END)]) for row in target.tolist()]
    references = [[reference for _, reference in pairs]]
    return sacrebleu.corpus_bleu(written, references, tokenize="none", force=True).score


def timed(name: str, steps: int, *arguments: str) -> float:
    """Prints a row for a Python command that prints its last step, and then its BLEU."""
    began, command = time.perf_counter(), [sys.executable, "-u", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        lines = map(bytes.decode, process.stdout)
        if not any(f"step {steps:,}/" in line for line in lines):
            sys.exit(f"This failed: {' '.join(command)}")
        minutes = (time.perf_counter() - began) / 60
        bleu = next(float(x[1]) for line in lines if (x := re.search(r"BLEU ([\d.]+)", line)))
        process.kill()
    missed = "" if bleu >= GOAL else ", short of the goal"
    print(f"| {name} | {steps:,} | {bleu:.1f}{missed} | {minutes:.2f} |", flush=True)
    return minutes


def compare(
    our_steps: int = OUR_STEPS,
    peer_steps: int = PEER_STEPS,
    sampled_softmax: int = SAMPLED,
    adam: bool = False,
) -> None:
    print(f"\n### To {GOAL} BLEU\n\n| | Steps | BLEU | Minutes |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        train = "train", CORPUS, "--steps", str(our_steps), "--out", f"{scratch}/run"
        flags = "--sampled-softmax", str(sampled_softmax)
        ours = timed("keras_transformer", our_steps, "-m", "keras_transformer", *train, *flags)
    keep_freed_memory()
    code = f"from benchmarks.to_bleu import peer; peer({peer_steps}, {sampled_softmax}, {not adam})"
    theirs = timed(f"PyTorch, {'AdamW' if adam else 'Muon'}", peer_steps, "-c", code)
    print(f"\nOurs takes {ours / theirs:.2f} of the time.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--our-steps", type=int, default=OUR_STEPS)
    parser.add_argument("--peer-steps", type=int, default=PEER_STEPS)
    parser.add_argument("--sampled-softmax", type=int, default=SAMPLED, help="for both; 0 for none")
    parser.add_argument("--adam", action="store_true", help="give the peer AdamW in place of Muon")
    print(machine())
    compare(**vars(parser.parse_args()))

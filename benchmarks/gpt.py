"""Time to a validation loss of 1.88 on Tiny Shakespeare, by characters: `python -m benchmarks.gpt`.

Each contender trains from scratch in a fresh process. Its clock starts before it imports its
framework, so tokenising, tracing and compiling all count. Only validation does not.
"""

import argparse
import math
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple
from unittest import mock

from benchmarks.timing import keep_freed_memory, machine
from keras_transformer.corpus.datasets.texts import tiny_shakespeare

GOAL = 1.88  # What nanoGPT reports for its CPU recipe, which has the sizes below.
LAYERS, HEADS, WIDTH, LENGTH, BATCH = 4, 4, 128, 64, 12
OUR_STEPS, PEER_STEPS, COMPILED_STEPS = 320, 2000, 200


class Run(NamedTuple):
    steps: int
    loss: float
    first_step_seconds: float
    seconds: float


def ours(train: str, valid: str, steps: int) -> Run:
    """The lesson's model and recipe, with a shorter schedule."""
    began = time.perf_counter()
    import keras_transformer as kt

    tokenizer = kt.Tokenizer.learn(train, characters=True)
    import keras

    keras.utils.set_random_seed(0)
    model = kt.LanguageModel(
        vocab_size=tokenizer.vocab_size,
        num_layers=LAYERS,
        d_model=WIDTH,
        num_heads=HEADS,
        dff=4 * WIDTH,
        dropout_rate=0.0,
        norm_first=True,
        positions="rotary",
        max_positions=LENGTH,
    )
    model.build()
    model.compile(**kt.recipe("tiny", steps, label_smoothing=0.0))
    batches = kt.make_text_batches(train, tokenizer, length=LENGTH, batch_size=BATCH)
    times: list[float] = []
    clock = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: times.append(time.perf_counter() - began)
    )
    model.fit(batches.repeat(), steps_per_epoch=steps, shuffle=False, verbose=0, callbacks=[clock])
    seconds = time.perf_counter() - began
    held_out = kt.make_text_batches(valid, tokenizer, length=LENGTH, shuffle=False)
    return Run(
        steps, model.evaluate(held_out, verbose=0, return_dict=True)["loss"], times[0], seconds
    )


def peer(train: str, valid: str, steps: int, compiled: bool = False) -> Run:
    """nanoGPT's recipe. It stops early if it reaches the goal."""
    began = time.perf_counter()
    import torch
    from torch import nn
    from torch.nn import functional

    torch.set_flush_denormal(True)  # As TensorFlow does.
    torch.set_num_threads(os.cpu_count() or 1)
    torch.manual_seed(0)
    id_of = {character: n for n, character in enumerate(sorted(set(train + valid)))}
    train_ids, valid_ids = (torch.tensor([id_of[c] for c in text]) for text in (train, valid))

    def linear(inputs: int, outputs: int, std: float = 0.02) -> nn.Linear:
        layer = nn.Linear(inputs, outputs, bias=False)
        nn.init.normal_(layer.weight, std=std)
        return layer

    class Block(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            small = 0.02 / math.sqrt(2 * LAYERS)  # For what is added to the residual stream.
            self.norm = nn.LayerNorm(WIDTH, bias=False)
            self.project, self.join = linear(WIDTH, 3 * WIDTH), linear(WIDTH, WIDTH, small)
            self.feed_forward = nn.Sequential(
                nn.LayerNorm(WIDTH, bias=False),
                linear(WIDTH, 4 * WIDTH),
                nn.GELU(),
                linear(4 * WIDTH, WIDTH, small),
            )

        def forward(self, x: torch.Tensor) -> torch.Tensor:
            parts = self.project(self.norm(x)).unflatten(-1, (3, HEADS, -1)).unbind(2)
            heads = (part.transpose(1, 2) for part in parts)
            mixed = functional.scaled_dot_product_attention(*heads, is_causal=True)
            x = x + self.join(mixed.transpose(1, 2).flatten(2))
            return x + self.feed_forward(x)

    tokens, positions = (nn.Parameter(0.02 * torch.randn(n, WIDTH)) for n in (len(id_of), LENGTH))
    stack = nn.Sequential(*(Block() for _ in range(LAYERS)), nn.LayerNorm(WIDTH, bias=False))
    weights = [tokens, positions, *stack.parameters()]
    groups = [
        {"params": [w for w in weights if w.dim() == rank], "weight_decay": decay}
        for rank, decay in ((2, 0.1), (1, 0.0))
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    def loss_of(ids: torch.Tensor, starts: torch.Tensor) -> torch.Tensor:
        rows = ids[starts[:, None] + torch.arange(LENGTH + 1)]
        logits = stack(functional.embedding(rows[:, :-1], tokens) + positions) @ tokens.T
        return functional.cross_entropy(logits.flatten(0, 1), rows[:, 1:].flatten())

    @torch.no_grad()
    def validate() -> float:
        starts = torch.arange(0, len(valid_ids) - LENGTH, LENGTH)
        sums = (len(some) * loss_of(valid_ids, some).item() for some in starts.split(64))
        return sum(sums) / len(starts)

    training_loss = torch.compile(loss_of) if compiled else loss_of
    for step in range(1, steps + 1):
        cosine = 0.5 + 0.5 * math.cos(math.pi * (step - 100) / (PEER_STEPS - 100))
        for group in optimizer.param_groups:
            group["lr"] = 1e-3 * step / 100 if step < 100 else 1e-4 + 9e-4 * cosine
        training_loss(train_ids, torch.randint(len(train_ids) - LENGTH, (BATCH,))).backward()
        nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        seconds = time.perf_counter() - began
        if step == 1:
            first_step_seconds = seconds
        if step == steps or (step >= 1500 and step % 100 == 0):
            loss = validate()
            began = time.perf_counter() - seconds  # The clock stood still.
            if loss <= GOAL:
                break
    return Run(step, loss, first_step_seconds, seconds)


def in_a_fresh_process(train: Callable[..., Run], steps: int, **options: bool) -> Run:
    text = tiny_shakespeare()
    cut = int(0.9 * len(text))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(train, text[:cut], text[cut:], steps, **options).result()


def show(name: str, run: Run) -> None:
    loss = "" if math.isnan(run.loss) else f"{run.loss:.3f}"
    times = f"{run.first_step_seconds:.1f} | {run.seconds:.1f}"
    print(f"| {name} | {run.steps:,} | {loss} | {times} |", flush=True)


def compare(our_steps: int = OUR_STEPS, peer_steps: int = PEER_STEPS) -> None:
    print("\n| | Steps | Validation loss | To the first step, s | In all, s |")
    print("|---|--:|--:|--:|--:|")
    show("keras_transformer", own := in_a_fresh_process(ours, our_steps))
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ):
        # PyTorch keeps freed memory, as our allocator does. Like XLA, it compiles from nothing.
        keep_freed_memory()
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = empty
        show("PyTorch", eager := in_a_fresh_process(peer, peer_steps))
        # Compiling changes only the speed, so a few steps say how long all would take.
        few = in_a_fresh_process(peer, min(peer_steps, COMPILED_STEPS), compiled=True)
    step_seconds = (few.seconds - few.first_step_seconds) / (few.steps - 1)
    seconds = few.first_step_seconds + (eager.steps - 1) * step_seconds
    projected = Run(eager.steps, math.nan, few.first_step_seconds, seconds)
    show(f"PyTorch, `torch.compile`, projected from {few.steps} steps", projected)
    print(f"\nOurs takes {own.seconds / min(eager.seconds, seconds):.2f} of the faster one's time.")
    for name, run in (("keras_transformer", own), ("PyTorch", eager)):
        if run.loss > GOAL:
            print(f"{name} did not reach {GOAL}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--our-steps", type=int, default=OUR_STEPS)
    parser.add_argument("--peer-steps", type=int, default=PEER_STEPS)
    print(machine())
    compare(**vars(parser.parse_args()))

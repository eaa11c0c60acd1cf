"""PyTorch's `nn.Transformer` at its best: like lengths together, fused Adam, little dropout."""

import itertools
import math
import random
from collections.abc import Iterable
from typing import Any

import torch
from torch import nn

from benchmarks.timing import Turn


class Model(nn.Module):
    def __init__(self, vocab_size: int, sizes: dict[str, Any]) -> None:
        super().__init__()
        self.d_model, layers = sizes["d_model"], sizes["num_layers"]
        self.embedding = nn.Embedding(vocab_size, self.d_model)
        nn.init.normal_(self.embedding.weight, std=self.d_model**-0.5)
        self.dropout = nn.Dropout(sizes["dropout_rate"])
        self.transformer = nn.Transformer(
            self.d_model,
            sizes["num_heads"],
            layers,
            layers,
            sizes["dff"],
            sizes["dropout_rate"],
            batch_first=True,
            norm_first=sizes["norm_first"],
        )
        # Only the residual dropout, as in ours. The other kinds would slow PyTorch down.
        for module in list(self.transformer.modules()):
            if isinstance(module, nn.MultiheadAttention):
                module.dropout = 0.0
            elif isinstance(module, nn.TransformerEncoderLayer | nn.TransformerDecoderLayer):
                module.dropout = nn.Identity()
        angles = torch.arange(256)[:, None] / 1e4 ** (
            torch.arange(0, self.d_model, 2) / self.d_model
        )
        self.positions = torch.stack([angles.sin(), angles.cos()], -1).flatten(1)

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        return self.dropout(
            self.embedding(ids) * self.d_model**0.5 + self.positions[: ids.shape[1]]
        )

    def forward(self, source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        return self.decoded(source, target) @ self.embedding.weight.T

    def decoded(self, source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        return self.transformer(
            self.embed(source),
            self.embed(target),
            tgt_mask=nn.Transformer.generate_square_subsequent_mask(target.shape[1]),
            tgt_is_causal=True,
            src_key_padding_mask=source == 0,
            memory_key_padding_mask=source == 0,
        )


def bucketed(ids: list) -> list[list[torch.Tensor]]:
    """Sources and targets of like lengths, with room for 2,048 tokens a side, as ours have."""
    groups, longest = [[]], 0
    for pair in sorted(ids, key=lambda pair: (max(map(len, pair)), len(pair[0]), len(pair[1]))):
        longest = max(len(pair[0]), len(pair[1]) - 1)
        if (len(groups[-1]) + 1) * longest > 2048:
            groups.append([])
        groups[-1].append(pair)
    random.Random(0).shuffle(groups)
    return [list(map(padded, zip(*group, strict=True))) for group in groups]


def padded(rows: Iterable[list[int]]) -> torch.Tensor:
    return nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)


def loss_of(model: nn.Module, source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    logits, labels = model(source, target[:, :-1]).flatten(0, 1), target[:, 1:].flatten()
    return nn.functional.cross_entropy(logits, labels, ignore_index=0, label_smoothing=0.1)


def sampled_loss_of(
    model: Model, source: torch.Tensor, target: torch.Tensor, size: int
) -> torch.Tensor:
    """As our sampled softmax: the batch's own tokens, and others that stand for all the rest."""
    labels, vocab_size = target[:, 1:], model.embedding.num_embeddings
    own, columns = labels[labels > 0].unique(return_inverse=True)
    rest = torch.randperm(vocab_size)
    rest = rest[~torch.isin(rest, own)]
    drawn = rest[: size - len(own)]
    x = model.decoded(source, target[:, :-1])[labels > 0]
    bias = torch.zeros(size)
    bias[len(own) :] = math.log(len(rest) / len(drawn))
    logits = nn.functional.linear(x, model.embedding(torch.cat([own, drawn])), bias)
    return nn.functional.cross_entropy(logits, columns, label_smoothing=0.1)


def train(
    ids: list, vocab_size: int, sizes: dict[str, Any], steps: int, bfloat16: bool, compiled: bool
) -> Turn:
    batches = itertools.cycle(bucketed(ids))
    model = Model(vocab_size, sizes)
    forward = torch.compile(model, dynamic=True) if compiled else model
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, (0.9, 0.98), fused=True)

    def turn(steps: int = steps) -> float:
        tokens = 0
        for source, target in itertools.islice(batches, steps):
            with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
                loss = loss_of(forward, source, target)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            tokens += int((source > 0).sum() + (target[:, 1:] > 0).sum())
        return tokens

    turn(1)
    return turn


def matmul(flops_per_token: float) -> Turn:
    """As `ours.matmul`, by PyTorch's BLAS. Intel's MKL is slower on some of AMD's CPUs."""
    x = torch.randn(2048, 2048)
    return lambda: len([(x @ x).shape for _ in range(10)]) * 2 * 2048**3 / flops_per_token

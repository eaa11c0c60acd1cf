"""Training, against PyTorch and stock Keras: `python -m benchmarks.training [PRESET]`."""

import sys
from typing import Any

import keras_transformer as kt
from benchmarks.timing import has_bfloat16, machine, print_table, take_turns


def flops_per_token(ids: list, vocab_size: int, sizes: dict[str, Any]) -> float:
    """The matrix products of a step without padding: two FLOPs a product, and three passes."""
    d, dff, layers = sizes["d_model"], sizes["dff"], sizes["num_layers"]
    products = tokens = 0
    for s, t in ((len(source), len(target) - 1) for source, target in ids):
        dense = s * (6 * d * d + 2 * d * dff) + t * (6 * d * d + 2 * d * dff)
        products += layers * (dense + 2 * d * (s * s + t * t + s * t)) + t * d * vocab_size
        tokens += s + t
    return 6 * products / tokens


def compare(preset: str, rounds: int = 7) -> dict[str, float]:
    """Prints the table, and returns our speed over each peer's."""
    pairs = kt.read_corpus("multi30k-tok").pairs
    tokenizer = kt.Tokenizer.learn(pairs, vocab_size=8000)
    from keras_transformer.models.architecture import PRESETS

    sources, targets = (tokenizer.encode(list(side)).to_list() for side in zip(*pairs, strict=True))
    start, end = tokenizer.start_id, tokenizer.end_id
    ids = [([*s, end], [start, *t, end]) for s, t in zip(sources, targets, strict=True)]
    task = {"ids": ids, "vocab_size": tokenizer.vocab_size, "sizes": vars(PRESETS[preset])}
    small = preset == "tiny"
    steps = {"steps": 10 if small else 2}
    ours = {"pairs": pairs, "proto": tokenizer.proto, "preset": preset, **steps}

    entries = {"keras_transformer": ("ours.train", ours | {"dtype": "float32"})}
    entries["keras_transformer, bfloat16"] = ("ours.train", ours | {"dtype": "mixed_bfloat16"})
    for name, flags in {
        "PyTorch": {"bfloat16": False, "compiled": False},
        "PyTorch, bfloat16": {"bfloat16": True, "compiled": False},
        **({"PyTorch, torch.compile": {"bfloat16": False, "compiled": True}} if small else {}),
    }.items():
        entries[name] = ("torch_peer.train", task | steps | flags)
    if small:
        entries["Stock Keras"] = ("keras_peer.train", task | steps)
    for dtype in ("float32", "bfloat16"):
        limit = {"flops_per_token": flops_per_token(**task), "dtype": dtype}
        entries[f"The limit in {dtype}"] = ("ours.matmul", limit)
    limit = {"flops_per_token": flops_per_token(**task)}
    entries["The limit by PyTorch's BLAS"] = ("torch_peer.matmul", limit)
    if not has_bfloat16():  # It would be emulated, and take many times as long.
        entries = {name: entry for name, entry in entries.items() if "bfloat16" not in name}
    results = take_turns(entries, rounds if small else 3)
    print_table(f"Training `{preset}`", "Real tokens/s", results)

    ours, peer = (
        max((x for name, x in results.items() if name.startswith(side)), key=lambda x: x.rate)
        for side in ("keras_transformer", "PyTorch")
    )
    print(
        f"\nEach at its best: {ours.over(peer):.2f}x the speed, {ours.peak_mb / peer.peak_mb:.2f}x "
        f"the memory, and {ours.start_seconds / peer.start_seconds:.2f}x the start-up."
    )
    ratios = {"against PyTorch": ours.over(peer)}
    if small:
        ratios["against stock Keras"] = ours.over(results["Stock Keras"])
    return {f"Training {preset}, {name}": ratio for name, ratio in ratios.items()}


if __name__ == "__main__":
    print(machine())
    compare(sys.argv[1] if len(sys.argv) > 1 else "tiny")

"""This checkout against another, such as the last release: did a change cost speed?

    python -m benchmarks.other_checkout FOLDER

Both train `tiny` on Multi30k, and translate with their own export of the same shipped weights.
"""

import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.timing import Turn, machine, print_table, take_turns

HERE = Path(__file__).parents[1]


def contender(checkout: str, entry: str, arguments: dict[str, Any]) -> Turn:
    """Nothing in this module may import the package before this has chosen which."""
    sys.path.insert(0, checkout)
    for name in [name for name in sys.modules if name.partition(".")[0] == "benchmarks"]:
        del sys.modules[name]  # Each checkout runs its own entry, which knows its private names.
    module, function = entry.split(".")
    turn = getattr(importlib.import_module(f"benchmarks.{module}"), function)(**arguments)
    assert Path(sys.modules["keras_transformer"].__file__).is_relative_to(checkout)
    return turn


def compare(other: Path, rounds: int = 11) -> None:
    import keras_transformer as kt

    checkouts = {"This checkout": str(HERE), other.name: str(other)}

    def race(title: str, unit: str, entry: str, own: dict, **shared: Any) -> None:
        entries = {
            name: (
                "other_checkout.contender",
                {"checkout": folder, "entry": entry, "arguments": shared | own.get(name, {})},
            )
            for name, folder in checkouts.items()
        }
        print_table(title, unit, take_turns(entries, rounds))

    sentences = [source for source, _ in kt.read_corpus("multi30k-tok", split="test")]
    with tempfile.TemporaryDirectory() as scratch:
        exports = {name: {"model": f"{scratch}/{n}"} for n, name in enumerate(checkouts)}
        for name, folder in checkouts.items():
            export = [
                "export",
                other / "saved_models/multi30k-en-de",  # An older format opens in both.
                "--out",
                exports[name]["model"],
            ]
            command = [sys.executable, "-m", "keras_transformer", *export]
            env = os.environ | {"PYTHONPATH": folder}
            subprocess.run(command, cwd=scratch, env=env, check=True, capture_output=True)
        for beam in (1, 4):
            title = f"1,000 lines, beam {beam}"
            race(title, "Sentences/s", "decoders.ours", exports, sentences=sentences, beam=beam)
        for signature in ("serving_default", "compiled"):
            title, some = f"One sentence at a time, `{signature}`", sentences[:40]
            entry = "decoders.ours_one_by_one"
            race(title, "Sentences/s", entry, exports, sentences=some, signature=signature)

    pairs = kt.read_corpus("multi30k-tok").pairs
    proto = kt.Tokenizer.learn(pairs, vocab_size=8000).proto
    recipe = {"preset": "tiny", "steps": 8, "dtype": "float32"}
    race("Training `tiny`", "Real tokens/s", "ours.train", {}, pairs=pairs, proto=proto, **recipe)


if __name__ == "__main__":
    print(machine())
    compare(Path(sys.argv[1]).resolve())

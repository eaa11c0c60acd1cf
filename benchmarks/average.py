"""A fine-tuned model's weights, averaged with those that it began from (Wortsman et al., 2022).

python -m benchmarks.average BEFORE AFTER OUT

It brings back some of what fine-tuning made the model forget.
"""

import sys

import keras_transformer as kt

SHARE_BEFORE = 0.15  # On validation data, more helps FLORES and costs the behavioural cases.


def average(before: str, after: str, out: str) -> None:
    """The model is `before`'s, with its dropout rate, which `train --init` will inherit."""
    model, tuned = kt.load(before).model, kt.load(after)
    weights = zip(model.get_weights(), tuned.model.get_weights(), strict=True)
    model.set_weights([new + SHARE_BEFORE * (old - new) for old, new in weights])
    translator = kt.Translator(model, tuned.tokenizer, **vars(tuned.settings))
    translator.origin = tuned.origin
    print(kt.export(translator, out))


if __name__ == "__main__":
    average(*sys.argv[1:])

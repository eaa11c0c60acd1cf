"""The models that a run's checkpoints stand for."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from keras_transformer.decoding.translator import Translator
from keras_transformer.errors import InputError
from keras_transformer.saving.model_state import average, rebuild, set_weights, weights_hash
from keras_transformer.saving.provenance import Origin
from keras_transformer.saving.tokenizers import SOURCE, TARGET, Tokenizers, read_tokenizers
from keras_transformer.storage.run_folder import RunFolder


def tokenizers_of(run: RunFolder) -> Tokenizers | None:
    names = [name for name in (SOURCE, TARGET) if (run.path / name).is_file()]
    try:
        return read_tokenizers(run.path, names) if SOURCE in names else None
    except (RuntimeError, ValueError, TypeError, tf.errors.OpError):
        raise InputError(
            f"{run.path / SOURCE} is damaged. Delete it, and train will make it again."
        ) from None


def from_checkpoints(run: RunFolder) -> Translator:
    """The weights that the run chose to export or, until it has, its last good checkpoint."""
    settings, tokenizers = run.read_settings(), tokenizers_of(run)
    weights, notes = _weights(run, settings.get("chosen"))
    if tokenizers is None:
        raise InputError(f"{run.path / SOURCE} is missing. Repeat the run's train command.")
    model = rebuild(settings["plan"]["model"])
    set_weights(model, weights)
    translator = Translator(model, *tokenizers, **settings["plan"]["translator"])
    translator.provenance.update(settings["provenance"], **notes)
    translator.origin = Origin(str(run.path), weights_hash(model), dict(translator.provenance))
    return translator


def _weights(run: RunFolder, chosen: dict[str, Any] | None) -> tuple[Mapping, dict]:
    if chosen:
        found = list(filter(None, map(run.checkpoints.read, chosen["steps"])))
        if len(found) == len(chosen["steps"]):
            return average([checkpoint.weights for checkpoint in found]), chosen
    if last := run.checkpoints.last_good():
        return last.weights, {"step": last.step}
    raise InputError(f"The run in {run.path} has no checkpoint yet. Let it train first.")

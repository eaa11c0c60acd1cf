"""Opening a MODEL on TensorFlow: a published checkpoint, a SavedModel, or a run's checkpoints."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf

from keras_transformer.decoding.translator import Translator
from keras_transformer.errors import InputError
from keras_transformer.exporting.model_state import (
    SOURCE,
    TARGET,
    Origin,
    Tokenizers,
    average,
    read_tokenizers,
    rebuild,
    set_weights,
)
from keras_transformer.exporting.run_folder import RunFolder
from keras_transformer.exporting.saved_model import EXTRAS, LoadedTranslator
from keras_transformer.exporting.versions import versions
from keras_transformer.hub import Repository
from keras_transformer.layers.weights import weights_hash
from keras_transformer.models.pretrained.families import FAMILIES, read_translator
from keras_transformer.shipped import is_published, locate


def load_for(
    task: str | None, model: str | os.PathLike, prefix: str | None, target_lang: str | None
) -> Translator | LoadedTranslator:
    """If a checkpoint cannot do the task, that shows before its weights are downloaded."""
    place, task = locate(model), task or (target_lang and "translate")
    if is_published(place):
        published = read_translator(Repository(str(place)), prefix, task, target_lang)
        sha256 = weights_hash(published.model)
        published.origin = Origin(str(place), sha256, dict(published.provenance))
        return published
    if prefix is not None:
        raise InputError(
            f"{model} is no published checkpoint. An export keeps the prefix that it was made "
            "with, so leave --prefix out."
        )
    translator = _open(Path(place))
    return translator.for_task(task, target_lang) if task else translator


def check_task(task: str, name: str, prefix: str | None, target_lang: str | None) -> None:
    """Whether a checkpoint can do it, by its small files alone."""
    repository = Repository(name)
    if read := FAMILIES.get(str(repository.family)):
        read(repository, prefix).settings.for_task(task, target_lang)


def _open(folder: Path) -> Translator | LoadedTranslator:
    run, around = RunFolder(folder), RunFolder(folder.parent)
    if around.started and folder == around.checkpoints.folder:
        return from_checkpoints(around)
    if _is_export(folder):
        return LoadedTranslator(folder)
    if numbered := versions(run.exports if run.started else folder):
        return _open(numbered[max(numbered)])
    if (folder / "model.bin").is_file():
        raise InputError(
            f"{folder} is for CTranslate2, and this needs TensorFlow. Give the model that it was "
            "exported from."
        )
    if run.started:
        return from_checkpoints(run)
    raise InputError(
        f"{folder} holds no model. Give the --out folder of `train`, `demo` or `export`, a "
        "SavedModel inside it, or a published checkpoint with its config.json."
    )


def _is_export(folder: Path) -> bool:
    """Whole or not. A run exports nothing but SavedModels."""
    has_a_part = any((folder / name).exists() for name in ("saved_model.pb", EXTRAS))
    return has_a_part or RunFolder.of_export(folder) is not None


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

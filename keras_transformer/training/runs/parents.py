"""A run that began from a shipped model goes on when a later release replaces that model."""

from pathlib import Path
from typing import Any

from keras_transformer import shipped
from keras_transformer.exporting.run_folder import RunFolder
from keras_transformer.layers.weights import weights_hash
from keras_transformer.training.runs.options import Options
from keras_transformer.training.runs.plan import Parent


def outlived_parent(run: Path, options: Options, parent: Parent) -> dict[str, Any] | None:
    """The run's settings, if it began from other weights of this name and no longer needs them."""
    folder, place = RunFolder(run), shipped.locate(str(options.init))
    is_shipped = Path(place).resolve().is_relative_to(shipped.FOLDER.resolve())
    if not (is_shipped and folder.started) or options.lora:
        return None
    settings = folder.read_settings()
    request = settings["request"]
    is_replaced = request["parent weights"] != weights_hash(parent.model)
    has_own_weights = folder.checkpoints.steps() or folder.exports.is_dir()
    is_same_name = request["options"].get("init") == options.init
    return settings if is_replaced and is_same_name and has_own_weights else None

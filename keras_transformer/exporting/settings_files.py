"""The JSON files that describe a run or an export: their format versions, and what they hold."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

from keras_transformer.atomic import replacing
from keras_transformer.errors import InputError

EXPORT_VERSION = 3
GENERATOR_VERSION = 1

# What version 1 stores of a Transformer. If one were lost, its default would pass for it.
_TRANSFORMER_ARGUMENTS = (
    *("num_layers", "d_model", "num_heads", "dff", "input_vocab_size", "target_vocab_size"),
    *("dropout_rate", "norm_first", "tie_embeddings", "logits_bias", "activation", "epsilon"),
    *("positions", "max_positions", "pad_id"),
)


class StoredModel(pydantic.BaseModel):
    class_name: str = pydantic.Field(alias="class")
    arguments: dict[str, Any]

    @pydantic.model_validator(mode="after")
    def _is_whole(self) -> "StoredModel":
        if self.class_name == "keras_transformer>Transformer":
            for name in _TRANSFORMER_ARGUMENTS:
                if name not in self.arguments:
                    raise ValueError(f"its arguments lack {name}")
        return self


class StoredTask(pydantic.BaseModel, extra="forbid"):
    task: Literal["translate", "summarize", "answer"] | None
    prefix: str
    source_lang: str | None
    target_lang: str | None
    beam: int
    length_penalty: float
    length_ratio: float
    min_output_tokens: int
    max_output_tokens: int
    no_repeat_ngram: int
    early_stopping: bool


class StoredTranslator(StoredTask):
    max_tokens: int
    simplified: bool
    source_scripts: list[str]
    letters: str
    tasks: list[StoredTask]
    published_search: bool
    first_id: int | None
    forced_end: bool
    repetition_penalty: pydantic.PositiveFloat
    bad_words: list[Annotated[list[pydantic.NonNegativeInt], pydantic.Field(min_length=1)]]
    renormalize: bool


# Version 1, of exports and of runs alike, knew only translation and the paper's search.
_NEW_IN_VERSION_2: dict[str, Any] = {
    **{"task": "translate", "prefix": "", "tasks": [], "letters": "", "first_id": None},
    **{"min_output_tokens": 1, "max_output_tokens": 0, "no_repeat_ngram": 0},
    **{"published_search": False, "early_stopping": False},
}
# Exports before version 3, and runs before version 4, knew fewer of a checkpoint's settings.
_NEWER_RULES = {
    "forced_end": False,
    "repetition_penalty": 1.0,
    "bad_words": [],
    "renormalize": False,
}


class Description(pydantic.BaseModel):
    """Of an export in either format."""

    model: StoredModel
    tokenizers: list[str] = pydantic.Field(min_length=1)
    translator: StoredTranslator
    provenance: dict[str, Any]


class ExportSettings(Description):
    weights: list[str]


class GeneratorSettings(pydantic.BaseModel):
    model: StoredModel
    tokenizers: list[str] = pydantic.Field(min_length=1)
    max_tokens: pydantic.PositiveInt
    weights: list[str]


class StoredPlan(pydantic.BaseModel):
    model: StoredModel
    translator: StoredTranslator
    batch_tokens: int
    learning_rate: float | None
    consistency: float
    precision: str
    steps: int
    sampled_softmax: int


class StoredFile(pydantic.BaseModel):
    weight: float
    sha256: str


class StoredRequest(pydantic.BaseModel):
    options: dict[str, Any]
    parent_weights: str | None = pydantic.Field(alias="parent weights")
    languages: tuple[str | None, str | None]
    training_pairs: dict[str, Any] = pydantic.Field(alias="training pairs")
    validation_pairs: dict[str, Any] = pydantic.Field(alias="validation pairs")
    files: dict[str, StoredFile] | None  # None for a run that began before version 3.


class RunSettings(pydantic.BaseModel):
    request: StoredRequest
    provenance: dict[str, Any]
    plan: StoredPlan


class DamagedFile(InputError):
    def __init__(self, path: Path, cause: object) -> None:
        self.problem = f"{path} is damaged ({cause})."
        super().__init__(f"{self.problem} Restore it from a copy.")


def write_settings(path: Path, version: int, settings: dict[str, Any]) -> None:
    text = json.dumps({"format_version": version, **settings}, indent=2, ensure_ascii=False)
    with replacing(path) as file:
        file.write(f"{text}\n".encode())


def read_settings(path: Path, newest_version: int, schema: type[pydantic.BaseModel]) -> dict:
    try:
        settings = json.loads(path.read_bytes())
        too_new = settings["format_version"] > newest_version
        if not too_new:
            schema.model_validate(_migrate(settings))
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        cause = f"it lacks {key}" if first["type"] == "missing" else f"{key}: {first['msg']}"
        raise DamagedFile(path, cause) from None
    except KeyError:
        raise DamagedFile(path, "it lacks format_version") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise DamagedFile(path, error) from None
    if too_new:
        raise InputError(
            f"{path} has format version {settings['format_version']}, and this release reads up to "
            f"{newest_version}. Upgrade keras-transformer-mt."
        )
    return settings


def _migrate(settings: dict[str, Any]) -> dict[str, Any]:
    """Bring what was read to the newest version. The file stays as it is."""
    holder = settings.get("plan", settings)
    version = settings.pop("format_version")
    if version < 3 and isinstance(settings.get("request"), dict):
        settings["request"]["files"] = None
        holder["sampled_softmax"] = 0
    if version == 1 and "translator" in holder:
        holder["translator"] = _NEW_IN_VERSION_2 | holder["translator"]
    if version < (4 if "plan" in settings else 3) and "translator" in holder:
        holder["translator"] = _NEWER_RULES | holder["translator"]
    return settings

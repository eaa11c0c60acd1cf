"""A checkpoint's own search settings, as ours."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pydantic
from pydantic import NonNegativeInt, PositiveInt

from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.loader import checked
from keras_transformer.translation.settings import MAX_BEAM, Settings
from keras_transformer.translation.tasks import TASKS

_OLD_DEFAULT = 20  # transformers once wrote this max_length into every config.


class Generation(pydantic.BaseModel, allow_inf_nan=False):
    """The names and defaults are those of transformers. Its lengths count the start mark."""

    num_beams: PositiveInt = 1
    length_penalty: float = 1.0
    min_length: int = pydantic.Field(0, ge=0, lt=2**31)
    max_length: int = pydantic.Field(_OLD_DEFAULT, gt=0, lt=2**31)
    min_new_tokens: int = pydantic.Field(0, ge=0, lt=2**31)
    max_new_tokens: int = pydantic.Field(0, ge=0, lt=2**31)
    no_repeat_ngram_size: int = pydantic.Field(0, ge=0, le=64)
    early_stopping: bool | str = False
    forced_bos_token_id: NonNegativeInt | None = None
    prefix: str = ""


def read_search(
    repository: Repository, task: str, own: Mapping[str, Any] | None = None, **defaults: Any
) -> Settings:
    """A task's `own` settings win over generation_config.json, and that over config.json."""
    sources = [defaults, repository.read_json("config.json")]
    if repository.find("generation_config.json"):
        sources.append(repository.read_json("generation_config.json"))
    given = {key: v for each in (*sources, own or {}) for key, v in each.items() if v is not None}
    found = checked(repository, given, Generation)
    longest = found.max_length - 1 if found.max_length != _OLD_DEFAULT else 0
    usual = replace(Settings(), **TASKS[task].search)
    return replace(
        usual,
        task=task,
        prefix=found.prefix.lstrip(),  # BART's is a space, which `generate` does not add.
        beam=min(found.num_beams, MAX_BEAM),
        length_penalty=found.length_penalty,
        min_output_tokens=max(found.min_new_tokens or found.min_length - 1, 1),
        max_output_tokens=found.max_new_tokens or longest or usual.max_output_tokens,
        no_repeat_ngram=found.no_repeat_ngram_size,
        published_search=True,
        early_stopping=found.early_stopping is True,
        first_id=found.forced_bos_token_id,
    )


def offering(tasks: list[Settings]) -> Settings:
    """A model that does these tasks. The first is chosen, unless there are several targets."""
    first = replace(tasks[0], tasks=[each.as_task() for each in tasks])
    if sum(each.task == "translate" for each in tasks) > 1:
        return replace(first, task=None, prefix="", target_lang=None)
    return first


def with_prefix(repository: Repository, known: list[Settings], prefix: str) -> list[Settings]:
    """With a user's own words before each source, only the user knows what the model does."""
    prefix = f"{prefix.strip()} ".lstrip()
    by_task = {each.task: each for each in reversed(known)}
    found = (by_task.get(task) or read_search(repository, task) for task in TASKS)
    return [replace(each, prefix=prefix, source_lang=None, target_lang=None) for each in found]

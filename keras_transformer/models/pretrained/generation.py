"""A checkpoint's own search settings, as ours."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import pydantic
from pydantic import NonNegativeInt, PositiveFloat

from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.known_keys import SEARCH, Idle, check_keys, unsupported
from keras_transformer.models.pretrained.loader import checked
from keras_transformer.translation.settings import MAX_BEAM, Settings
from keras_transformer.translation.tasks import TASKS

_OLD_DEFAULT = 20  # transformers once wrote this max_length into every config.
Count = Annotated[int, pydantic.Field(ge=0, lt=2**31)]
Ids = Annotated[list[int], pydantic.BeforeValidator(lambda x: x if isinstance(x, list) else [x])]


class Generation(pydantic.BaseModel, allow_inf_nan=False):
    """The names and defaults are those of transformers.

    Its lengths count the start mark, or a language model's prompt.
    """

    num_beams: int = pydantic.Field(1, ge=1, le=MAX_BEAM)
    length_penalty: float = 1.0
    early_stopping: bool = False
    min_length: Count = 0
    max_length: Count = _OLD_DEFAULT
    min_new_tokens: Count | None = None
    max_new_tokens: Count = 0
    no_repeat_ngram_size: int = pydantic.Field(0, ge=0, le=64)
    repetition_penalty: PositiveFloat = 1.0
    bad_words_ids: list[Annotated[list[NonNegativeInt], pydantic.Field(min_length=1)]] = []
    suppress_tokens: list[NonNegativeInt] = []
    renormalize_logits: bool = False
    forced_bos_token_id: NonNegativeInt | None = None
    forced_eos_token_id: Ids = []
    decoder_start_token_id: NonNegativeInt | None = None
    eos_token_id: Ids = []
    top_k: int = 0
    min_p: float = pydantic.Field(0, ge=0, le=1)
    prefix: str = ""

    @property
    def bad_words(self) -> list[list[int]]:
        """Only `suppress_tokens` can forbid an end mark."""
        ends = [[token] for token in self.eos_token_id]
        words = [word for word in self.bad_words_ids if word not in ends]
        return words + [[token] for token in self.suppress_tokens]

    def fewest(self, given: int) -> int:
        """How many tokens must follow so many given ones."""
        return self.min_length - given if self.min_new_tokens is None else self.min_new_tokens

    def most(self, given: int) -> int:
        """How many may. 0 leaves it to us."""
        room = self.max_length - given if self.max_length != _OLD_DEFAULT else 0
        return self.max_new_tokens or max(room, 0)


def generation_keys(repository: Repository) -> tuple[str, dict[str, Any]]:
    """A file's name, and what it sets. As in transformers, config.json is only the fallback."""
    config, file = repository.read_json("config.json"), "generation_config.json"
    file, keys = (
        (file, repository.read_json(file)) if repository.find(file) else ("config.json", config)
    )
    keys = _set(keys)
    if "bos_token_id" in keys and config.get("model_type") in ("t5", "bart", "marian"):
        keys.setdefault("decoder_start_token_id", keys["bos_token_id"])
        is_old = file == "config.json" or keys.get("_from_model_config")
        if is_old and keys.get("force_bos_token_to_be_generated"):
            keys["forced_bos_token_id"] = keys["bos_token_id"]
    # Without the first two a model could not start or stop. The last is not one of `generate`'s.
    fallback = {
        key: config.get(key) for key in ("decoder_start_token_id", "eos_token_id", "prefix")
    }
    return file, _set(fallback) | keys


def _set(keys: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def read_generation(
    repository: Repository, idle: Idle, own: Mapping[str, Any] | None = None, **defaults: Any
) -> Generation:
    """A task's `own` settings win over the checkpoint's, and those over the `defaults`."""
    file, keys = generation_keys(repository)
    config = repository.read_json("config.json")
    is_shared = config.get("share_encoder_decoder_embeddings", True)
    size = (not is_shared and config.get("decoder_vocab_size")) or config["vocab_size"]
    given = defaults
    for name, more in ((file, keys), ("config.json", _set(own or {}))):
        check_keys(repository, name, more, idle)
        found = checked(repository, given := given | more, Generation, name)
        named = {
            "bad_words_ids": [token for word in found.bad_words_ids for token in word],
            "suppress_tokens": found.suppress_tokens,
            "forced_bos_token_id": [found.forced_bos_token_id or 0],
        }
        for key, ids in named.items():
            if max(ids, default=0) >= int(size):
                raise repository.damaged(name, f"{key} has an id outside the vocabulary")
        if found.forced_eos_token_id not in ([], found.eos_token_id):
            raise unsupported(repository, name, "forced_eos_token_id", given["forced_eos_token_id"])
    return found


def read_marks(repository: Repository, pad_id: int, end_id: int) -> tuple[int, int, int]:
    """The ids of padding, start and end. Those that are given are the model's config's."""
    found = read_generation(repository, SEARCH)
    if len(ends := set(found.eos_token_id or [end_id])) > 1:
        raise unsupported(repository, generation_keys(repository)[0], "eos_token_id", ends)
    start_id = found.decoder_start_token_id
    return pad_id, pad_id if start_id is None else start_id, ends.pop()


def read_search(
    repository: Repository, task: str, own: Mapping[str, Any] | None = None, **defaults: Any
) -> Settings:
    found = read_generation(repository, SEARCH, own, **defaults)
    usual = replace(Settings(), **TASKS[task].search)
    return replace(
        usual,
        task=task,
        prefix=found.prefix.lstrip(),  # BART's is a space, which `generate` does not add.
        beam=found.num_beams,
        length_penalty=found.length_penalty,
        min_output_tokens=max(found.fewest(1), 1),
        max_output_tokens=found.most(1) or usual.max_output_tokens,
        no_repeat_ngram=found.no_repeat_ngram_size,
        published_search=True,
        early_stopping=found.early_stopping,
        first_id=found.forced_bos_token_id,
        forced_end=bool(found.forced_eos_token_id),
        repetition_penalty=found.repetition_penalty,
        bad_words=found.bad_words,
        renormalize=found.renormalize_logits,
    )


def check_shared(repository: Repository, tasks: Mapping[str, Mapping[str, Any]]) -> None:
    """One graph does all of a model's tasks, and these settings are built into it."""
    shared = (
        *("repetition_penalty", "bad_words_ids", "suppress_tokens", "renormalize_logits"),
        *("forced_bos_token_id", "forced_eos_token_id", "decoder_start_token_id", "eos_token_id"),
    )
    general = read_generation(repository, SEARCH)
    for name, own in tasks.items():
        found = read_generation(repository, SEARCH, own)
        for key in shared:
            if getattr(found, key) != getattr(general, key):
                raise unsupported(repository, "config.json", f"{name}'s own {key}", own[key])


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

"""From a checkpoint of any family to a Translator or a PublishedGenerator."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial

from keras_transformer.decoding.translator import Translator
from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.bart import read_bart
from keras_transformer.models.pretrained.gpt2 import Gpt2Config, read_gpt2
from keras_transformer.models.pretrained.llama import LlamaConfig, read_llama
from keras_transformer.models.pretrained.marian import read_marian
from keras_transformer.models.pretrained.t5 import read_t5
from keras_transformer.models.pretrained.text_generator import PublishedGenerator
from keras_transformer.translation.notices import LANGUAGE_MODELS

# By the `model_type` of config.json.
FAMILIES: dict[str, Callable] = {
    "t5": read_t5,
    "bart": read_bart,
    "marian": read_marian,
    "llama": partial(PublishedGenerator, LlamaConfig, read_llama),
    "gpt2": partial(PublishedGenerator, Gpt2Config, read_gpt2),
}


def read_generator(repository: Repository) -> PublishedGenerator:
    return FAMILIES[repository.family](repository)


def read_translator(
    repository: Repository,
    prefix: str | None = None,
    task: str | None = None,
    target_lang: str | None = None,
) -> Translator:
    """The small files come first, so that a mistake shows before the weights are downloaded."""
    family = repository.family
    if not isinstance(family, str) or family not in FAMILIES or family in LANGUAGE_MODELS:
        raise InputError(
            f"{repository.name} has the architecture {family!r:.60}. Give a checkpoint of T5, "
            "FLAN-T5, BART or Marian."
        )
    settings, tokenizers, read_model = FAMILIES[family](repository, prefix)
    if task:
        settings = settings.for_task(task, target_lang)
    source = tokenizers[0]
    settings = replace(settings, source_scripts=list(source.scripts), letters=source.letters)
    translator = Translator(read_model(), *tokenizers, **asdict(settings))
    translator.provenance["published"] = repository.name
    return translator

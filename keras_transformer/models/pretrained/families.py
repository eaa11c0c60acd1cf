"""From a checkpoint of any family that turns text into text to a Translator."""

from dataclasses import asdict, replace

from keras_transformer.decoding.translator import Translator
from keras_transformer.errors import InputError
from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.bart import read_bart
from keras_transformer.models.pretrained.marian import read_marian
from keras_transformer.models.pretrained.t5 import read_t5

FAMILIES = {"t5": read_t5, "bart": read_bart, "marian": read_marian}


def read_translator(
    repository: Repository,
    prefix: str | None = None,
    task: str | None = None,
    target_lang: str | None = None,
) -> Translator:
    """The small files come first, so that a mistake shows before the weights are downloaded."""
    family = repository.family
    if not isinstance(family, str) or family not in FAMILIES:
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

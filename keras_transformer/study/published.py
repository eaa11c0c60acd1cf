"""Opening a published BERT, GPT-2 or ViT by its name."""

from pathlib import Path

import tokenizers

from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.bert import Bert, read_bert
from keras_transformer.models.pretrained.gpt2 import Gpt2, read_gpt2
from keras_transformer.models.pretrained.tokenizer_config import read_tokenizer
from keras_transformer.models.pretrained.vit import Vit, read_vit
from keras_transformer.shipped import HUB


def load_bert(name: str, masked_words: bool = False) -> Bert:
    """A BERT from a folder or from the hub, such as "google-bert/bert-base-uncased".

    With `masked_words`, the model gives logits over the vocabulary in place of hidden states.
    """
    return read_bert(_repository(name), masked_words)


def load_gpt2(name: str) -> Gpt2:
    """A GPT-2, as a `LanguageModel`, from a folder or the hub, such as "distilbert/distilgpt2"."""
    return read_gpt2(_repository(name))


def load_vit(name: str) -> Vit:
    """A ViT classifier, from a folder or the hub, such as "google/vit-base-patch16-224"."""
    return read_vit(_repository(name))


def load_tokenizer(name: str) -> tokenizers.Tokenizer:
    """The tokenizer that was published with a model."""
    return read_tokenizer(_repository(name))


def _repository(name: str) -> Repository:
    name = str(name).removeprefix(HUB)
    return Repository(name if Path(name).expanduser().is_dir() else HUB + name)

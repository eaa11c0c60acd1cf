"""The keys of a checkpoint's settings that change what transformers gives, and that we lack.

Each is listed with the values, besides null, at which it does nothing. Any other value is refused.
The keys that we follow are the fields of a family's config, and of `Generation`. A test puts
every key of the installed transformers in one of these groups, or shows that it changes nothing.
"""

from collections.abc import Mapping
from typing import Any

from keras_transformer.errors import InputError
from keras_transformer.hub import Repository

Idle = Mapping[str, tuple]

_ANY_MODEL: Idle = {
    **dict.fromkeys(("quantization_config", "per_layer_config"), ({},)),
    **dict.fromkeys(("attention_chunk_size", "sliding_window", "is_causal"), ()),
}
_TWO_STACKS: Idle = {**_ANY_MODEL, "is_encoder_decoder": (True,)}
_ONE_STACK: Idle = {**_ANY_MODEL, "is_encoder_decoder": (False,)}
MODEL: Mapping[str, Idle] = {
    **dict.fromkeys(("t5", "bart", "marian"), _TWO_STACKS),
    "gpt2": {**_ONE_STACK, "is_causal": (True,)},
    "llama": {**_ONE_STACK, "is_causal": (True,), "partial_rotary_factor": (1,)},
    "bert": {**_ONE_STACK, "is_causal": (False,), "add_cross_attention": (False,)},
    "vit": {**_ONE_STACK, "is_causal": (False,), "head_dim": ()},
}

# Second names for sizes. In transformers they win over the first.
_BART_NAMES = {
    "hidden_size": "d_model",
    "num_attention_heads": "encoder_attention_heads",
    "num_hidden_layers": "encoder_layers",
}
ALIASES: Mapping[str, Mapping[str, str]] = {
    "t5": {
        "hidden_size": "d_model",
        "num_attention_heads": "num_heads",
        "num_hidden_layers": "num_layers",
        "head_dim": "d_kv",
    },
    "bart": _BART_NAMES,
    "marian": _BART_NAMES,
    "gpt2": {
        "hidden_size": "n_embd",
        "num_attention_heads": "n_head",
        "num_hidden_layers": "n_layer",
        "max_position_embeddings": "n_positions",
    },
}


def _classes(*names: str) -> tuple[str, ...]:
    return tuple(name + ending for name in names for ending in ("", "Fast"))


AS_IN_THE_FILE = (*_classes("PreTrainedTokenizer"), "TokenizersBackend")  # Of tokenizer.json.
BPE_CLEAN_UP = "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output"
_MARKS: Idle = {"eos_token": ("</s>",), "unk_token": ("<unk>",)}
_PROMPTS: Idle = {
    "tokenizer_class": (*_classes("GPT2Tokenizer", "LlamaTokenizer"), *AS_IN_THE_FILE),
    "split_special_tokens": (False,),
    BPE_CLEAN_UP: (False,),
}
TOKENIZER: Mapping[str, Idle] = {
    "t5": {**_MARKS, "tokenizer_class": (*_classes("T5Tokenizer"), *AS_IN_THE_FILE)},
    "bart": {
        "tokenizer_class": (*_classes("BartTokenizer", "RobertaTokenizer"), *AS_IN_THE_FILE),
        "cls_token": ("<s>",),
        "sep_token": ("</s>",),
        "add_prefix_space": (False,),
    },
    "marian": {**_MARKS, "tokenizer_class": ("MarianTokenizer",), "sp_model_kwargs": ({},)},
    "gpt2": _PROMPTS,
    "llama": _PROMPTS,
    "bert": {
        "tokenizer_class": (*_classes("BertTokenizer", "XLMRobertaTokenizer"), *AS_IN_THE_FILE)
    },
}

_ANY_SEARCH: Idle = {
    **dict.fromkeys(("encoder_no_repeat_ngram_size", "penalty_alpha"), (0,)),
    **dict.fromkeys(("encoder_repetition_penalty", "guidance_scale", "num_beam_groups"), (1,)),
    **dict.fromkeys(("begin_suppress_tokens", "sequence_bias", "stop_strings"), ([],)),
    **dict.fromkeys(("constraints", "force_words_ids", "dola_layers", "max_time"), ()),
    **dict.fromkeys(("exponential_decay_length_penalty", "watermarking_config"), ()),
    **dict.fromkeys(("token_healing", "is_assistant", "use_mtp"), (False,)),
    "assistant_ensemble_weight": (),
    "cache_implementation": ("dynamic", "static", "hybrid", "offloaded", "offloaded_static"),
}
SEARCH: Idle = {**_ANY_SEARCH, "do_sample": (False,)}  # Of T5, BART and Marian.
CONTINUING: Idle = {  # Of GPT-2 and Llama.
    **_ANY_SEARCH,
    **dict.fromkeys(("forced_bos_token_id", "forced_eos_token_id"), ()),
    "num_beams": (1,),
}
# These are refused only when a caller asks for a sample.
SAMPLING: Idle = {"typical_p": (1,), "epsilon_cutoff": (0,), "eta_cutoff": (0,), "top_h": ()}

# ViT's pictures are squeezed into a square, with bilinear resampling.
PICTURES: Idle = {
    "image_processor_type": (*_classes("ViTImageProcessor"), "ViTImageProcessorPil"),
    "feature_extractor_type": ("ViTFeatureExtractor",),
    "resample": (2,),
    "do_center_crop": (False,),
    "pad_size": (),
}


def check_keys(repository: Repository, file: str, given: Mapping[str, Any], idle: Idle) -> None:
    for key, values in idle.items():
        if given.get(key) not in (None, *values):
            raise unsupported(repository, file, key, given[key])


def unsupported(repository: Repository, file: str, key: str, value: object) -> InputError:
    return InputError(
        f"{repository.name}: in {file}, {key} {value!r:.60} is not supported, and the results "
        "would not be those that its makers meant. Give another checkpoint, or a folder with a "
        "copy of this one in which you have changed that."
    )

"""A changed value for each key that transformers reads. `oracle_keys.py` tries them one by one.

FOLLOWED ones change what transformers gives, and what we give alike. REFUSED ones are refused by
name. IDLE ones change nothing in transformers. A MISFIT does not suit the weights.
A case is a key and its value, or a key and several `Values`, or `With` other keys.
"""

from typing import Any, NamedTuple

import numpy as np

FOLLOWED, REFUSED, IDLE, MISFIT = "followed", "refused", "idle", "misfit"
MODEL, SEARCH = "config.json", "generation_config.json"
TOKENIZER, PICTURES = "tokenizer_config.json", "preprocessor_config.json"
CLEAN_UP = "clean_up_tokenization_spaces"
BPE_CLEAN_UP = f"{CLEAN_UP}_for_bpe_even_though_it_will_corrupt_output"


class Values(list):
    pass


class With(NamedTuple):
    value: Any
    others: dict


def is_same(one, other):
    """Two results. Their `numbers` are logits or scores."""
    numbers = one["numbers"], other["numbers"]
    is_close = np.shape(numbers[0]) == np.shape(numbers[1]) and np.allclose(*numbers, 0, 2e-3)
    return is_close and one | {"numbers": 0} == other | {"numbers": 0}


def all_at(value, keys):
    return dict.fromkeys(keys.split(), value)


def joined(*groups):
    kinds = (FOLLOWED, REFUSED, IDLE, MISFIT)
    return {kind: {k: v for g in groups for k, v in g.get(kind, {}).items()} for kind in kinds}


ANY_MODEL = {
    IDLE: {
        **all_at(True, "output_hidden_states return_dict"),
        **{"transformers_version": "4.0.0", "architectures": ["Other"], "dtype": "bfloat16"},
        **{"chunk_size_feed_forward": 1, "problem_type": "regression", "label2id": {"a": 0}},
    },
    REFUSED: {
        "quantization_config": {"quant_method": "gptq"},
        "per_layer_config": {"0": {"hidden_act": "relu"}},
        **all_at(2, "sliding_window attention_chunk_size"),
    },
}
_TEXT = {IDLE: {"id2label": {"0": "a"}, "use_cache": False}}
_TWO = {REFUSED: {"is_encoder_decoder": False, "is_causal": True, "pad_token_id": 9}}
_ONE = {REFUSED: {"is_encoder_decoder": True}}
_SIZES = "vocab_size hidden_size intermediate_size"
_BART = {
    FOLLOWED: {"activation_function": "relu"},
    REFUSED: {
        "decoder_attention_heads": 2,
        "decoder_ffn_dim": 8,
        "encoder_attention_heads": 2,
        "encoder_ffn_dim": 8,
    },
    IDLE: {
        **all_at(0.3, "dropout attention_dropout activation_dropout init_std"),
        **all_at(0.3, "encoder_layerdrop decoder_layerdrop"),
        # generation_config.json is there, so these are not read.
        **all_at(5, "bos_token_id eos_token_id decoder_start_token_id forced_eos_token_id"),
        **{"is_decoder": True, "num_beams": 2, "repetition_penalty": 3.0},
    },
    MISFIT: all_at(4, "vocab_size d_model hidden_size encoder_layers decoder_layers")
    | {"num_hidden_layers": 4},
}
_HEADS = {FOLLOWED: {"num_attention_heads": With(2, {"decoder_attention_heads": 2})}}
_ENCODER = {
    FOLLOWED: {"layer_norm_eps": 0.5, "num_attention_heads": 2},
    REFUSED: {"hidden_act": "relu", "is_causal": True},
    IDLE: all_at(0.3, "hidden_dropout_prob attention_probs_dropout_prob initializer_range"),
    MISFIT: all_at(4, "hidden_size intermediate_size num_hidden_layers"),
}
MODELS = {
    "t5": joined(ANY_MODEL, _TEXT, _TWO, {
        FOLLOWED: {
            **{"layer_norm_epsilon": 0.5, "relative_attention_max_distance": 5},
            "feed_forward_proj": With("gelu", {"dense_act_fn": ...}),
            "dense_act_fn": Values(["silu", "gelu_new"]),
            "scale_decoder_outputs": False,
            "tie_word_embeddings": With(False, {"scale_decoder_outputs": ...}),
        },
        IDLE: all_at(0.3, "dropout_rate initializer_factor classifier_dropout")
        | {"is_decoder": True, "eos_token_id": 5, "decoder_start_token_id": 5},
        MISFIT: all_at(6, "vocab_size d_model d_kv d_ff num_layers num_decoder_layers num_heads")
        | all_at(6, "hidden_size head_dim num_hidden_layers num_attention_heads")
        | {"relative_attention_num_buckets": 6, "is_gated_act": True},
    }),
    "bart": joined(ANY_MODEL, _TEXT, _TWO, _BART, _HEADS, {
        FOLLOWED: {"scale_embedding": True},
        REFUSED: {"tie_word_embeddings": False},
        IDLE: {"classifier_dropout": 0.3},
        MISFIT: {"max_position_embeddings": 40},
    }),
    "marian": joined(ANY_MODEL, _TEXT, _TWO, _BART, _HEADS, {
        FOLLOWED: {"scale_embedding": False},
        IDLE: {"max_position_embeddings": 99},
    }),
    "gpt2": joined(ANY_MODEL, _TEXT, _ONE, {
        FOLLOWED: {"n_head": 2, "num_attention_heads": 2, "layer_norm_epsilon": 0.5}
        | all_at(1, "n_layer num_hidden_layers"),
        REFUSED: {"activation_function": "relu", "scale_attn_by_inverse_layer_idx": True}
        | all_at(False, "scale_attn_weights tie_word_embeddings is_causal"),
        IDLE: all_at(0.3, "resid_pdrop embd_pdrop attn_pdrop initializer_range")
        | all_at(False, "summary_use_proj summary_proj_to_labels")
        | all_at(True, "reorder_and_upcast_attn add_cross_attention")
        | all_at(5, "bos_token_id eos_token_id pad_token_id")
        | {"summary_type": "last", "summary_activation": "tanh", "summary_first_dropout": 0.3},
        MISFIT: all_at(12, "vocab_size n_positions n_embd n_inner hidden_size")
        | {"max_position_embeddings": 12},
    }),
    "llama": joined(ANY_MODEL, _TEXT, _ONE, {
        FOLLOWED: {
            "rms_norm_eps": 0.5,
            "rope_parameters": Values([
                {"rope_type": "default", "rope_theta": 5.0},
                {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0}
                | {"high_freq_factor": 4.0},
            ]),
            "rope_scaling": {"type": "linear", "factor": 4.0},
            "rope_theta": With(5.0, {"rope_parameters": ...}),
        },
        REFUSED: all_at(True, "attention_bias mlp_bias")
        | {"hidden_act": "relu", "is_causal": False, "partial_rotary_factor": 0.5}
        | {"rope_scaling": Values({"type": x, "factor": 2.0} for x in ("dynamic", "yarn"))},
        IDLE: all_at(0.3, "attention_dropout initializer_range")
        | all_at(5, "bos_token_id eos_token_id pad_token_id")
        | {"pretraining_tp": 2, "max_position_embeddings": 300},
        MISFIT: all_at(12, f"{_SIZES} num_hidden_layers num_attention_heads head_dim")
        | {"num_key_value_heads": 1, "tie_word_embeddings": False},
    }),
    "bert": joined(ANY_MODEL, _TEXT, _ONE, _ENCODER, {
        REFUSED: {"is_decoder": True, "add_cross_attention": True},
        IDLE: all_at(2, "bos_token_id eos_token_id pad_token_id") | {"classifier_dropout": 0.3},
        MISFIT: all_at(4, "vocab_size max_position_embeddings type_vocab_size"),
    }),
    "vit": joined(ANY_MODEL, _ONE, _ENCODER, {
        FOLLOWED: {"id2label": {"0": "cat", "1": "dog"}},
        REFUSED: {"num_channels": 1, "qkv_bias": False, "head_dim": 2},
        IDLE: {"encoder_stride": 2, "pooler_output_size": 2, "pooler_act": "relu"},
        MISFIT: {"image_size": 8, "patch_size": 2},
    }),
}  # fmt: skip
# These call for other weights. test_marian.py has a checkpoint for each, and "untied-bert" is here.
ELSEWHERE = {
    "marian": {"decoder_vocab_size", "share_encoder_decoder_embeddings", "tie_word_embeddings"}
    | {"separate_vocabs", "source_lang", "target_lang"},
    "bert": {"tie_word_embeddings"},
}


def searches(family, written):
    """`written` are the ids that the unchanged checkpoint writes for the first text."""
    first, second, third = written[:3]
    common = {
        FOLLOWED: {
            "repetition_penalty": Values([3.0, 0.3]),
            "bad_words_ids": Values([[[first]], [[second, third], [7, 8, 9, third]]]),
            "suppress_tokens": [second],
            "no_repeat_ngram_size": 1,
            "max_new_tokens": 3,
        },
        REFUSED: {
            **all_at(2, "encoder_no_repeat_ngram_size num_beam_groups"),
            **all_at(1.5, "encoder_repetition_penalty guidance_scale max_time"),
            **all_at(0.5, "penalty_alpha assistant_ensemble_weight"),
            **all_at(True, "token_healing is_assistant use_mtp"),
            **all_at([[first]], "force_words_ids constraints"),
            **{"begin_suppress_tokens": [first], "sequence_bias": [[[first], -9.0]]},
            **{"stop_strings": ["e"], "dola_layers": "low", "watermarking_config": {"bias": 9.0}},
            **{"exponential_decay_length_penalty": [1, 2.0], "cache_implementation": "quantized"},
            "early_stopping": "never",
        },
        IDLE: {
            **all_at(True, "output_attentions output_hidden_states output_scores output_logits"),
            **all_at(True, "return_dict_in_generate remove_invalid_values disable_compile"),
            **all_at(3, "num_assistant_tokens max_matching_ngram_size max_cache_len"),
            **all_at(3, "assistant_lookbehind target_lookbehind"),
            **all_at(0.5, "assistant_confidence_threshold diversity_penalty"),
            **all_at(0.5, "temperature top_p min_p top_h typical_p epsilon_cutoff eta_cutoff"),
            **all_at(None, "compile_config continuous_batching_config speculation_type"),
            **all_at(None, "assistant_early_exit prompt_lookup_num_tokens prefill_chunk_size"),
            **{"use_cache": False, "low_memory": False, "cache_config": {}, "top_k": 2},
            **{"num_assistant_tokens_schedule": "heuristic", "transformers_version": "4.0.0"},
            **{"num_return_sequences": 1, "bos_token_id": 5, "_from_model_config": True},
        },
    }
    if family in ("gpt2", "llama"):
        ending = {"eos_token_id": [1, second]}
        return joined(common, {
            FOLLOWED: ending | {"max_length": With(8, {"max_new_tokens": ...})}
            | {"min_new_tokens": With(3, ending), "min_length": With(9, ending)},
            REFUSED: {"num_beams": 2} | all_at(5, "forced_bos_token_id forced_eos_token_id"),
            IDLE: {"length_penalty": 2.0, "renormalize_logits": True, "do_sample": True}
            | {"pad_token_id": 1, "decoder_start_token_id": 5},
        })  # fmt: skip
    end, unknown = {"t5": (1, 2), "bart": (2, 0), "marian": (0, 1)}[family]
    return joined(common, {
        FOLLOWED: {
            **{"num_beams": 2, "length_penalty": 2.0, "max_length": 4, "forced_bos_token_id": 9},
            **{"min_length": 9, "min_new_tokens": 8, "decoder_start_token_id": unknown},
            "early_stopping": With(True, {"length_penalty": 4.0}),
            "forced_eos_token_id": With(end, {"max_length": 4}),
            "renormalize_logits": With(True, {"bad_words_ids": [[second]]}),
            "bos_token_id": With(unknown, {"decoder_start_token_id": ...}),
        },
        REFUSED: {"do_sample": True, "num_beams": 99, "eos_token_id": Values([9, [end, 9]])}
        | {"forced_eos_token_id": 9, "decoder_start_token_id": Values([9, 10**6])}
        | {"bad_words_ids": Values([[[10**6]], [[]]]), "repetition_penalty": 0},
        IDLE: {"pad_token_id": end},
    })  # fmt: skip


_ADDED = {"content": "ty-", "special": False, "normalized": False}
_ANY_TOKENIZER = {
    REFUSED: {"tokenizer_class": "ByT5Tokenizer"},
    IDLE: {"model_max_length": 3, "truncation_side": "left", "chat_control_tokens": []},
}
_ENDS = {IDLE: all_at(True, "add_bos_token add_eos_token")}
_NO_MARKS = {IDLE: {"split_special_tokens": True}}  # We never read a text as a mark.
_PROMPTS = {
    FOLLOWED: {"chat_template": "{{ messages[0].content }}", "bos_token": "</s>"}
    | {"eos_token": "<s>", "unk_token": "</s>", "extra_special_tokens": ["e t"]}
    | {"additional_special_tokens": ["e t"]},
    REFUSED: {"split_special_tokens": True, BPE_CLEAN_UP: True},
    IDLE: {CLEAN_UP: True},
}


def tokenizers(family, size, written):
    """`size` is the number of tokens, and `written` one that the checkpoint writes."""
    adding = {"added_tokens_decoder": {str(size): _ADDED}}
    hiding = {"extra_special_tokens": [written]}
    hiding["additional_special_tokens"] = With([written], {"extra_special_tokens": ...})
    marks = {"eos_token": "<pad>", "unk_token": "<pad>"}
    own = {
        "t5": [_ENDS, _NO_MARKS, {
            FOLLOWED: adding | hiding,
            REFUSED: marks,
            IDLE: {"extra_ids": 2, "legacy": False, "add_prefix_space": False}
            | {"pad_token": "<unk>", "sp_model_kwargs": {"nbest_size": 2}},
        }],
        "bart": [_ENDS, _NO_MARKS, {
            REFUSED: adding | {"add_prefix_space": True, "cls_token": "</s>", "sep_token": "<s>"},
            IDLE: all_at("<pad>", "bos_token eos_token unk_token mask_token pad_token")
            | {"errors": "ignore", "trim_offsets": False, CLEAN_UP: True},
        }],
        "marian": [_ENDS, _NO_MARKS, {
            FOLLOWED: hiding,
            REFUSED: adding | marks | {"sp_model_kwargs": {"enable_sampling": True}},
            IDLE: {"pad_token": "<pad>"},
        }],
        "gpt2": [_ENDS, _PROMPTS, {
            FOLLOWED: adding | {"add_prefix_space": True},
            IDLE: {"errors": "ignore", "pad_token": "</s>"},
        }],
        "llama": [_ENDS, _PROMPTS, {
            FOLLOWED: adding | {"add_prefix_space": False, "legacy": True},
            IDLE: {"use_default_system_prompt": True},
        }],
        "bert": [{
            FOLLOWED: adding | all_at(False, "do_lower_case strip_accents tokenize_chinese_chars")
            | {"split_special_tokens": True},
            REFUSED: all_at("[MASK]", "cls_token sep_token unk_token"),
            IDLE: {"mask_token": "[UNK]", "pad_token": "[PAD]"},
        }],
    }  # fmt: skip
    return joined(_ANY_TOKENIZER, *own[family])


PICTURE = {
    FOLLOWED: {"rescale_factor": 0.01} | all_at([0.1, 0.2, 0.3], "image_mean image_std"),
    REFUSED: all_at(False, "do_rescale do_normalize")
    | {"resample": 3, "do_center_crop": True, "size": 8, "pad_size": 20}
    | {"image_processor_type": "DeiTImageProcessor"},
    IDLE: all_at(True, "do_convert_rgb do_pad do_resize default_to_square") | {"crop_size": 4},
}

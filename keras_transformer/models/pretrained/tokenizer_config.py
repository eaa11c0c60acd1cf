"""What a checkpoint says about its tokenizer, and those that run outside a graph, as Llama's."""

import json
from typing import Any

import tokenizers

from keras_transformer.hub import Repository
from keras_transformer.models.pretrained.known_keys import TOKENIZER, check_keys, unsupported

ABOUT = "tokenizer_config.json"
_USUAL_CLASS = {"gpt2": "GPT2Tokenizer", "bert": "BertTokenizer"}
_USUAL_MARKS = {
    "GPT2Tokenizer": dict.fromkeys(("bos_token", "eos_token", "unk_token"), "<|endoftext|>"),
    "LlamaTokenizer": {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"},
    "BertTokenizer": {f"{x}_token": f"[{x.upper()}]" for x in ("cls", "sep", "unk", "pad", "mask")},
}
_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


def read_about(repository: Repository) -> dict[str, Any]:
    """tokenizer_config.json, with what older checkpoints keep elsewhere. Tokens are plain text."""
    about, config = _read(repository, ABOUT), _read(repository, "config.json")
    if "added_tokens_decoder" not in about:
        about |= _read(repository, "special_tokens_map.json")
    more = about.get("extra_special_tokens") or about.get("additional_special_tokens") or []
    if isinstance(more, dict):  # Then they have names, as the others do.
        about, more = about | more, about.get("additional_special_tokens") or []
    if not isinstance(more, list):
        raise repository.damaged(ABOUT, "its additional special tokens are no list")
    about |= {key: _text(value) for key, value in about.items() if key.endswith("_token")}
    about["extra_special_tokens"] = list(map(_text, more))
    about["tokenizer_class"] = about.get("tokenizer_class") or config.get("tokenizer_class")
    family = str(config.get("model_type"))
    check_keys(repository, ABOUT, about, TOKENIZER.get(family, {}))
    kind = about["tokenizer_class"] or _USUAL_CLASS.get(family)
    return _USUAL_MARKS.get(str(kind).removesuffix("Fast"), {}) | about | {"tokenizer_class": kind}


def _read(repository: Repository, file: str) -> dict[str, Any]:
    return repository.read_json(file) if repository.find(file) else {}


def _text(token: object) -> object:
    return token.get("content") if isinstance(token, dict) else token


def named_tokens(about: dict[str, Any]) -> dict[str, str]:
    """Such as {"eos_token": "</s>"}."""
    return {k: v for k, v in about.items() if k.endswith("_token") and isinstance(v, str)}


def special_tokens(about: dict[str, Any]) -> list[str]:
    """In the order in which transformers numbers those that the vocabulary lacks."""
    usual = (f"{name}_token" for name in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))
    named = (dict.fromkeys(usual) | named_tokens(about)).values()
    return [str(token) for token in (*named, *about["extra_special_tokens"]) if token]


def added_tokens(repository: Repository, about: dict[str, Any], listed: list[dict]) -> list[dict]:
    """Tokens that are found in a text before it is split. tokenizer.json has those `listed`."""
    special = special_tokens(about)
    try:
        if "added_tokens_decoder" in about:
            more = [{**each, "id": int(n)} for n, each in about["added_tokens_decoder"].items()]
            found = [*listed, *more]
        else:
            older = {} if listed else _read(repository, "added_tokens.json")
            found = [*({"content": text, "id": int(n)} for text, n in older.items()), *listed]
        by_text = {each["content"]: each for each in found}
        for text, each in by_text.items():
            is_special = (
                each.get("special", text in special) or text in named_tokens(about).values()
            )
            usual = dict.fromkeys(_FLAGS, False) | {"normalized": not is_special}
            by_text[text] = usual | each | {"special": is_special}
        return sorted(by_text.values(), key=lambda each: each["id"])
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise repository.damaged(f"{ABOUT} or tokenizer.json", error) from None


def read_tokenizer(repository: Repository) -> tokenizers.Tokenizer:
    """tokenizer.json, changed where tokenizer_config.json overrules it."""
    about, file = read_about(repository), repository.read_json("tokenizer.json")
    file["added_tokens"] = added_tokens(repository, about, file.get("added_tokens") or [])
    try:
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(file))
    except Exception as error:  # The library raises nothing more exact.
        raise repository.damaged("tokenizer.json", error) from None
    rows = _read(repository, "config.json").get("vocab_size")
    listed = {each["content"] for each in file["added_tokens"]}
    for token in special_tokens(about):
        has_room = isinstance(rows, int) and tokenizer.get_vocab_size() < rows
        if token not in listed and (tokenizer.token_to_id(token) is not None or has_room):
            tokenizer.add_special_tokens([token])
    tokenizer.encode_special_tokens = about.get("split_special_tokens") is True

    kind = str(about["tokenizer_class"]).removesuffix("Fast")
    is_byte_level = any(step["type"] == "ByteLevel" for step in steps(file.get("pre_tokenizer")))
    if kind == "GPT2Tokenizer" and is_byte_level:
        whole: Any = tokenizer.pre_tokenizer
        for step in whole if file["pre_tokenizer"]["type"] == "Sequence" else [whole]:
            if isinstance(step, tokenizers.pre_tokenizers.ByteLevel):
                step.add_prefix_space = about.get("add_prefix_space") is True
    elif kind == "LlamaTokenizer" and not is_byte_level:
        _set_spaces(tokenizer, about)
    elif kind == "BertTokenizer":
        _set_folding(repository, tokenizer, about)
    return tokenizer


def read_pad_id(repository: Repository) -> int | None:
    """The id that the checkpoint's tokenizer pads with, if it has one."""
    named = _read(repository, ABOUT) | _read(repository, "special_tokens_map.json")
    token = _text(named.get("pad_token", "[PAD]"))
    listed = _read(repository, "tokenizer.json").get("added_tokens") or []
    try:
        return next((int(each["id"]) for each in listed if each["content"] == token), None)
    except (LookupError, TypeError, ValueError) as error:
        raise repository.damaged("tokenizer.json", error) from None


def steps(part: dict[str, Any] | None) -> list[dict[str, Any]]:
    """Those of tokenizer.json's normalizer or pre-tokenizer, which may be one or a sequence."""
    return part.get("normalizers", part.get("pretokenizers", [part])) if part else []


def _set_spaces(tokenizer: tokenizers.Tokenizer, about: dict[str, Any]) -> None:
    """SentencePiece puts a space before a text. With `legacy`, after each special token too."""
    decoders, is_spaced = tokenizers.decoders, about.get("add_prefix_space") is not False
    where = ("always" if about.get("legacy") else "first") if is_spaced else "never"
    tokenizer.normalizer = None
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace("▁", where, split=False)
    spelling = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence([*spelling, decoders.Strip(" ", left=int(is_spaced))])


def _set_folding(repository: Repository, tokenizer: tokenizers.Tokenizer, about: dict) -> None:
    for key, usual in _USUAL_MARKS["BertTokenizer"].items():
        if key in ("cls_token", "sep_token", "unk_token") and about[key] != usual:
            raise unsupported(repository, ABOUT, key, about[key])
    accents = about.get("strip_accents")
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer(
        handle_chinese_chars=bool(about.get("tokenize_chinese_chars", True)),
        strip_accents=None if accents is None else bool(accents),
        lowercase=bool(about.get("do_lower_case", True)),
    )

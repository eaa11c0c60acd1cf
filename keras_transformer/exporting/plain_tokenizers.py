"""The tokenizers of text/ without TensorFlow. They give the same pieces, and the same text back."""

import json
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

import regex
import sentencepiece

from keras_transformer.corpus.tokenizers import spelling
from keras_transformer.languages import LANGUAGE_TOKEN

_ASCII_SPACE = " \t\n\v\f\r"  # All that TensorFlow strips.
_BYTE_OF_LETTER = {letter: byte for byte, letter in enumerate(spelling.LETTER_OF_BYTE)}


class PlainTokenizer:
    """Our own: a SentencePiece model, and tidying before it."""

    def __init__(self, proto: bytes) -> None:
        self._model = sentencepiece.SentencePieceProcessor(model_proto=proto)
        self._folds = self._model.is_control(self._model.piece_to_id(spelling.FOLDS))
        self.banned = ["<pad>", "<s>", "<unk>", *spelling.CONTROL_BYTES]
        self.banned += [spelling.FOLDS] * self._folds

    def piece(self, number: int) -> str:
        return self._model.id_to_piece(number)

    def encode(self, text: str) -> list[str]:
        return self._model.encode(text, out_type=str)

    def encode_source(self, text: str) -> list[str]:
        return self.encode(_fold(text) if self._folds else _tidy(text))

    def decode(self, pieces: list[str]) -> str:
        return stripped(self._model.decode(pieces))


class PlainListedTokenizer(PlainTokenizer):
    """Marian's and T5's: SentencePiece splits, and a list says which pieces there are."""

    def __init__(self, proto: bytes, vocabulary: dict[str, Any]) -> None:
        super().__init__(proto)
        self._vocabulary, self._tokens = vocabulary, vocabulary["tokens"]
        self._known = set(self._tokens)
        marks = (self.piece(vocabulary[name]) for name in ("pad_id", "start_id", "end_id"))
        self._marks = {"<unk>", *marks, *map(self.piece, vocabulary.get("hidden_ids", ()))}
        self._added = {f"▁{token}": token for token in vocabulary.get("added", ())}
        self._setting_apart = spelling.setting_apart(vocabulary.get("added", ()))
        unfit = filter(_compiled(spelling.UNFIT).search, self._tokens)
        self.banned = [self.piece(vocabulary["pad_id"]), *unfit]
        self._has_language_tokens = any(map(LANGUAGE_TOKEN.fullmatch, self._tokens))

    def piece(self, number: int) -> str:
        return self._tokens[number]

    def encode(self, text: str) -> list[str]:
        pieces = super().encode(_replaced(text, self._setting_apart))
        return self._listed([self._added.get(piece, piece) for piece in pieces])

    def encode_source(self, text: str) -> list[str]:
        if not self._has_language_tokens:
            return self.encode(text)
        own = LANGUAGE_TOKEN.match(text)
        token = own[0] if own else self._vocabulary.get("prefix")
        pieces = self.encode(text[own.end() :] if own else text)
        return self._listed([token]) + pieces if token and pieces else pieces

    def decode(self, pieces: list[str]) -> str:
        text = self._spell("".join(piece for piece in pieces if piece not in self._marks))
        if self._vocabulary.get("close_up"):
            text = _replaced(text, spelling.CLOSING_UP)
        has_han, has_kana = (
            _compiled(x).match(text) for x in (spelling.HAS_HAN, spelling.HAS_KANA)
        )
        if self._vocabulary.get("widen") and has_han and not has_kana:
            text = _replaced(text, spelling.WIDENING)
        return stripped(text)

    def _spell(self, joined: str) -> str:
        return stripped(joined.replace("▁", " "))

    def _listed(self, pieces: list[str]) -> list[str]:
        return [piece if piece in self._known else "<unk>" for piece in pieces]


class PlainByteLevelTokenizer(PlainListedTokenizer):
    """BART's: each byte of a word is written as a letter, and a text opens with <s>."""

    def __init__(self, proto: bytes, vocabulary: dict[str, Any]) -> None:
        super().__init__(proto, vocabulary)
        self._marks.add("<s>")
        control = regex.compile("[\u0100-\u011f\u0121]")  # The letters of those bytes.
        self.banned += filter(control.search, self._tokens)

    def encode(self, text: str) -> list[str]:
        words = _replaced(text, spelling.CUTTING).split(spelling.CUT)
        letters = (
            word.encode().decode("latin-1").translate(spelling.LETTER_OF_BYTE) for word in words
        )
        pieces = [piece for word in letters for piece in PlainListedTokenizer.encode(self, word)]
        return ["<s>", *pieces] if pieces else []

    def _spell(self, joined: str) -> str:
        return joined.translate(_BYTE_OF_LETTER).encode("latin-1", "ignore").decode(errors="ignore")


def read_tokenizer(path: Path) -> PlainTokenizer:
    if not (beside := path.with_suffix(".json")).is_file():
        return PlainTokenizer(path.read_bytes())
    vocabulary = json.loads(beside.read_bytes())
    kind = PlainByteLevelTokenizer if vocabulary.get("byte_level") else PlainListedTokenizer
    return kind(path.read_bytes(), vocabulary)


def stripped(text: str) -> str:
    return text.strip(_ASCII_SPACE)


def _tidy(text: str) -> str:
    text = unicodedata.normalize("NFC", _replaced(text, spelling.INVISIBLE))
    return stripped(_replaced(text, spelling.SPACES))


def _fold(text: str) -> str:
    folded = unicodedata.normalize("NFC", "".join(map(_folded_character, _tidy(text))))
    return _replaced(_tidy(folded), spelling.FOLDING)


@cache
def _folded_character(text: str) -> str:
    """Unicode's NFKC_Casefold: these three steps, until nothing changes."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    folded = _compiled(r"\p{Default_Ignorable_Code_Point}").sub("", folded)
    return text if folded == text else _folded_character(folded)


def _replaced(text: str, rules: spelling.Rules) -> str:
    for pattern, replacement in rules:
        text = _compiled(pattern).sub(replacement, text)
    return text


@cache
def _compiled(pattern: str) -> regex.Pattern:
    return regex.compile(pattern)

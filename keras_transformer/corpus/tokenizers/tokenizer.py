"""Text to ids and back, inside the graph (paper, section 5.1)."""

import io
import os
import random
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import sentencepiece
import tensorflow as tf
import tensorflow_text

from keras_transformer.atomic import replacing
from keras_transformer.corpus.tokenizers import normalization
from keras_transformer.corpus.tokenizers.spelling import CONTROL_BYTES, FOLDS
from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import Pair, check_pairs
from keras_transformer.languages import simplification_rules, usual_scripts

MAX_PAIRS_TO_LEARN_FROM = 200_000  # More hardly change the vocabulary, and cost memory.
FILE_VERSION = 1
# A saved file opens with this and its version: a field, number 200, that SentencePiece skips.
_VERSION_FIELD = b"\xc0\x0c"

# SentencePiece writes a space as "▁". To keep a real one, we swap it for a code point that
# Unicode sets aside for a program's own use, and swap it back when decoding.
_ESCAPE = {"▁": "\ufdd0"}


class Tokenizer(tf.Module):
    """Byte-pair encoding for any script. What it has no piece for it spells in bytes.

    So nothing is lost: `decode(encode(text))` is `text`. It is made of TensorFlow operations, and
    travels inside an export. `proto` is an ordinary SentencePiece model.
    """

    letters = ""  # All that it can spell, if that is not every one.
    _split_into = tf.int32

    def __init__(self, proto: bytes) -> None:
        super().__init__(name="tokenizer")
        self.proto = proto
        model = sentencepiece.SentencePieceProcessor()
        model.load_from_serialized_proto(proto)
        self._graph = tensorflow_text.SentencepieceTokenizer(proto, self._split_into)
        self.vocab_size: int = model.vocab_size()
        self.pad_id: int = model.pad_id()
        self.start_id: int = model.bos_id()
        self.end_id: int = model.eos_id()
        self.unknown_id: int = model.unk_id()
        pieces = model.id_to_piece(list(range(self.vocab_size)))
        self._pieces = tf.constant(pieces)
        spelling = (piece for piece in pieces if not re.fullmatch("<.+>", piece))
        self.scripts = tuple(usual_scripts(spelling, least_share=0.002))
        self._letter_x: int = model.piece_to_id("<0x78>")
        # One that was learned from pairs reads a space before each text.
        self._lead = "^x ?" if model.normalize("x").startswith("▁") else "^x"
        controls = model.piece_to_id(CONTROL_BYTES)
        folds = model.piece_to_id(FOLDS)  # The unknown piece's id, if there is no such piece.
        self.folds: bool = model.is_control(folds)
        self.banned_ids = (self.pad_id, self.start_id, self.unknown_id, folds, *controls)

    @classmethod
    def learn(
        cls,
        pairs: Sequence[Pair] | Sequence[str] | str,
        vocab_size: int = 4000,
        *,
        simplify: bool = False,
        fold: bool = False,
        split_digits: bool = False,
        characters: bool = False,
    ) -> Self:
        """Learn one vocabulary from pairs, or from plain texts. Little text may yield fewer pieces.

        With `characters`, no piece is longer than a character.
        With `simplify`, the tokenizer reads Traditional Chinese characters as Simplified ones.
        With `fold`, `encode_source` ignores case, the kind of quotes and a final full stop.
        With `split_digits`, each digit is a piece, which makes any number easy to copy.
        """
        if not isinstance(pairs, Sequence):
            pairs = list(pairs) if isinstance(pairs, Iterable) else checked_texts(pairs)
        is_plain = isinstance(pairs, str) or all(isinstance(each, str) for each in pairs)
        if is_plain and pairs and fold:
            raise InputError("fold changes the sources of pairs. For plain texts, leave it out.")
        texts = _lines(checked_texts(pairs)) if is_plain else _both_sides(pairs, fold)
        if not any(text.strip() for text in texts):
            raise InputError("There is no text to learn a vocabulary from. Give pairs, or texts.")
        if characters and vocab_size <= 260:
            raise InputError(
                f"A vocabulary of {vocab_size} has no room for characters beside the 256 bytes and "
                "4 marks. Leave vocab_size out: it is only an upper limit."
            )
        rules = dict(_ESCAPE)
        if simplify:
            rules |= simplification_rules()
        options = {
            "model_type": "char" if characters else "bpe",
            "character_coverage": 1.0 if characters else 0.9995,
            "control_symbols": [FOLDS] if fold else [],
            "split_digits": split_digits,
            "add_dummy_prefix": not is_plain,  # A prompt may begin anywhere, even inside a word.
        }
        return cls(_learn_pieces(texts, vocab_size, rules, options))

    def save(self, path: str | os.PathLike) -> None:
        """Write one file, which `Tokenizer.load` reads. So does SentencePiece."""
        if hasattr(self, "vocabulary"):
            raise InputError("A published model's tokenizer is saved with it. Use `export`.")
        path = Path(path).expanduser()
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file, such as {path / 'my.tokenizer'}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(_VERSION_FIELD + bytes([FILE_VERSION]) + self.proto)

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        """The tokenizer that `save` wrote."""
        path = Path(path).expanduser()
        fix = "Give a file that tokenizer.save wrote."
        if not path.is_file():
            raise InputError(f"{path} is not a file. {fix}")
        content = path.read_bytes()
        field, version, proto = content[:2], content[2:3], content[3:]
        if field != _VERSION_FIELD or not proto:
            raise InputError(f"{path} holds no tokenizer. {fix}")
        if version[0] > FILE_VERSION:
            raise InputError(
                f"{path} has format version {version[0]}, and this release reads up to "
                f"{FILE_VERSION}. Upgrade keras-transformer-mt."
            )
        try:
            return cls(proto)
        except (RuntimeError, tf.errors.OpError):
            raise InputError(f"{path} is damaged. Restore it from a copy.") from None

    def encode(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """Strings (batch,) -> ids (batch, None), without start and end marks."""
        return self._graph.tokenize(texts)

    def encode_source(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """As `encode`, but sources that look alike get the same ids."""
        return self.encode(_as_read(texts, self.folds))

    def decode(self, ids: tf.Tensor) -> tf.Tensor:
        """Ids (batch, length), ragged or padded -> strings (batch,). Marks give no text."""
        ids = tf.ragged.constant(ids, tf.int32, ragged_rank=1) if isinstance(ids, list) else ids
        # SentencePiece would drop every space at the start, so we hold them behind a letter.
        letters = tf.fill([tf.shape(ids)[0], 1], self._letter_x)
        texts = self._graph.detokenize(tf.concat([letters, tf.cast(ids, tf.int32)], axis=1))
        return tf.strings.regex_replace(texts, self._lead, "", replace_global=False)

    def pieces(self, ids: tf.Tensor) -> tf.Tensor:
        """The vocabulary's entry for each id, such as "▁dog"."""
        return tf.gather(self._pieces, ids)

    def labels(self, ids: tf.Tensor) -> tf.Tensor:
        """What a picture shows for each id."""
        return self.pieces(ids)


def suggest_vocab_size(pairs: Sequence[Pair], most_merges: int) -> int:
    """Room for the script's characters, and for merges that grow with the amount of text."""
    sample = pairs[:: len(pairs) // MAX_PAIRS_TO_LEARN_FROM + 1]
    characters = len(set("".join(source + target for source, target in sample)))
    size = sum(len(source) + len(target) for source, target in pairs)
    merges = min(size // 500, most_merges)  # More, and each piece is too rare to learn.
    return round(256 + characters + merges + 100, -2)


def checked_texts(texts: Iterable) -> list[str]:
    """One text, or several, as a list."""
    listed = list(texts) if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]
    for number, text in enumerate(listed, start=1):
        if not isinstance(text, str):
            raise InputError(
                f"Text {number:,} is {text!r:.60}. Give a string, or a list of strings; from a "
                'file, Path(name).read_text(encoding="utf-8").'
            )
        if re.search("[\ud800-\udfff]", text):
            raise InputError(f"Text {number:,} is not valid Unicode. Give it as UTF-8.")
    return listed


def _lines(texts: list[str]) -> list[str]:
    """SentencePiece learns from short lines. Control characters are spelt in bytes."""
    lines = [line for text in texts for line in re.findall(r"[^\x00-\x1f\x7f]{1,2000}", text)]
    most = 2 * MAX_PAIRS_TO_LEARN_FROM
    return random.Random(0).sample(lines, most) if len(lines) > most else lines


def _both_sides(pairs: Sequence, fold: bool) -> list[str]:
    check_pairs(pairs)
    if len(pairs) > MAX_PAIRS_TO_LEARN_FROM:
        pairs = random.Random(0).sample(pairs, MAX_PAIRS_TO_LEARN_FROM)
    sources = _as_read(tf.constant([source for source, _ in pairs], tf.string), fold).numpy()
    pairs = [(source.decode(), pair[1]) for source, pair in zip(sources, pairs, strict=True)]
    # Control characters get no piece, and are spelt in bytes.
    return [re.sub(r"[\x00-\x1f\x7f]", " ", text) for pair in pairs for text in pair]


def _as_read(sources: tf.Tensor, fold: bool) -> tf.Tensor:
    return normalization.fold(sources) if fold else normalization.tidy(sources)


def write_rules(path: Path, rules: dict[str, str]) -> str:
    """Write normalization rules as SentencePiece reads them, and return the file's name."""
    path.write_text("".join(f"{ord(old):X}\t{ord(new):X}\n" for old, new in rules.items()))
    return str(path)


def _learn_pieces(texts: list[str], vocab_size: int, rules: dict[str, str], options: dict) -> bytes:
    proto = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(texts),
                model_writer=proto,
                vocab_size=max(vocab_size, 6),
                hard_vocab_limit=False,
                byte_fallback=True,
                # Our own rules replace the default, NFKC, which turns Chinese punctuation to ASCII.
                normalization_rule_tsv=write_rules(Path(folder, "in.tsv"), rules),
                denormalization_rule_tsv=write_rules(
                    Path(folder, "out.tsv"), {new: old for old, new in _ESCAPE.items()}
                ),
                remove_extra_whitespaces=False,
                max_sentence_length=1 << 16,
                pad_id=0,
                unk_id=1,
                bos_id=2,
                eos_id=3,
                minloglevel=2,
                **options,
            )
        except RuntimeError as error:
            needed = re.search(r"smaller than required_chars\. \d+ vs (\d+)", str(error))
            if not needed:
                raise
            raise InputError(
                f"A vocabulary of {vocab_size} is too small for this text: its characters, the 256 "
                f"bytes and the marks alone need {needed[1]}. Use a vocabulary size of at least "
                f"{needed[1]}; {2 * int(needed[1])} would leave room for words."
            ) from None
    return proto.getvalue()

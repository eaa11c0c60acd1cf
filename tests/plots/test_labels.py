import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_transformer.plots import readable_labels


def byte_pieces(data):
    return [f"<0x{byte:02X}>" for byte in data]


@pytest.mark.parametrize(
    ("pieces", "labels"),
    [
        ([], []),
        (["▁A", "▁snow", "man", "</s>"], ["A", "snow", "man", "</s>"]),
        (["▁", " ", "▁▁", "▁New▁York"], ["␣", "␣", "␣␣", "New York"]),
        (byte_pieces("你é".encode()), ["你 1/3", "你 2/3", "你 3/3", "é 1/2", "é 2/2"]),
        (byte_pieces(b"\n \x00A"), ["\\n", "␣", "U+0000", "A"]),
        (["a\tb", "\u200b", "\u00a0", "\u0301"], ["a\\tb", "U+200B", "U+00A0", "◌\u0301"]),
        (["<0xE4>", "<0xBD>", "▁a", "<0xA0>"], ["byte E4", "byte BD", "a", "byte A0"]),
        (["<0xE4>", "<0xC3>", "<0xA9>"], ["byte E4", "é 1/2", "é 2/2"]),
    ],
)
def test_labels(pieces, labels):
    assert readable_labels(pieces) == labels


@given(st.lists(st.text().map(lambda text: [text]) | st.binary().map(byte_pieces)))
def test_every_piece_gets_one_visible_label(runs):
    pieces = [piece for run in runs for piece in run]
    labels = readable_labels(pieces)
    assert len(labels) == len(pieces)
    for label in labels:
        assert label.strip() and label.isprintable()
        assert "<0x" not in label and "▁" not in label


@given(st.characters(min_codepoint=0x80, categories=["L"]))
def test_each_byte_names_the_letter_it_spells(letter):
    size = len(letter.encode())
    expected = [f"{letter} {place + 1}/{size}" for place in range(size)]
    assert readable_labels(byte_pieces(letter.encode())) == expected

"""The two named data sets in one language: where their files come from, and their terms."""

from keras_transformer.corpus.datasets.downloads import Download, give_credit
from keras_transformer.errors import InputError

SHAKESPEARE = Download(
    "lessons",
    "karpathy/char-rnn/6f9487a6fe5b420b7ca9afb0d7c078e37c1d1b4e/data/tinyshakespeare/input.txt",
    "86c4e6aa9db7c042ec79f339dcb96d42b0075e16b8fc2e86bf0ca57e2dc565ed",
    name="tinyshakespeare.txt",
)
_SST2 = "clairett/pytorch-sentiment-classification/457ffd83de90a9d6d472d8ffc31bbffe40a8b236"
SST2 = {
    split: Download("lessons/sst2", f"{_SST2}/data/SST2/{name}.tsv", sha256)
    for split, name, sha256 in (
        ("train", "train", "ec192f833a64da08f475488a77b0d0b47db47acd0f458bd18433fc793b569920"),
        ("valid", "dev", "eddea6b39e601dd4e7a672b53cc40fdf6019fa80522f351206c24340ca5d9359"),
        ("test", "test", "831169c7e2e429d6026e1bdbb542f33b636e3e596caad9602ebc953c205928b7"),
    )
}
TERMS = {
    "tiny_shakespeare": "Public domain. Collected by Andrej Karpathy for char-rnn (MIT).",
    "sst2": "Socher et al., Stanford Sentiment Treebank, 2013. This copy states no terms.",
}


def tiny_shakespeare() -> str:
    """About a million characters of Shakespeare's plays, as one text."""
    give_credit("tiny_shakespeare", TERMS["tiny_shakespeare"])
    return SHAKESPEARE.fetch().read_text(encoding="utf-8")


def sst2(split: str) -> tuple[list[str], list[int]]:
    """Sentences from film reviews, and their labels: 0 is negative, and 1 positive."""
    if split not in SST2:
        raise InputError(f"SST-2 has no split {split!r}. Choose one of: {', '.join(SST2)}.")
    give_credit("sst2", TERMS["sst2"])
    lines = SST2[split].fetch().read_text(encoding="utf-8").splitlines()
    rows = [line.rsplit("\t", 1) for line in lines]
    return [text for text, _ in rows], [int(label) for _, label in rows]

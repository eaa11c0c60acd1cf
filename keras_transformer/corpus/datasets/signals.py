"""The two named data sets that are not text: where their files come from, and their terms."""

import hashlib
import os
import re
import tarfile
from pathlib import Path

from keras_transformer.corpus.datasets import downloads
from keras_transformer.errors import InputError
from keras_transformer.formats.files import File

FOLDER = "signals"
ETTH1 = downloads.Download(
    FOLDER,
    "zhouhaoyi/ETDataset/1d16c8f4f943005d613b5bc962e9eeb06058cf07/ETT-small/ETTh1.csv",
    "f18de3ad269cef59bb07b5438d79bb3042d3be49bdeecf01c1cd6d29695ee066",
)
DIGITS = "Jakobovski/free-spoken-digit-dataset/archive/26eb9aaf76e81b692f806f9140c2d2777410d7a1"
# Of the recordings' names and contents. The archive's own bytes may change.
DIGITS_SHA256 = "cab4e5161c6f74bca262803a275dbe1d25aec710462439cc385ccfc47f013174"
TERMS = {
    "etth1": "CC BY-ND 4.0, Zhou et al., Informer, 2021.",
    "spoken_digits": "CC BY-SA 4.0, Zohar Jackson and contributors, Free Spoken Digit Dataset.",
}


def etth1_text() -> str:
    """The CSV file. A folder of the user's own may hold it compressed."""
    downloads.give_credit("etth1", TERMS["etth1"])
    own_folder = os.environ.get(downloads.DATA_VARIABLE, "")
    packed = Path(own_folder, FOLDER, f"{ETTH1.file_name}.gz").expanduser()
    path = packed if own_folder and packed.is_file() else ETTH1.fetch()
    content = File(path).read()
    if hashlib.sha256(content).hexdigest() != ETTH1.sha256:
        raise InputError(
            f"{path} has the wrong SHA-256. Replace it with {downloads.HOST}/{ETTH1.address}."
        )
    return content.decode()


def digit_recordings() -> dict[str, bytes]:
    """Each WAV file, by a name such as "7_theo_32": the digit, the speaker and the take."""
    downloads.give_credit("spoken_digits", TERMS["spoken_digits"])
    url = f"{downloads.ARCHIVE_HOST}/{DIGITS}.tar.gz"
    path = downloads.fetch(url, Path(FOLDER, "fsdd-recordings.tar.gz"), None)
    fix = f"Delete it, or save {url} there."
    found = {}
    try:
        with File(path).open() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                name = re.fullmatch(r"(?:[^/]+/)?recordings/(\w+)\.wav", member.name)
                if name and member.isfile() and (file := archive.extractfile(member)):
                    found[name[1]] = file.read()
    except (tarfile.TarError, InputError):
        raise InputError(f"{path} is damaged. {fix}") from None
    found = dict(sorted(found.items()))
    if digest(found) != DIGITS_SHA256:
        raise InputError(f"The files in {path} have the wrong SHA-256. {fix}")
    return found


def digest(files: dict[str, bytes]) -> str:
    joined = b"".join(name.encode() + b"\0" + content + b"\0" for name, content in files.items())
    return hashlib.sha256(joined).hexdigest()

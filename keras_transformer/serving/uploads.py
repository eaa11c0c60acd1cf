"""Reading an uploaded file as a document. It is never on disk."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from keras_transformer.errors import InputError, printable
from keras_transformer.formats.documents import FORMATS, SUFFIXES
from keras_transformer.formats.encodings import check_encoding
from keras_transformer.formats.files import File
from keras_transformer.serving import limits
from keras_transformer.serving.exchange import too_large_a_file
from keras_transformer.serving.forms import Upload
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.translating import size_of
from keras_transformer.translation.memory import Memory
from keras_transformer.translation.projects.run import update_of
from keras_transformer.translation.projects.updating import Original, Update


def name_of(upload: Upload) -> PurePosixPath:
    """With no folders, and nothing that cannot be shown."""
    name = upload.name.replace("\\", "/").rpartition("/")[2]
    return PurePosixPath("".join(x if x.isprintable() else "_" for x in name.strip()[-200:]))


def read_upload(
    upload: Upload, target_lang: str | None, encoding: str | None, memory: Memory
) -> Update:
    name = name_of(upload)
    if name.suffix.lower() not in SUFFIXES:
        raise Refusal(
            400,
            f"{name.name or 'A file with no name'} is of a kind that cannot be translated. "
            f"Save it as one of {' '.join(SUFFIXES)}.",
        )
    if not upload.data:
        raise Refusal(400, f"{name} is empty. Check the file, and send it again.")
    with blaming(name):
        _check_size(upload.data, Path(name))
        check_encoding(encoding)
        original = Original(
            upload.data, str(name), FORMATS[name.suffix.lower()], target_lang, encoding
        )
        update = update_of(original, None, memory)
    if (size := size_of([each.pieces for each in update.segments])) > limits.FILE_CHARACTERS:
        raise Refusal(
            413,
            f"{name} has {size:,} characters to translate, and the limit is "
            f"{limits.FILE_CHARACTERS:,}. Send it in parts, or use the translate command.",
        )
    return update


@contextmanager
def blaming(name: PurePosixPath) -> Iterator[None]:
    """Whatever a parser makes of a damaged file, the user hears of it by its own name."""
    try:
        yield
    except Refusal:
        raise
    except InputError as error:
        raise Refusal(400, printable(str(error).replace("--encoding", '"encoding"'))) from None
    except Exception as error:
        raise Refusal(
            400, f"{name} is damaged ({type(error).__name__}). Save it again, and send that."
        ) from None


def _check_size(data: bytes, path: Path) -> None:
    most = limits.UPLOAD_BYTES if path.suffix.lower() == ".docx" else limits.TEXT_FILE_BYTES
    # A reader unpacks gzip and the like, whatever the file is called.
    if max(len(data), len(File(path, piped=data).read(most + 1))) > most:
        raise too_large_a_file(most)
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.UNPACKED_BYTES:
            raise Refusal(
                413,
                f"The file unpacks to over {limits.UNPACKED_BYTES / 10**6:g} MB, which is the "
                "limit. Split the document, or compress its pictures.",
            )

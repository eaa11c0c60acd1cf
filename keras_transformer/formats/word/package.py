"""A .docx file is a zip of parts, most of them XML. This opens it safely, and packs it again."""

import io
import re
import zipfile
import zlib

from keras_transformer.errors import InputError
from keras_transformer.formats.passages import MAX_DEPTH, Source
from keras_transformer.formats.xml.tree import Element, parse_xml

MAX_PARTS = 10_000
MAX_UNPACKED_MB = 500  # Pictures included.
# In the parts that are read, each of which is held in memory as a tree.
MAX_XML_MB = 100
MAX_TAGS = 3_000_000

# The usual namespace, and that of "Strict Open XML".
_WORD = (
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "http://purl.oclc.org/ooxml/wordprocessingml/main",
)
_CONTENT_TYPES = "[Content_Types].xml"
_PART_TYPE = re.compile(
    r"application/vnd\.(?:openxmlformats-officedocument\.wordprocessingml|ms-word)\.(?:\w+\.){0,2}"
    r"(main|header|footer|footnotes|endnotes|comments|styles|settings)\+xml"
)
_SAVE_AGAIN = "Save it again from Word."
_OLD_OFFICE_FILE = b"\xd0\xcf\x11\xe0"  # An encrypted .docx starts like this too.
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)


class Package:
    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self._tags = self._xml_bytes = 0  # Read so far.
        if data.startswith(_OLD_OFFICE_FILE):
            raise InputError(
                f"{name} is an old .doc file, or has a password. "
                "Open it in Word, and save it as .docx with no password."
            )
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                self._entries = {entry.filename: entry for entry in archive.infolist()}
                self._check_limits()
                self.parts = {part: _unpack(archive, e) for part, e in self._entries.items()}
        except InputError:
            raise
        except _ZIP_ERRORS as error:
            raise InputError(
                f"{name} cannot be unpacked as a Word file ({error}). If it is damaged or cut "
                "short, copy it again; otherwise save it from Word as .docx."
            ) from None

    def _check_limits(self) -> None:
        size = sum(entry.file_size for entry in self._entries.values())
        if size > MAX_UNPACKED_MB * 1_000_000 or len(self._entries) > MAX_PARTS:
            raise InputError(
                f"{self.name} unpacks to {size // 1_000_000:,} MB in {len(self._entries):,} parts, "
                f"over the limit of {MAX_UNPACKED_MB} MB or {MAX_PARTS:,} parts. "
                "Split the document, or compress its pictures."
            )

    def kinds(self) -> dict[str, str]:
        """The parts that hold text or name a language, as {"word/document.xml": "main"}."""
        listed, kinds = self._listed_kinds(), {}
        for part in self.parts:
            by_name, by_suffix = f"/{part.lower()}", "." + part.lower().rpartition(".")[2]
            kind = listed.get(by_name, listed.get(by_suffix))
            if kind and "glossary/" not in part:  # Word's store of building blocks is not shown.
                kinds[part] = kind
        if "main" not in kinds.values():
            raise InputError(
                f"{self.name} is a zip with no Word document in it. Save it from Word as .docx."
            )
        return kinds

    def _listed_kinds(self) -> dict[str, str | None]:
        """What the zip says of its parts, by name ("/word/document.xml") or by suffix (".xml")."""
        listed: dict[str, str | None] = {}
        if _CONTENT_TYPES in self.parts:
            for entry in self.read(_CONTENT_TYPES)[1].children():
                get = entry.attributes.get
                key = get("PartName") or "." + get("Extension", "")
                kind = _PART_TYPE.fullmatch(get("ContentType", ""))
                listed[key.lower()] = kind[1] if kind else None
        return listed

    def read(self, part: str) -> tuple[Source, Element]:
        data, name = self.parts[part], f"{self.name} ({part})"
        self._tags += data.count(b"<")
        self._xml_bytes += len(data)
        if self._tags > MAX_TAGS or self._xml_bytes > MAX_XML_MB * 1_000_000:
            raise InputError(
                f"{name} takes the file over the limit of {MAX_XML_MB} MB of XML or "
                f"{MAX_TAGS:,} tags. Split the document."
            )
        try:
            text = data.decode(_encoding(data))
        except UnicodeError as error:
            raise InputError(f"{name}: the XML cannot be read ({error}). {_SAVE_AGAIN}") from None
        if "<!DOCTYPE" in text:
            raise InputError(f"{name} has a DOCTYPE, which Word files may not have. {_SAVE_AGAIN}")
        return Source(text, name), parse_xml(text, name, _SAVE_AGAIN, MAX_DEPTH, _WORD)

    def packed(self, texts: dict[str, str]) -> bytes:
        """The file, with new text for some of its parts."""
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for part, data in self.parts.items():
                data = texts[part].encode(_encoding(data)) if part in texts else data
                entry = zipfile.ZipInfo(part, self._entries[part].date_time)
                archive.writestr(entry, data, self._entries[part].compress_type)
        return stream.getvalue()


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Never more than the size that the zip declares, which has been checked."""
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{entry.filename} is packed in a way that Word does not read")
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)


def _encoding(data: bytes) -> str:
    """A part is in UTF-8 or UTF-16. These codecs keep its byte order mark as a character."""
    return {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(data[:2], "utf-8")


def child(element: Element | None, *path: str) -> Element | None:
    for name in path:
        element = element and element.child(name)
    return element


def text_of(element: Element) -> str:
    return "".join(item for item in element.content if isinstance(item, str))


def prefix(element: Element) -> str:
    """How the file names the element's namespace: "w:", nearly always."""
    return "".join(re.split(r"[\s/>]", element.start_tag[1:])[0].rpartition(":")[:2])

"""What there is in a folder to translate: which files, and which of them hold language."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from keras_transformer.formats.documents import SETTINGS, format_of
from keras_transformer.formats.json.document import is_label
from keras_transformer.formats.json.strings import is_language
from keras_transformer.languages import common_language

_SAMPLE_BYTES = 100_000
_JSON = re.compile(
    r'(?P<comment>//[^\r\n]*|/\*.*?\*/|,(?=\s*[]}]))|"(?P<string>(?:[^"\\]|\\.)*+)"(?P<key>\s*:)?'
    r"|(?P<literal>\d[\d.]*|true|false|null)",
    re.DOTALL,
)
_CODE = re.compile(
    r"""-{1,2}[a-z][\w-]*(?:[ =].*)?                              # -r base.txt
    | [\w.-]+(?:\[[\w, -]*\]|(?:\[[\w, -]*\])?\ *(?:[<>=!~]=?|@\ |;\ *\w+_).*)  # a[b]>=1, key = 1
    | [\w-]+:\ *(?:[/*]\S*|\w+://\S+)                            # Disallow: /
    | \w+\(.*|\)|\w+\+\w+://\S+                                   # project(a), git+https://
    """,
    re.VERBOSE,
)
_NAME = re.compile(r"[\w./${}-]*[\w}]", re.ASCII)
_ASIDE = re.compile(
    r"\A---\n.*?\n---|<!--.*?-->|<(head|style|script)\b.*?</\1>|<[^<>]*>", re.DOTALL
)
_LICENCE_TITLE = re.compile(
    r"(?i)licen[cs]e|copyright|\(c\)|©|unencumbered|creative commons|attribution"
)
_LICENCE_TERMS = re.compile(
    r"(?i)permission (is hereby granted|to use, copy)|redistribution and use in source"
    r"|terms and conditions for use|is permitted to copy and distribute|free and unencumbered"
    r"|licensed under the apache license|public license,? (- )?v|creative commons corporation"
    r"|this (program|library) is free software|provided ['\"“]as[ -]is"
)


def walk(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """Each file, with the reason if it is passed over. Not hidden files, nor Word's locks."""
    inside = folder.resolve()
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for name in sorted([*names, *links]):
            if not name.startswith((".", "~$")):
                yield (path := Path(parent, name)), _reason_to_pass_over(path, inside)


def _raise(error: OSError) -> None:
    raise error


def _reason_to_pass_over(path: Path, inside: Path) -> str | None:
    if not path.is_symlink():
        return None if path.is_file() else "it is not an ordinary file"
    if not (target := Path(os.path.realpath(path))).is_relative_to(inside):
        return "it is a link that leads outside the folder"
    if any(part.startswith(".") for part in target.relative_to(inside).parts):
        return "it is a link to a hidden file"
    if not path.is_file():
        return "it is a link to a folder" if path.is_dir() else "it is a link that leads to no file"
    return None


def format_in_tree(path: Path) -> str | None:
    """None for a file that is copied: one of another kind, settings, requirements or a licence."""
    if (kind := format_of(path)) not in ("JSON", "text", "Markdown", "HTML"):
        return kind
    with path.open("rb") as file:  # All that is looked for is ASCII, in any encoding.
        sample = file.read(_SAMPLE_BYTES).replace(b"\0", b"").decode("latin-1")
    sample = sample.lstrip("\xef\xbb\xbf\xff\xfe").replace("\r\n", "\n")
    if kind == "JSON":
        is_messages = path.suffix == ".arb" or common_language(path.stem)
        return kind if is_messages else _kind_of_json(sample)
    return None if _is_licence(sample) or (kind == "text" and _is_code(sample, path)) else kind


def _kind_of_json(sample: str) -> str | None:
    """Messages are mostly language. Settings are names, paths, numbers and switches."""
    language = code = words = 0
    key, has_label, has_comment = "", False, False
    for token in _JSON.finditer(sample):
        value = token["string"]
        if token["key"]:
            key = value
        elif token["comment"]:
            has_comment = True
        elif value is None or re.fullmatch(r"[!-~]*[\W\d_][!-~]*|[a-z]+[A-Z]\w*", value):
            is_wording = value and is_language(value)
            language, code = language + bool(is_wording), code + (not is_wording)
        elif value:
            is_wording = is_language(value) or value.lower() in key.lower()
            language, words = language + is_wording, words + (not is_wording)
        has_label |= bool(value and not token["key"] and is_label(key, value))
    if language > 2 * code + words / 4 or not (code or words):
        return "JSON"
    return SETTINGS if has_label and not has_comment else None


def _is_code(sample: str, path: Path) -> bool:
    lines = [
        line for line in map(str.strip, re.sub(r"(?m)(^|\s)#.*", "", sample).split("\n")) if line
    ]
    code = sum(bool(_CODE.fullmatch(line)) for line in lines)
    names = sum(bool(_NAME.fullmatch(line)) for line in lines)
    if names == len(lines):  # Packages with no versions look just like a list of words.
        return bool(re.search("require|constraint|dep", str(Path(*path.parts[-2:])).lower()))
    return 2 * code > len(lines) - names


def _is_licence(sample: str) -> bool:
    """It opens as one does. A page that only has a section on its licence is translated."""
    text = _ASIDE.sub(" ", sample[:5000]).strip()
    title, opening = text.partition("\n")[0], " ".join(text.split())[:700]
    return bool(
        _LICENCE_TERMS.match(title)
        or (_LICENCE_TITLE.search(title) and _LICENCE_TERMS.search(opening))
    )

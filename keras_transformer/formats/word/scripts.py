"""What Word must be told of a translation's script: its direction, and which font draws it.

Word does not go by the letters. Unmarked, Arabic has its full stop at the wrong end, and the
quotation marks in Chinese come from a Latin font. Sections are those of ECMA-376, part 1.
"""

import re
from collections.abc import Iterator
from typing import Literal

from keras_transformer.formats.passages import Source
from keras_transformer.formats.word.package import child, prefix
from keras_transformer.formats.xml.tree import Element
from keras_transformer.languages import is_right_to_left, language_tag, written_language

Script = Literal["east asian", "right to left", "other"]
Part = slice | str

# The schema fixes the order of properties. These are a run's (17.3.2.28).
_RUN_ORDER = """rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss
    imprint noProof snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u
    effect bdr shd fitText vertAlign rtl cs em lang eastAsianLayout specVanish oMath"""
_RANKS = {name: rank for rank, name in enumerate(_RUN_ORDER.split())}
# For each element, where its properties are, the one that turns it, and those that come later.
_TURNED_BY = {
    "p": (
        "pPr",
        "bidi",
        """adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap jc
        textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr
        pPrChange""",
    ),
    "tbl": (
        "tblPr",
        "bidiVisual",
        """tblStyleRowBandSize tblStyleColBandSize tblW jc tblCellSpacing tblInd tblBorders shd
        tblLayout tblCellMar tblLook tblCaption tblDescription tblPrChange""",
    ),
    "sectPr": ("", "bidi", "rtlGutter docGrid printerSettings sectPrChange"),
}
_LATIN = re.compile(r"([A-Za-zÀ-ɏ](?:[ -~À-ɏ]*[A-Za-zÀ-ɏ0-9])?)")
_HINT = re.compile(r"""\s[\w:]*hint\s*=\s*["']\w*["']""")


def script_of(lang: str | None) -> Script | None:
    if not (lang and language_tag(lang)):
        return None
    if written_language(lang).endswith(("Hans", "Hant", "Jpan", "Kore")):
        return "east asian"
    return "right to left" if is_right_to_left(lang) else "other"


def set_direction(source: Source, element: Element, script: Script) -> None:
    """Of a paragraph, a table or a section. A style only ever loses its direction."""
    holder, name, later = _TURNED_BY.get(element.name, _TURNED_BY["p"])
    properties = child(element, holder) if holder else element
    w, old = prefix(element), child(properties, name)
    flag = f"<{w}{name}/>" if script == "right to left" else ""
    if old:
        source.change(old.start, old.end, flag)
    elif flag and element.name in _TURNED_BY:
        parent, new = (
            (properties, flag) if properties else (element, f"<{w}{holder}>{flag}</{w}{holder}>")
        )
        if parent.inner_start == parent.end:  # Written as <w:p/>.
            source.change(parent.end - len("/>"), parent.end, f">{new}</{w}{parent.name}>")
        elif properties:
            at = next((x.start for x in parent.children(*later.split())), parent.inner_end)
            source.change(at, at, new)
        else:  # With the tag's own ">", so as not to be taken for a part of the text after it.
            source.change(parent.inner_start - 1, parent.inner_start, f">{new}")


def runs_in(script: Script, run: Element, text: str) -> Iterator[tuple[list[Part], str]]:
    """The text in runs that look like this one: the start of each, and its share of the text."""
    # In a right-to-left run, Word would reverse the order of Latin words too.
    shares = _LATIN.split(text) if script == "right to left" else [text]
    for number, share in enumerate(shares):
        is_latin = number % 2 or (script == "east asian" and share.isascii())
        if share:
            yield _start(run, "other" if is_latin else script), share


def _start(run: Element, script: Script) -> list[Part]:
    w, holder = prefix(run), child(run, "rPr")
    old = {node.name: node for node in holder.children()} if holder else {}
    new: dict[str, Part] = {name: slice(node.start, node.end) for name, node in old.items()}
    fonts = (
        _HINT.sub("", old["rFonts"].start_tag + old["rFonts"].end_tag) if "rFonts" in old else ""
    )
    if script == "east asian":  # 17.3.2.26
        fonts = (fonts or f"<{w}rFonts/>").replace("rFonts", f'rFonts {w}hint="eastAsia"', 1)
    new |= {"rFonts": fonts, "rtl": f"<{w}rtl/>" if script == "right to left" else ""}
    if script == "right to left":  # Such a run has a bold, an italic and a size of its own.
        for name in old.keys() & {"b", "i", "sz"}:
            xml = old[name].start_tag + old[name].end_tag
            new[f"{name}Cs"] = re.sub(rf"(</?{w}{name})\b", r"\1Cs", xml)
    parts = [new[x] for x in sorted(new, key=lambda x: _RANKS.get(x, len(_RANKS))) if new[x]]
    return [run.start_tag, *([f"<{w}rPr>", *parts, f"</{w}rPr>"] if parts else [])]

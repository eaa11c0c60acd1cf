"""A small project in each format, which a test can write, translate, correct and read."""

import json
import re
from html import escape

import docx
import polib
from lxml import etree

from scripted import Scripted


class Model(Scripted):
    """Writes capitals, and then its mark."""

    def __init__(self, mark=""):
        super().__init__(lambda source: [source.upper().replace(".", f"{mark}.")], "de")
        self.mark = mark

    def fingerprint(self):
        return self.mark

    @property
    def seen(self):
        return [sentence for call in self.calls for sentence in call.sentences]


def _po(items):
    return 'msgid ""\nmsgstr ""\n\n' + "".join(
        f'#: app.py:{line}\nmsgid "{text}"\nmsgstr ""\n\n' for line, (_, text) in enumerate(items)
    )


def _xliff_1(items):
    units = (f'<trans-unit id="{k}">\n  <source>{x}</source>\n</trans-unit>\n' for k, x in items)
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        f'<file original="a" source-language="en"><body>\n{"".join(units)}</body></file></xliff>'
    )


def _xliff_2(items):
    """Its ids are numbers, which change when a unit is inserted."""
    units = (
        f'<unit id="{n}"><segment><source>{x}</source></segment></unit>\n'
        for n, (_, x) in enumerate(items)
    )
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">'
        f'<file id="f">\n{"".join(units)}</file></xliff>'
    )


def _cues(items, comma):
    return "".join(
        f"{n}\n00:{n:02}:00{comma}000 --> 00:{n:02}:05{comma}000\n{text}\n\n"
        for n, (_, text) in enumerate(items, start=1)
    )


WRITERS = {
    "a.po": _po,
    "a.xlf": _xliff_1,
    "b.xlf": _xliff_2,
    "a.json": lambda items: json.dumps(dict(items), indent=2),
    "list.json": lambda items: json.dumps({"tips": [text for _, text in items]}),
    "a.srt": lambda items: _cues(items, ","),
    "a.vtt": lambda items: "WEBVTT\n\n" + _cues(items, "."),
    "a.md": lambda items: "\n\n".join("## " * (k[-1] in "ad") + x for k, x in items) + "\n",
    "list.md": lambda items: "".join(f"{n}. {x}\n" for n, (_, x) in enumerate(items, start=1)),
    "a.html": lambda items: "<html><body>" + "".join(f"<p>{escape(x)}</p>" for _, x in items),
    "a.txt": lambda items: "".join(f"{text}\n" for _, text in items),
    "a.docx": None,
}


def write(path, items):
    """Each item is a key and a sentence."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix != ".docx":
        path.write_text(WRITERS[path.name](items))
        return
    document = docx.Document()
    for _, text in items:
        document.add_paragraph(text)
    document.save(path)


def correct(path, old, new):
    """As people do, with the format's own tool if it has one, which lays the file out anew."""
    if path.suffix == ".docx":
        document = docx.Document(path)
        [paragraph] = [each for each in document.paragraphs if each.text == old]
        paragraph.text = new
        document.save(path)
    elif path.suffix == ".po":
        catalogue = polib.pofile(str(path), wrapwidth=20)
        [entry] = [each for each in catalogue if each.msgstr == old and not each.obsolete]
        entry.msgstr, entry.fuzzy = new, False
        catalogue.save()
    else:
        assert path.read_text().count(old) == 1
        path.write_text(path.read_text().replace(old, new))


def read(path):
    """The translations, in order."""
    if path.suffix == ".docx":
        return [paragraph.text for paragraph in docx.Document(path).paragraphs]
    if path.suffix == ".po":
        return [entry.msgstr for entry in polib.pofile(str(path)) if not entry.obsolete]
    if path.suffix == ".xlf":
        return [target.text for target in etree.parse(path).iter("{*}target")]
    if path.suffix == ".json":
        values = json.loads(path.read_text())
        return values.get("tips", list(values.values()))
    return re.findall(r"[A-Z][A-Za-zü ]+\.", path.read_text().replace("WEBVTT", ""))

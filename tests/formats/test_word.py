import io
import random
import zipfile
from collections import Counter

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from garbling import garbled
from keras_transformer.errors import InputError
from keras_transformer.formats.segments import Tag
from keras_transformer.formats.word.document import read_word

MARKS = {"open": "<", "close": ">", "word": "@", "point": "^", "break": "/"}
W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"
OFFICE = "application/vnd.openxmlformats-"
PACKAGE = "http://schemas.openxmlformats.org/package/2006/"
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
ROOTS = {"header": "hdr", "footer": "ftr"}


def zipped(parts):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return stream.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def word_file(body, **others):
    """The smallest file that Word opens, with other parts such as `styles` or `header`."""
    parts, types = {}, ""
    for kind, content in {"document": f"<w:body>{body}</w:body>", **others}.items():
        root, suffix = ROOTS.get(kind, kind), ".main" if kind == "document" else ""
        parts[f"word/{kind}.xml"] = f'<w:{root} xmlns:w="{W}">{content}</w:{root}>'
        content_type = f"{OFFICE}officedocument.wordprocessingml.{kind}{suffix}+xml"
        types += f'<Override PartName="/word/{kind}.xml" ContentType="{content_type}"/>'
    parts["[Content_Types].xml"] = f'<Types xmlns="{PACKAGE}content-types">{types}</Types>'
    parts["_rels/.rels"] = (
        f'<Relationships xmlns="{PACKAGE}relationships">'
        f'<Relationship Id="a" Type="{RELATION}" Target="word/document.xml"/></Relationships>'
    )
    return zipped(parts)


def p(*content):
    return f"<w:p>{''.join(content)}</w:p>"


def r(text, look=""):
    inside = text if text.startswith("<") else f'<w:t xml:space="preserve">{text}</w:t>'
    return f"<w:r>{look and f'<w:rPr>{look}</w:rPr>'}{inside}</w:r>"


def mark(kind):
    return r(f'<w:fldChar w:fldCharType="{kind}"/>')


def field(code, result):
    instruction = r(f"<w:instrText>{code}</w:instrText>")
    return mark("begin") + instruction + mark("separate") + result + mark("end")


def picture(attributes):
    return r(f'<w:drawing><inline xmlns="{DRAWING}"><docPr {attributes}/></inline></w:drawing>')


def bookmark(name, content=""):
    return (
        f'<w:bookmarkStart w:id="{name}" w:name="{name}"/>{content}<w:bookmarkEnd w:id="{name}"/>'
    )


BOLD = "<w:b/>"
LINK = f'<w:hyperlink w:anchor="a">{r("link", "<w:u/>")}</w:hyperlink>'
NOTE = r('<w:footnoteReference w:id="1"/>')
DELETED = f'<w:del w:id="2">{r("<w:delText>old</w:delText>")}</w:del>'
INSERTED = f'<w:ins w:id="3">{r("new")}</w:ins>'
BOX = r(f"<w:pict><w:txbxContent>{p(r('Boxed'))}</w:txbxContent></w:pict>")


def seen(data):
    """What the model is given, with a character for each tag."""
    return [
        "".join(MARKS[piece.kind] if isinstance(piece, Tag) else piece for piece in segment.pieces)
        for segment in read_word(data, "a.docx", None).segments
    ]


def translated(data, translate, lang=None):
    document = read_word(data, "a.docx", lang)
    return document.write([translate(segment.pieces) for segment in document.segments])


def shouted(pieces):
    return tuple(piece.upper() if isinstance(piece, str) else piece for piece in pieces)


def find(data, path, part="document"):
    return etree.fromstring(unzipped(data)[f"word/{part}.xml"]).xpath(path, namespaces={"w": W})


def structure(content):
    """By lxml: all but the runs of text, each with the way to it."""

    def kept(element):
        return [(k, None if k in ("descr", "title") else v) for k, v in element.items()]

    loose = ["r", "t", "proofErr", "lastRenderedPageBreak", "softHyphen", "noBreakHyphen"]
    path = "//*[not(ancestor-or-self::w:rPr[parent::w:r])]"
    return Counter(
        (*(a.tag for a in e.iterancestors()), e.tag, *kept(e), (e.text or "").strip())
        for e in etree.fromstring(content).xpath(path, namespaces={"w": W})
        if etree.QName(e).localname not in loose
    )


def check(data, seed):
    before = unzipped(data)
    assert unzipped(translated(data, lambda pieces: pieces)) == before
    chance = random.Random(seed)
    result = translated(data, lambda pieces: garbled(pieces, chance))
    after = unzipped(result)
    assert list(after) == list(before)
    for name in (name for name in before if before[name] != after[name]):
        assert structure(after[name]) == structure(before[name])
    assert len(docx.Document(io.BytesIO(result)).paragraphs) == len(find(data, "*/w:p"))
    return result


def test_real_documents_survive_any_translation(shared_data):
    paths = sorted(shared_data.glob("documents/docx/*"))
    if not paths:
        pytest.skip("needs real files, in documents/docx of the shared data")
    for path in paths:
        assert seen(path.read_bytes())
        check(path.read_bytes(), seed=0)


CONTENT = [r("Plain &amp; "), r("你好"), r("bold", BOLD), r(" ", BOLD), r("<w:tab/><w:t>a</w:t>")]
CONTENT += [LINK, NOTE, DELETED, INSERTED, BOX, field("PAGE", r("1")), field("HYPERLINK a", r("b"))]
CONTENT += [picture("descr='A cat'")]


@given(
    st.lists(st.lists(st.sampled_from(CONTENT), max_size=3), min_size=3, max_size=3), st.integers()
)
def test_generated_documents_survive_any_translation(runs, seed):
    before, marked, after = map("".join, runs)
    result = check(word_file(p(before, bookmark("a", marked), after)), seed)
    assert find(result, "//w:bookmarkStart/following::w:bookmarkEnd")
    kinds = find(result, "//w:fldChar/@w:fldCharType")
    assert kinds == ["begin", "separate", "end"] * (len(kinds) // 3)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ([r("Hel"), "<w:proofErr/>", r("lo", '<w:lang w:val="en-GB"/><w:noProof/>')], ["Hello"]),
        ([r("Hel"), bookmark("_GoBack"), r("lo", '<w:rFonts w:hint="eastAsia"/>')], ["Hello"]),
        ([r("The hos"), r("pi", '<w:spacing w:val="-2"/>'), r("tal")], ["The hospital"]),
        ([r("The hos"), r("pit", BOLD), r("al is near")], ["The hospital is near"]),
        ([r("The h"), r("ospital", BOLD), r(" is near")], ["The <hospital> is near"]),
        ([r("T", BOLD), r("he hospital")], ["The hospital"]),
        ([r("We re"), DELETED, INSERTED, r("ed it")], ["We ^<renewed> it"]),
        ([r("Take x"), r("i", '<w:vertAlign w:val="subscript"/>')], ["Take x<i>"]),
        (
            [
                r("在"),
                r(f"<w:ruby><w:rt>{r('jiā')}</w:rt><w:rubyBase>{r('家')}</w:rubyBase></w:ruby>"),
            ],
            ["在家"],
        ),
        ([r("All of it", BOLD)], ["All of it"]),
        ([r("Mostly bold ", BOLD), r("text")], ["Mostly bold <text>"]),
        ([r("It is a "), r("b", BOLD), r(" "), r("c", BOLD), r(" d")], ["It is a <b c> d"]),
        ([r("See the "), LINK, NOTE, r(" too")], ["See the <link> too"]),
        ([r("It is "), DELETED, INSERTED], ["It is ^<new>"]),
        ([r("Page "), bookmark("a", field("PAGE", r("one"))), r(".")], ["Page @."]),
        ([r("See "), field("HYPERLINK a", r("this"))], ["See <this>"]),
        (
            [mark("begin"), mark("separate"), r("Intro"), r("<w:tab/>"), field("A", r("1"))],
            ["Intro"],
        ),
        ([r("Run "), r("ls", '<w:rStyle w:val="VerbatimChar"/>')], ["Run @"]),
        ([r("<w:drawing><w:anchor/></w:drawing>"), r("Beside it")], ["Beside it"]),
        ([r("See "), picture("name='Kept' descr='Cat' title='Tom'")], ["See @", "Cat", "Tom"]),
        ([picture("descr='C:/My pictures/cat.png'")], []),
        ([r("See "), BOX], ["See @", "Boxed"]),
        ([r("One"), r("<w:br/>"), r("Two"), r("secret", "<w:vanish/>")], ["One/Two"]),
        ([f"<w:sdt><w:sdtPr/><w:sdtContent>{r('Name')}</w:sdtContent></w:sdt>"], ["Name"]),
        (
            [f"<w:sdt><w:sdtPr><w:date/></w:sdtPr><w:sdtContent>{r('May')}</w:sdtContent></w:sdt>"],
            [],
        ),
    ],
)
def test_what_is_translated(content, expected):
    assert seen(word_file(p(*content))) == expected


def test_formatting_moves_with_its_words_and_garbage_stays_text():
    data = word_file(p(r("This is ", "<w:i/>"), r("bold", BOLD)))
    result = translated(data, lambda pieces: (pieces[1], "fett", pieces[3], " <&\0]]>"))
    runs = docx.Document(io.BytesIO(result)).paragraphs[0].runs
    found = [(run.text, run.bold, run.italic) for run in runs]
    assert found == [("fett", True, None), (" <&]]>", None, True)]


def test_a_picture_s_description_stays_text():
    result = translated(
        word_file(p(r("See "), picture("descr='Cat'"))), lambda old: (*old, "'\"<&")
    )
    assert find(result, "//@descr") == ["Cat'\"<&"]


def test_every_story_is_translated_and_placed():
    body = p(r("See "), BOX) + f"<w:tbl><w:tr><w:tc>{p(r('Cell'))}</w:tc></w:tr></w:tbl>"
    kinds = ["header", "footer", "footnotes", "endnotes", "comments"]
    data = word_file(body, **{kind: p(r(kind)) for kind in kinds})
    result = translated(data, shouted)
    assert find(result, "//w:t/text()") == ["SEE ", "BOXED", "CELL"]
    assert [find(result, "string()", kind) for kind in kinds] == [kind.upper() for kind in kinds]
    places = [segment.place for segment in read_word(data, "a.docx", None).segments]
    assert places[2:4] == ["paragraph 3", "header, paragraph 1"]


@pytest.mark.parametrize(
    "styles",
    [
        "<w:style/>",
        "<w:docDefaults><w:rPrDefault/></w:docDefaults>",
        "<w:docDefaults><w:rPrDefault><w:rPr><w:b/></w:rPr></w:rPrDefault></w:docDefaults>",
        '<w:docDefaults><w:rPrDefault><w:rPr><w:lang w:val="fr"/></w:rPr></w:rPrDefault>'
        "</w:docDefaults>",
    ],
)
@pytest.mark.parametrize(
    ("lang", "slot", "written"), [("de", "val", "de-DE"), ("zh-Hant", "eastAsia", "zh-TW")]
)
def test_the_proofing_language_follows_the_target(styles, lang, slot, written):
    data = word_file(p(r("Hello", '<w:lang w:val="en-GB"/>')), styles=styles)
    assert read_word(data, "a.docx", lang).source_lang == "en-GB"
    result = translated(data, shouted, lang)
    assert find(result, f"//w:lang/@w:{slot}") == [written]
    assert find(result, f"w:docDefaults/w:rPrDefault/w:rPr/w:lang/@w:{slot}", "styles") == [written]


def test_a_language_that_word_cannot_know_is_not_written():
    data = word_file(p(r("Hello", '<w:lang w:val="en-GB"/>')))
    assert find(translated(data, shouted, "my target"), "//w:lang/@w:val") == ["en-GB"]


def test_chinese_text_is_in_the_east_asian_language():
    data = word_file(p(r("你好", '<w:lang w:val="en-US" w:eastAsia="zh-CN"/>')))
    assert read_word(data, "a.docx", None).source_lang == "zh-CN"


@pytest.mark.parametrize(
    "saved",
    [
        lambda xml: ('<?xml version="1.0" encoding="UTF-16"?>' + xml).encode("utf-16"),
        lambda xml: xml.replace("<w:r>", "\r\n  <w:r>").encode("utf-8-sig"),
        lambda xml: xml.replace("w:", "ns0:").replace("xmlns:w", "xmlns:ns0"),
        lambda xml: xml.replace(W, "http://purl.oclc.org/ooxml/wordprocessingml/main"),
    ],
)
def test_files_as_other_programs_save_them(saved):
    parts = unzipped(word_file(p(r("Größer als "), r("du", BOLD))))
    parts["word/document.xml"] = saved(parts["word/document.xml"].decode())
    result = translated(zipped(parts), shouted)
    assert find(result, "//*[local-name()='t']/text()") == ["GRÖSSER ALS ", "DU"]


def with_document(xml):
    return zipped(unzipped(word_file("")) | {"word/document.xml": xml})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "cannot be unpacked"),
        (word_file("")[:-30], "cannot be unpacked"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), r"old \.doc file, or has a password"),
        (zipped({"content.xml": "<a/>"}), "no Word document"),
        (word_file("\n<w:p>"), r"word/document\.xml.*line 2: .*mismatched tag"),
        (with_document(b"<a>\xff</a>"), "XML cannot be read"),
        (with_document('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'), "DOCTYPE"),
        (with_document('<!DOCTYPE a SYSTEM "absent.dtd"><a/>'), "DOCTYPE"),
        (with_document(f'<a xmlns="{"b" * 1000}"/>'), "namespace is too long"),
        (word_file("<w:p>" * 1000), "nested more than"),
        (word_file(p(r("<w:t>a</w:t><w:tab/>" * 1000, BOLD * 1000))), "paragraph 1: .* too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_explained(data, message):
    with pytest.raises(InputError, match=rf"a\.docx.*{message}"):
        seen(data)


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_MB", "MAX_PARTS", "MAX_XML_MB", "MAX_TAGS"])
def test_a_file_that_unpacks_to_too_much_is_refused(monkeypatch, limit):
    monkeypatch.setattr(f"keras_transformer.formats.word.package.{limit}", 1)
    with pytest.raises(InputError, match="Split the document"):
        seen(word_file(" " * 2_000_000))


def test_damage_to_a_byte_is_explained_or_harmless():
    data = word_file(p(r("Hello")))
    for i in range(0, len(data), 3):
        try:
            result = translated(data[:i] + bytes([data[i] ^ 0xFF]) + data[i + 1 :], shouted)
        except InputError:
            continue
        assert seen(result) == ["HELLO"]


def names(data, path):
    return [etree.QName(element).localname for element in find(data, path)]


@pytest.mark.parametrize("fonts", ["", '<w:rFonts w:ascii="Arial" w:hint="default"/>'])
def test_chinese_runs_get_the_east_asian_hint_and_english_ones_lose_it(fonts):
    data = word_file(p(r("Hi", f'<w:rStyle w:val="a"/>{fonts}<w:b/><w:lang w:val="en-GB"/>')))
    chinese = translated(data, lambda _: ("“你好”",), "zh")
    assert names(chinese, "//w:rPr/*") == ["rStyle", "rFonts", "b", "lang"]
    assert find(chinese, "//@w:hint | //@w:eastAsia") == ["eastAsia", "zh-CN"]
    english = translated(chinese, lambda _: ("“Hi”",), "en")
    assert find(english, "//w:rFonts/@*") == ["Arial"] * bool(fonts)


def test_the_direction_follows_the_language():
    centred = '<w:pPr><w:keepNext/><w:jc w:val="center"/></w:pPr>'
    table = f"<w:tbl><w:tblPr><w:tblW/></w:tblPr><w:tr><w:tc>{p(r('Cell'))}</w:tc></w:tr></w:tbl>"
    data = word_file(p(centred, r("Hi", BOLD + '<w:sz w:val="9"/>')) + table + "<w:p/><w:sectPr/>")
    hebrew = translated(data, lambda _: ("שלום New York.",), "he")
    assert names(hebrew, "*/w:p[1]/w:pPr/*") == ["keepNext", "bidi", "jc"]
    assert names(hebrew, "*/w:p[1]/w:r[1]/w:rPr/*") == ["b", "bCs", "sz", "szCs", "rtl"]
    assert find(hebrew, "//w:tc//w:r[w:rPr/w:rtl]/w:t/text()") == ["שלום ", "."]
    assert names(hebrew, "//w:bidi/..") == ["pPr", "pPr", "pPr", "sectPr"]
    assert names(hebrew, "//w:tblPr/*") == ["bidiVisual", "tblW"]
    english = translated(hebrew, lambda _: ("Hello.",), "en")
    assert names(english, "//w:bidi | //w:bidiVisual | //w:rtl") == []

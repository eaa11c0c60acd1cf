import random
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from garbling import garbled
from keras_transformer.errors import InputError
from keras_transformer.formats.xliff.document import read_xliff

REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'


def version_1(body, languages='source-language="en"'):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        f'<file original="a" datatype="html" {languages}><body>{body}</body></file></xliff>'
    )


def version_2(body, languages='srcLang="en"'):
    return (
        f'<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" {languages}>'
        f'<file id="f">{body}</file></xliff>'
    )


def unit_1(source, rest="", attributes=""):
    return f'<trans-unit id="u" {attributes}><source>{source}</source>{rest}</trans-unit>'


def unit_2(*sources):
    segments = "".join(f"<segment><source>{source}</source></segment>" for source in sources)
    return f'<unit id="u">{segments}</unit>'


def shouted(pieces):
    return tuple(piece.upper() if isinstance(piece, str) else piece for piece in pieces)


def translated(text, translate=shouted, lang="de"):
    document = read_xliff(text if isinstance(text, bytes) else text.encode(), "app.xlf", lang)
    return document.write([translate(segment.pieces) for segment in document.segments]).decode()


def targets(text):
    return re.findall(r"<target[^>]*>(.*?)</target>", text, re.DOTALL)


def new_pairs(text):
    """The source and the target of all that asks for review, as lxml reads them."""
    marked = "//*[*/@state='needs-review-translation' or @subState='mt:needs-review']"
    holders = etree.fromstring(text.encode()).xpath(marked)
    return [(holder.find("{*}source"), holder.find("{*}target")) for holder in holders]


def codes(element):
    return Counter((code.tag, *code.attrib.items()) for code in element.iterdescendants())


def test_real_files_change_only_in_their_targets_and_language(shared_data):
    def rest(text):
        text = re.sub(r"\s*<target(/>|.*?</target>)", "", text, flags=re.DOTALL)
        return re.sub(r' (target-language|trgLang|state|subState)="[^"]*"', "", text)

    filled, rng = 0, random.Random(0)
    for path in sorted(shared_data.glob("documents/xliff-*/*")):
        text = path.read_bytes().decode()
        document = read_xliff(text.encode(), path.name, "de")
        sources = [segment.pieces for segment in document.segments]
        same = document.write(sources).decode()
        garbage = document.write([garbled(pieces, rng) for pieces in sources]).decode()
        assert rest(same) == rest(garbage) == rest(text)
        pairs = new_pairs(same)
        assert all(source.text == target.text for source, target in pairs)
        assert len(new_pairs(garbage)) == len(pairs)
        assert pairs or same == text
        filled += len(pairs)
    assert filled > 2000


def contents(leaves, pairs):
    def around(inner):
        return st.builds(str.format, st.sampled_from(pairs), inner)

    leaf = st.sampled_from([*leaves, "word ", "你好", "&amp;", "<![CDATA[<]]>", "\n"])
    return st.recursive(
        leaf, lambda inner: st.lists(inner | around(inner), min_size=1).map("".join), max_leaves=8
    )


def numbered(content):
    """Gives each "#" a new id, and each "@" the id of the "#" that it pairs with."""
    parts, opens = [], []
    for number, part in enumerate(re.split("([#@^])", content)):
        opens += [number] if part == "#" else []
        parts.append(str(opens.pop() if part == "@" else number) if part in [*"#@^"] else part)
    return "".join(parts)


DOCUMENTS = contents(
    ['<x id="^"/>', '<ph id="^">&lt;br></ph>', '<it id="^" pos="open">[</it>'],
    ['<g id="^">{}</g>', '<bx id="#"/>{}<ex id="@"/>', '<bpt id="#">[</bpt>{}<ept id="@">]</ept>'],
).map(lambda content: version_1(unit_1(numbered(content)))) | contents(
    ['<ph id="^"/>', '<cp hex="0003"/>', '<mrk id="^" translate="no">ACME</mrk>'],
    ['<pc id="^">{}</pc>', '<sc id="#"/>{}<ec startRef="@"/>', '<sm id="#"/>{}<em startRef="@"/>'],
).map(lambda content: version_2(unit_2(numbered(content))))


@given(DOCUMENTS, st.integers())
def test_generated_units_keep_every_code_whatever_the_translation(text, seed):
    assert targets(translated(text, tuple)) == re.findall("<source>(.*)</source>", text, re.DOTALL)
    rng = random.Random(seed)
    ((source, target),) = new_pairs(translated(text, lambda pieces: garbled(pieces, rng)))
    assert codes(source) == codes(target)
    started = set()
    for code in target.iterdescendants():
        if etree.QName(code).localname in ("ex", "ept", "ec", "em"):
            assert code.get("startRef", code.get("id")) in started
        started.add(code.get("id"))


def test_a_target_is_laid_out_like_its_source():
    source = "\r\n  <source xml:lang='en'>a\r\nb</source>"
    unit = "\r\n <trans-unit id = 'é'>" + source + "{}\r\n  <note/>\r\n </trans-unit>"
    target = f'\r\n  <target xml:lang="de" {REVIEW}>A\r\nB</target>'
    languages = 'source-language="en" target-language="de"'
    assert translated(version_1(unit.format(""))) == version_1(unit.format(target), languages)


def test_version_2_has_its_state_on_the_segment():
    unit = '<unit id="u"><segment {}><source xml:space="preserve">a</source>{}</segment></unit>'
    before = unit.format('state="initial"', '<target order="1"/>')
    after = unit.format(
        'state="translated" subState="mt:needs-review"',
        '<target order="1" xml:space="preserve">A</target>',
    )
    assert translated(version_2(before)) == version_2(after, 'srcLang="en" trgLang="de"')


def test_what_the_model_writes_stays_text():
    ((_, target),) = new_pairs(translated(version_1(unit_1("a")), lambda _: ("<g>&]]>\r\0",)))
    assert target.text == "<g>&]]>\r"


@pytest.mark.parametrize(
    "body",
    [
        unit_1("a", "<target>b</target>"),
        unit_1("a", "<target>a</target>"),
        unit_1("a", '<target state="new">a draft</target>'),
        unit_1("a", '<target state="final"/>'),
        unit_1("a", attributes='approved="yes"'),
        unit_1("a", attributes='translate="no"'),
        f'<group translate="no"><group>{unit_1("a")}</group></group>',
    ],
)
def test_finished_and_locked_units_are_kept(body):
    text = version_1(body, 'source-language="en" target-language="fr"')
    assert translated(text) == text


@pytest.mark.parametrize(
    "body",
    [
        unit_1("a", "<target> </target>"),
        unit_1("a", '<target state="needs-translation">a</target>'),
        '<group translate="no">' + unit_1("a", attributes='translate="yes"') + "</group>",
    ],
)
def test_unfinished_units_are_filled(body):
    assert targets(translated(version_1(body))) == ["A"]


def test_a_suggestion_from_a_memory_is_not_a_target():
    body = unit_1("a", "<alt-trans><target>b</target></alt-trans>")
    assert targets(translated(version_1(body))) == ["A", "b"]


def test_the_sentences_of_a_seg_source_are_translated_in_their_marks():
    marks = '<g id="1"><mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk></g>'
    rest = f"<seg-source>{marks}</seg-source><target>{marks}</target>".format("a.", "b.", "", "")
    assert targets(translated(version_1(unit_1("a. b.", rest)))) == [marks.format("A.", "B.")]


def test_protected_text_is_not_translated():
    body = unit_1('a <mrk mtype="protected">b</mrk> <ph id="1">c</ph>')
    assert targets(translated(version_1(body))) == [
        'A <mrk mtype="protected">b</mrk> <ph id="1">c</ph>'
    ]
    body = unit_2('a <sm id="1" translate="no"/>b', 'c<em startRef="1"/> d')
    assert targets(translated(version_2(body))) == [
        'A <sm id="1" translate="no"/>b',
        'c<em startRef="1"/> D',
    ]


@pytest.mark.parametrize(
    "source",
    [
        '<sc id="1"/>a<pc id="2">b<ec startRef="1"/>c</pc>',
        '<ph id="1" canReorder="firstNo"/>a<ph id="2" canReorder="no"/>',
        '<ec startRef="1"/>a<sc id="2"/>',
    ],
)
def test_codes_that_must_not_move_keep_their_order(source):
    for rng in map(random.Random, range(5)):
        (target,) = targets(translated(version_2(unit_2(source)), lambda p, r=rng: garbled(p, r)))
        assert re.findall("<.*?>", target) == re.findall("<.*?>", source)


def test_an_ignorable_is_copied_only_if_it_has_codes():
    ignorable = "<ignorable><source>{}</source></ignorable>"
    parts = ignorable.format("x") + ignorable.format('y<sc id="1"/>') + "<segment>"
    body = unit_2('a<ec startRef="1"/>').replace("<segment>", parts)
    assert targets(translated(version_2(body))) == ['y<sc id="1"/>', 'A<ec startRef="1"/>']


@pytest.mark.parametrize(("space", "text"), [("default", "a b\nc"), ("preserve", "a\n  b\nc")])
def test_an_indented_line_break_is_layout_unless_space_is_preserved(space, text):
    body = unit_1("a\n  b\nc", attributes=f'xml:space="{space}"')
    (segment,) = read_xliff(version_1(body).encode(), "app.xlf", "de").segments
    assert (segment.pieces, segment.place) == ((text,), "line 1, unit u")


def test_a_namespace_prefix_is_kept():
    text = re.sub("<(/?)", r"<\1x:", version_1(unit_1("a"))).replace("xmlns", "xmlns:x")
    ((source, target),) = new_pairs(translated(text))
    assert (target.text, target.prefix) == ("A", source.prefix)


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-8859-1", "GBK"])
def test_any_encoding_becomes_utf_8(encoding):
    text = '<?xml version="1.0" encoding="{}"?>' + version_1(unit_1("é"))
    assert translated(text.format(encoding).encode(encoding)) == translated(text.format("UTF-8"))


def test_languages():
    text = version_2(unit_2("a"), 'srcLang="en" trgLang="zh-CN"')
    document = read_xliff(text.encode(), "app.xlf", "de")
    assert (document.source_lang, document.target_lang) == ("en", "zh-CN")
    for asked, written in [(None, "zh-CN"), ("zh", "zh-CN"), ("zh-TW", "zh-TW"), ("de", "de")]:
        assert f'trgLang="{written}"' in translated(text, lang=asked)
    with pytest.raises(InputError, match="--target-lang"):
        translated(version_2(unit_2("a")), lang=None)


def test_in_a_bundle_only_the_files_for_the_language_are_filled():
    file = '<file source-language="en" target-language="{}"><body>{}</body></file>'
    text = f"<xliff>{file.format('fr', unit_1('a'))}{file.format('de', unit_1('b'))}</xliff>"
    assert targets(translated(text)) == ["B"]


FRENCH = unit_2("a").replace("</source>", '</source><target xml:lang="fr">à</target>')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "line 1: the XML cannot be read"),
        (version_1("\n" + unit_1("a & b")), "line 2: the XML cannot be read"),
        ("<html/>", "not XLIFF"),
        (version_1("<trans-unit/>"), "has no <source>"),
        (version_1(unit_1("<g>" * 5000)), "nested more than 100 deep"),
        ('<!DOCTYPE xliff [<!ENTITY e SYSTEM "other.txt">]>' + version_1(unit_1("&e;")), "entity"),
        ('<!DOCTYPE xliff SYSTEM "other.dtd">' + version_1(unit_1("&e;")), "entity"),
        (b"<xliff>\n\xe9</xliff>", "line 2: not valid utf-8"),
        ('<?xml version="1.0" encoding="Martian"?><xliff/>', "Martian"),
        (version_2(FRENCH + unit_2("b"), 'srcLang="en" trgLang="fr"'), "is in 'fr'"),
    ],
    ids=range(10),
)
def test_a_damaged_file_is_refused_with_its_place(text, message):
    with pytest.raises(InputError, match=f"app.xlf, .*{message}"):
        translated(text)

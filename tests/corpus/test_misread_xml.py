import pytest

from keras_transformer.corpus import read_corpus
from keras_transformer.errors import InputError, NotACorpus, OtherLanguages
from keras_transformer.formats.corpus_readers import read_file
from keras_transformer.formats.files import File

TOOLS = (
    'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" xmlns:mq="MQXliff" '
    'xmlns:m="http://www.memsource.com/mxlf/2.0"'
)


def xliff(*documents, header=""):
    files = "".join(
        f'<file source-language="en" target-language="{language}"><header>{header}</header>'
        f"<body>{units}</body></file>"
        for language, units in documents
    )
    return f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" {TOOLS}>{files}</xliff>'


def unit(source, target, on_unit="", on_target="", more=""):
    sides = f"<source>{source}</source><target {on_target}>{target}</target>"
    return f"<trans-unit {on_unit}>{sides}{more}</trans-unit>\n"


def marks(**texts):
    return " ".join(f'<mrk mtype="seg" mid="{key}">{text}</mrk>' for key, text in texts.items())


def tmx(*units, start=""):
    variant = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'
    body = "".join(f"<tu>{''.join(variant.format(*v) for v in u.items())}</tu>\n" for u in units)
    return f'{start}<tmx><header srclang="en"/><body>\n{body}</body></tmx>'


@pytest.fixture
def read_1(write):
    return lambda units, **more: read_corpus(write("a.xlf", xliff(("de", units), **more)))


@pytest.fixture
def read_2(write):
    start = '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de"><file>'
    return lambda units: read_corpus(write("a.xlf", f"{start}{units}</file></xliff>"))


SEGMENTED = f"<seg-source>{marks(a='One.', b='Two.')}</seg-source>"
BOTH = [("One.", "Eins."), ("Two.", "Zwei.")]
WHOLE = [("One. Two.", "Eins. Zwei.")]


def levels(second):
    first = '<sdl:seg id="a" conf="Translated"/>'
    return f'<sdl:seg-defs>{first}<sdl:seg id="b" {second}/></sdl:seg-defs>'


@pytest.mark.parametrize(
    ("target", "more", "pairs", "blank"),
    [
        (marks(b="Zwei.", a="Eins."), SEGMENTED, BOTH, 0),
        (f"<g>{marks(a='Eins.', b='')}</g>", SEGMENTED, BOTH[:1], 1),
        (marks(b="Zwei."), SEGMENTED, BOTH[1:], 1),
        ("", SEGMENTED, [], 2),
        ("Eins. Zwei.", SEGMENTED, WHOLE, 0),
        (marks(c="Eins.", d="Zwei."), SEGMENTED, WHOLE, 0),
        (marks(a="Eins.", b="Zwei."), "", WHOLE, 0),
        (marks(a="Eins.", b=""), "", [], 1),
        (marks(a="Eins.", b="Zwei."), SEGMENTED + levels('conf="ApprovedSignOff"'), BOTH, 0),
        (marks(a="Eins.", b="Drei."), SEGMENTED + levels('conf="Draft"'), BOTH[:1], 1),
        (marks(a="Eins.", b="Drei."), SEGMENTED + levels('conf="RejectedSignOff"'), BOTH[:1], 1),
        (marks(a="Eins.", b="Two."), SEGMENTED + levels(""), BOTH[:1], 1),
        (marks(a="Eins.", b="Drei."), levels('conf="Draft"'), [], 1),
    ],
)
def test_segments_in_a_unit(read_1, target, more, pairs, blank):
    corpus = read_1(unit("Yes", "Ja") + unit("One. Two.", target, more=more))
    assert (corpus[1:], corpus.blank) == (pairs, blank)


@pytest.mark.parametrize(
    ("on_unit", "on_target", "kept"),
    [
        ('approved="no"', "", False),
        ('approved="no"', 'state="translated"', True),
        ("", 'state="x-draft"', False),
        ("", 'state-qualifier="fuzzy-match"', False),
        ("", 'state="final" state-qualifier="mt-suggestion"', True),
        ("", 'state="translated" state-qualifier="rejected-grammar"', False),
        ('mq:status="PartiallyEdited"', "", False),
        ('mq:status="PreTranslated"', "", False),
        ('mq:status="Reviewer1Confirmed"', "", True),
        ('mq:status="Proofread"', "", True),
        ('m:confirmed="0"', "", False),
        ('m:confirmed="2"', "", True),
    ],
)
def test_states(read_1, on_unit, on_target, kept):
    corpus = read_1(unit("Yes", "Ja") + unit("No", "Nein", on_unit, on_target))
    assert (len(corpus), corpus.blank) == (1 + kept, 1 - kept)


@pytest.mark.parametrize(
    ("deleted", "added"),
    [
        ('mtype="x-sdl-deleted"', 'mtype="x-sdl-added"'),
        ('mtype="x-mq-tc" mq:tctype="del"', 'mtype="x-mq-tc" mq:tctype="ins"'),
    ],
)
def test_tracked_changes(read_1, deleted, added):
    target = f"Den <mrk {deleted}>alten</mrk> Deckel <mrk {added}>öffnen</mrk>."
    assert read_1(unit("Open the lid.", marks(a=target)))[0][1] == "Den Deckel öffnen."


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ('<x id="1" equiv-text="{{ total | currency }}"/>', "{{ total | currency }}"),
        ('<x id="1" equiv-text="&amp;"/>', "&"),
        ('<x id="1" equiv-text="&lt;b&gt;"/>', ""),
        ('<x id="1" equiv-text=" "/>', " "),
        ('<x id="1" ctype="x-tab"/>', " "),
        ('<ph id="1">{0:N2}</ph>', "{0:N2}"),
        ('<ph id="1">&lt;mq:rxt displaytext="a" val="%s" /></ph>', "%s"),
        ('<ph id="1">&lt;mq:ch val="\t" /></ph>', " "),
    ],
)
def test_a_tag_is_explained_on_either_side(read_1, code, text):
    full, bare = f"a{code}b", 'a<x id="1"/>b'
    assert read_1(unit(full, bare) + unit(bare, full)).pairs == [(f"a{text}b",) * 2] * 2


def test_tags_as_trados_and_phrase_keep_them(read_1):
    header = '<sdl:tag-defs><sdl:tag id="7"><sdl:ph>%d</sdl:ph></sdl:tag></sdl:tag-defs>'
    code = '<m:mark id="2"><m:content>&lt;w:tab/></m:content></m:mark>'
    phrase = ("{1>Name&lt;1}{2}{3}", "Name{2}{3}", 'm:confirmed="1"')
    units = unit('<x id="7"/> cats', '<x id="7"/> Katzen')
    units += unit(*phrase, more=f"<m:tunit-metadata>{code}</m:tunit-metadata>")
    assert read_1(units, header=header).pairs == [("%d cats", "%d Katzen"), ("Name {3}",) * 2]


def segment(source, target, on_segment="", on_target=""):
    sides = f"<source>{source}</source><target {on_target}>{target}</target>"
    return f"<segment {on_segment}>{sides}</segment>"


def test_xliff_2_codes(read_2):
    data = '<originalData><data id="a">%s</data><data id="b"><cp hex="B"/></data></originalData>'
    source = (
        '<ph id="1" dataRef="a"/><ph id="2" dataRef="b"/>owes <ph id="3" equiv="PH" disp="{{n}}"/>'
    )
    target = '<ph id="1"/>, <ph id="4" copyOf="1"/><cp hex="1F600"/><cp hex="D800"/> <ph id="3"/>'
    corpus = read_2(f"<unit>{data}{segment(source, target)}</unit>")
    assert corpus.pairs == [("%s owes {{n}}", "%s, %s😀 {{n}}")]


def test_xliff_2_order_states_and_marks(read_2):
    name = '<mrk translate="no">ACME</mrk>'
    segments = [
        segment(*BOTH[0], on_target='order="2"'),
        segment(*BOTH[1], on_target='order="1"'),
        segment("Draft", "Entwurf", 'state="initial"'),
        segment("Draft", "Entwurf", 'state="translated" subState="x:needs-review"'),
        segment(name, name),
        segment(f"By {name}", f"Von {name}"),
    ]
    overruled = segment('<mrk translate="yes">Yes</mrk>', "Ja")
    corpus = read_2(f'<unit>{"".join(segments)}</unit><unit translate="no">{overruled}</unit>')
    assert (corpus.pairs, corpus.blank) == ([*BOTH, ("By ACME", "Von ACME"), ("Yes", "Ja")], 3)


def test_tmx_codes_and_drafts(write):
    text = tmx(
        {"en": 'Name<ph x="1">&lt;tab/></ph>Date', "de": r'Name<ph x="1">\tab </ph>Datum'},
        {"en": 'one<ph x="1" type="1"/>two', "de": 'eins<ph x="1">&lt;br class="x"/></ph>zwei'},
        {"en": '<ph x="1">%1$s</ph> of <ph x="2">%2$s</ph>', "de": '<ph x="2"/>: <ph x="1"/>'},
        {"en": "Draft", "de": "Entwurf"},
    ).replace("<seg>Entwurf", '<prop type="x-ConfirmationLevel">Draft</prop><seg>Entwurf')
    assert read_corpus(write("a.tmx", text)).pairs == [
        ("Name Date", "Name Datum"),
        ("one two", "eins zwei"),
        ("%1$s of %2$s", "%2$s: %1$s"),
    ]


@pytest.mark.parametrize("kind", ["tmx", "xlf"])
@pytest.mark.parametrize(
    ("codes", "asked", "language", "targets"),
    [
        ("de de-DE de-AT", None, "de", "012"),
        ("de-DE de-AT fr", "de", "de", "01"),
        ("pt-PT pt pt-BR", "pt-BR", "pt-BR", "12"),
        ("zh-CN zh-TW zh-HK", "zh-Hant", "zh-Hant", "12"),
        ("zh zh-TW zh-CN", "zh-TW", "zh-TW", "1"),
        ("sr sr-Latn sr-RS", "sr-Latn", "sr-Latn", "1"),
    ],
)
def test_regions_merge_and_scripts_do_not(write, kind, codes, asked, language, targets):
    codes = list(enumerate(codes.split()))
    memory = tmx(*({"en-US" if n else "en": "a", code: n} for n, code in codes))
    text = memory if kind == "tmx" else xliff(*((code, unit("a", n)) for n, code in codes))
    corpus = read_corpus(write(f"a.{kind}", text), target_lang=asked)
    assert (corpus.source_lang, corpus.target_lang) == ("en", language)
    assert "".join(target for _, target in corpus) == targets


def test_regions_in_one_unit_stay_apart(write):
    corpus = read_corpus(write("a.tmx", tmx({"en": "color", "en-GB": "colour"})))
    assert (corpus.pairs, corpus.target_lang) == ([("color", "colour")], "en-GB")


def test_sound_files_that_are_not_wanted(write):
    with pytest.raises(NotACorpus):
        read_file(File(write("a.tmx", tmx({"en": "a"}, {"en-US": "b"}))), (None, None))
    path = write("a.xlf", xliff(("de", unit("a", "b")), ("fr", unit("a", "c"))))
    with pytest.raises(OtherLanguages, match="'en' to 'fr'"):
        read_file(File(path), ("en", "ja"))


SOUND = {"en": "<![CDATA[</tu>]]> &amp; <!-- <tu> -->you", "de": "Grüße"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\vb", "it holds the control character U+000B"),
        ("a&#11;b", "it refers to a character that XML cannot hold"),
        ("AT&T", "it holds a bare & or <, or a malformed tag"),
        ("a<br>b", "its tags do not match"),
        ("a&nbsp;b", "it uses an entity that is not defined"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_broken_unit_is_left_out(write, monkeypatch, text, cause, encoding):
    monkeypatch.setattr("keras_transformer.formats.xml.units._MENDING_CHUNK", 7)
    start = f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">'
    memory = tmx(SOUND, {"en": "a\nb", "de": text}, SOUND, start=start)
    corpus = read_corpus(write("a.tmx", memory, encoding))
    assert (corpus.pairs, corpus.place(1)) == ([("</tu> & you", "Grüße")] * 2, 3)
    assert (corpus.damaged, corpus.blank) == ([f"unit 2 (line 4): {cause}"], 0)


def test_a_broken_xliff_unit(read_1):
    corpus = read_1(unit("a & b", "c") + unit("Yes", "Ja", 'm:confirmed="1"'))
    assert (corpus.pairs, len(corpus.damaged)) == ([("Yes", "Ja")], 1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-30],
        lambda data: data[: data.index(b"</body>")],
        lambda data: data.replace(b"</tu>\n", b"", 1),
        lambda data: data.replace("ü".encode(), b"\xfc", 1),
    ],
)
def test_a_broken_file_is_still_refused(write, damage):
    data = tmx(SOUND, {"en": "a\vb", "de": "c"}, SOUND).encode()
    with pytest.raises(InputError, match=r"line \d: the XML cannot be read"):
        read_corpus(write("a.tmx", damage(data)))

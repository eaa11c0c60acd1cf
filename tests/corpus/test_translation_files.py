import pytest

from keras_transformer.corpus import read_corpus
from keras_transformer.errors import InputError
from keras_transformer.formats.pairs import fingerprint


def tmx(*units, srclang="en", doctype=""):
    variant = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'
    body = "".join(
        "<tu>" + "".join(variant.format(*item) for item in unit.items()) + "</tu>" for unit in units
    )
    return f'{doctype}<tmx><header srclang="{srclang}"/><body>{body}</body></tmx>'


def xliff_1(*documents):
    files = "".join(
        f'<file source-language="en" target-language="{language}"><body>{units}</body></file>'
        for language, units in documents
    )
    return f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2">{files}</xliff>'


def xliff_2(units):
    namespace = "urn:oasis:names:tc:xliff:document:2.0"
    return f'<xliff xmlns="{namespace}" srcLang="en" trgLang="de"><file>{units}</file></xliff>'


def sides(source, target, tag="trans-unit", state="translated"):
    return f'<{tag}><source>{source}</source><target state="{state}">{target}</target></{tag}>'


IN_TMX = (
    "A <bpt>&lt;b></bpt>big<ept>&lt;/b></ept> <ph>&lt;img/></ph> <hi>dog</hi>,<ph>&lt;br/></ph>"
    "for\n     <ph>%s</ph> &amp; {name}"
)
IN_XLIFF_1 = 'A <g>big</g> <x/> <mrk>dog</mrk>,<x ctype="lb"/>for <x equiv-text="%s"/> &amp; {name}'
IN_XLIFF_2 = (
    'A <pc>big</pc> <ph/> <sc/>dog<ec/>, <ph subType="xlf:lb"/> for <ph disp="%s"/> &amp; {name}'
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tmx", tmx({"DE": "Hund", "en": IN_TMX})),
        ("a.xlf", xliff_1(("de", sides(IN_XLIFF_1, "Hund")))),
        ("a.xml", xliff_2(f"<unit>{sides(IN_XLIFF_2, 'Hund', 'segment')}</unit>")),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_inline_markup_is_handled_alike(write, name, text, encoding):
    corpus = read_corpus(write(name, text, encoding))
    assert corpus.pairs == [("A big dog, for %s & {name}", "Hund")]
    assert corpus.encoding == encoding


def test_tmx_languages(write):
    unit = {"en-US": "color", "en-GB": "colour", "fr": "couleur"}
    path = write("a.tmx", tmx({"en-US": "alone"}, unit, srclang="en-US"))
    corpus = read_corpus(path, target_lang="French")
    assert (corpus.pairs, corpus.place(0), corpus.blank) == ([("color", "couleur")], 2, 1)
    assert read_corpus(path, source_lang="fr", target_lang="en_gb")[0] == ("couleur", "colour")
    for flags in ({}, {"source_lang": "en", "target_lang": "fr"}, {"target_lang": "ja"}):
        with pytest.raises(InputError, match="choices are: 'en-US', 'en-GB', 'fr'"):
            read_corpus(path, **flags)


def test_asking_for_the_source_as_target_turns_a_tmx_round(write):
    path = write("a.tmx", tmx({"en": "dog", "de": "Hund"}))
    assert read_corpus(path, target_lang="en").pairs == [("Hund", "dog")]


def test_xliff_leaves_out_unfinished_units(write):
    units = (
        sides("new", "new", state="new")
        + sides("fuzzy", "unscharf", state="needs-review-translation")
        + f'<group translate="no">{sides("ACME", "ACME")}</group>'
        + "<trans-unit><source>cat</source><alt-trans><target>Kuh</target></alt-trans></trans-unit>"
        + sides("dog", "Hund")
    )
    corpus = read_corpus(write("a.xlf", xliff_1(("de", units))))
    assert (corpus.pairs, corpus.blank, corpus.place(0)) == ([("dog", "Hund")], 4, 5)


def test_xliff_with_two_directions(write):
    path = write("a.xlf", xliff_1(("de", sides("dog", "Hund")), ("fr", sides("dog", "chien"))))
    assert read_corpus(path, source_lang="fr").pairs == [("chien", "dog")]
    with pytest.raises(InputError, match="'en' to 'de', 'en' to 'fr'"):
        read_corpus(path)


def test_outside_entities_are_not_loaded(write):
    other = write("other.txt", "the other file")
    doctype = f'<!DOCTYPE tmx [<!ENTITY x SYSTEM "{other.as_uri()}">]>'
    with pytest.raises(InputError, match="Entity 'x' not defined"):
        read_corpus(write("a.tmx", tmx({"en": "a &x;", "de": "b"}, doctype=doctype)))


def test_entities_cannot_multiply(write):
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    doctype = f'<!DOCTYPE tmx [<!ENTITY e0 "word">{levels}]>'
    with pytest.raises(InputError, match="XML cannot be read"):
        read_corpus(write("a.tmx", tmx({"en": "&e9;", "de": "b"}, doctype=doctype)))


def test_nesting_limit(write):
    def nested(depth):
        return write("a.tmx", tmx({"en": "<hi>" * depth + "a" + "</hi>" * depth, "de": "b"}))

    assert read_corpus(nested(240)).pairs == [("a", "b")]
    with pytest.raises(InputError, match="depth"):
        read_corpus(nested(300))


CATALOGUE = """\
msgid ""
msgstr "Language: de\\n"

msgid "Open "
"%s"
msgstr "Öffne\u2028%s"

#, fuzzy
msgid "Close"
msgstr "Nah"

msgid "Save"
msgstr ""

msgid "One file"
msgid_plural "{n} files"
msgstr[0] "Eine Datei"
msgstr[1] "{n} Dateien"

#~ msgid "Old"
#~ msgstr "Alt"
"""


def test_po(write):
    corpus = read_corpus(write("a.po", CATALOGUE, "utf-8-sig"))
    assert corpus.pairs == [
        ("Open %s", "Öffne\u2028%s"),
        ("One file", "Eine Datei"),
        ("{n} files", "{n} Dateien"),
    ]
    assert (corpus.target_lang, corpus.place(0), corpus.blank) == ("de", 4, 3)


def test_po_direction(write):
    path = write("a.po", CATALOGUE)
    corpus = read_corpus(path, source_lang="German", target_lang="en")
    assert (corpus[1], corpus.source_lang) == (("Eine Datei", "One file"), "de")
    assert corpus.target_lang == "en"
    with pytest.raises(InputError, match="no language for --target-lang fr"):
        read_corpus(path, source_lang="en", target_lang="fr")


def test_broken_po_names_the_line(write):
    with pytest.raises(InputError, match=r"a\.po, line 3"):
        read_corpus(write("a.po", 'msgid "a"\nmsgstr "b"\nnonsense here\n'))


@pytest.mark.parametrize(
    ("name", "flags", "count", "blank", "digest"),
    [
        ("formats/ImportTest2A.tmx", {}, 7, 0, "f3fe5d3eb2fd"),
        ("formats/test-level2.tmx", {}, 4, 0, "f69064903894"),
        ("formats/en-US_en-GB_fr_sr.tmx", {"target_lang": "sr"}, 1, 0, "903611977b19"),
        ("formats/zh-HK_pontoon.tmx", {}, 1188, 0, "caf6c86a512d"),
        ("formats/file-xliff-BUGS1221.xlf", {}, 4, 3, "043e601a460c"),
        ("formats/ex.9.5.xlf", {}, 1, 7, "c25e51f32c9a"),
        ("formats/wtforms.po", {}, 35, 4, "bc4c66e0bf62"),
        ("formats/appetite.po", {}, 17, 0, "9fe9386f066c"),
        ("tatoeba-de/deu-eng.zip", {}, 169_197, 0, "3457e80dee1c"),
        ("tatoeba-zh/cmn-eng.zip", {}, 29_371, 0, "ed036a0c463c"),
    ],
)
def test_real_files(shared_data, name, flags, count, blank, digest):
    if not (shared_data / name).exists():
        pytest.skip(f"needs {name} among the real corpora")
    corpus = read_corpus(shared_data / name, **flags)
    assert (len(corpus), corpus.blank) == (count, blank)
    assert fingerprint(corpus).startswith(digest)

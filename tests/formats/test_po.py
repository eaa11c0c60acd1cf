import gettext
import random
import shutil
import subprocess

import polib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from garbling import garbled
from keras_transformer.errors import InputError
from keras_transformer.formats.po.document import read_po
from keras_transformer.formats.segments import Tag, joined

HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
FILES = '#, c-format\nmsgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'


def catalogue(*entries, **fields):
    header = "".join(f'"{key.replace("_", "-")}: {value}\\n"\n' for key, value in fields.items())
    return "\n".join([HEADER + header, *entries]).encode()


def entry(msgid, flag="c"):
    return f'#, {flag}-format\nmsgid "{polib.escape(msgid)}"\nmsgstr ""\n'


def translated(data, translate=lambda pieces: pieces, lang="de", **options):
    document = read_po(data, "app.po", lang, **options)
    return document.write([translate(segment.pieces) for segment in document.segments])


def shouted(pieces):
    return tuple(piece.upper() if isinstance(piece, str) else piece for piece in pieces)


def parsed(data):
    return polib.pofile(data.decode().replace("\u2028", " ").replace("\x85", " "))


@pytest.fixture(scope="module")
def msgfmt(tmp_path_factory):
    """Checks a catalogue, fuzzy entries too, and loads it as a program would."""
    if not shutil.which("msgfmt"):
        pytest.skip("needs msgfmt, from gettext")
    compiled = tmp_path_factory.mktemp("po") / "app.mo"

    def check(data):
        for flags in ([], ["--use-fuzzy"]):
            command = ["msgfmt", "--check", *flags, "-o", compiled, "-"]
            result = subprocess.run(command, input=data, capture_output=True)
            assert result.returncode == 0, result.stderr.decode()
        with compiled.open("rb") as stream:
            return gettext.GNUTranslations(stream)

    return check


def test_real_templates_gain_only_translations_and_fuzzy_marks(shared_data):
    def rest(data):
        """All after the header, but for flags and translations."""
        blocks = data.decode().split("\n\n")[1:]
        lines = "\n".join(block.partition("\nmsgstr")[0] for block in blocks).splitlines()
        return [line.replace(" fuzzy,", "") for line in lines if line != "#, fuzzy"]

    paths = sorted(shared_data.glob("documents/po/*.en.po*"))
    assert paths
    for path in paths:
        result = translated(path.read_bytes())
        assert rest(result) == rest(path.read_bytes())
        for each in parsed(result):
            assert each.fuzzy
            assert (each.msgstr or each.msgstr_plural[1]) == (each.msgid_plural or each.msgid)


def test_real_catalogues_pass_msgfmt_whatever_the_translation(shared_data, msgfmt):
    for seed, path in enumerate(sorted(shared_data.glob("documents/po/*"))):
        rng, lang = random.Random(seed), ["de", "zh", "ru"][seed % 3]
        msgfmt(translated(path.read_bytes(), lambda pieces, rng=rng: garbled(pieces, rng), lang))


def test_a_finished_catalogue_comes_back_as_it_was():
    data = catalogue(
        'msgid "Yes"\nmsgstr "是"\n', Language="zh_CN", Plural_Forms="nplurals=1; plural=0;"
    )
    assert translated(data, lang="zh") == translated(data, lang="de") == data


DIRECTIVES = {
    "c": ["%s", "%5.2f", "%lu", "%*d", "%m", "%%", "%<PRId64>"],
    "python": ["%(name)s", "%(n)03d", "%%"],
    "python-brace": ["{name}", "{0}", "{n:>{width}}", "{{", "}}"],
    "javascript": ["%s", "%d", "%%"],
    "php": ["%s", "%d", "%%"],
    "csharp": ["{0}", "{1:N2}", "{{"],
    "java": ["{0}", "{1,number}", "''", "{1,choice,0#no file|1<{1} files}"],
    "qt": ["%1", "%2"],
    "sh": ["$HOME ", "${x}"],
    "perl-brace": ["{name}"],
    "perl": ["%s", "%vd", "%%"],
    "gcc-internal": ["%qs", "%qD", "%<-o%>", "%<%s%>", "%.*s", "%wd", "%m", "%%"],
    "gfc-internal": ["%s", "%d", "%L", "%%"],
    "lisp": ["~A", "~10,'0D", "~%", "~{~A~^, ~}", "~D file~:P", "~~"],
    "scheme": ["~a", "~s", "~%", "~~"],
    **{flag: ["%1", "%%"] for flag in ("smalltalk", "ycp")},
    **{flag: ["%s", "%d", "%%"] for flag in ("librep", "elisp", "lua", "awk", "tcl", "ruby")},
    "object-pascal": ["%s", "%-8.2f", "%%"],
    "java-printf": ["%s", "%,d", "%tY", "%n", "%%"],
}
ENTRIES = st.sampled_from(sorted(DIRECTIVES)).flatmap(
    lambda flag: st.lists(
        st.sampled_from([*DIRECTIVES[flag], " word ", "é", "\n", '"', "\\", "\t"]), min_size=1
    ).map(lambda parts: entry("".join(parts), flag))
)


@settings(max_examples=10)
@given(st.lists(ENTRIES, min_size=8, max_size=8), st.integers())
def test_generated_entries_pass_msgfmt_whatever_the_translation(msgfmt, entries, seed):
    rng = random.Random(seed)
    entries = [each.replace("msgid", f'msgctxt "{n}"\nmsgid') for n, each in enumerate(entries)]
    assert all(each.msgstr == each.msgid for each in parsed(translated(catalogue(*entries))))
    msgfmt(translated(catalogue(*entries), lambda pieces: garbled(pieces, rng)))


@pytest.mark.parametrize("flag", DIRECTIVES)
def test_every_flag_passes_msgfmt_whatever_the_translation(msgfmt, flag):
    entries = (entry(" and ".join([*DIRECTIVES[flag], str(n)]), flag) for n in range(20))
    rng = random.Random(0)
    result = translated(catalogue(*entries), lambda pieces: garbled(pieces, rng))
    msgfmt(result)
    assert any(each.msgstr != each.msgid for each in parsed(result))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_only_empty_entries_change(newline):
    before = (
        '#, fuzzy\n#~ msgid "Gone"\n#~ msgstr "Weg"\n\n'
        '#. A note\n#: a.c:1\n#| msgid "Old"\nmsgid ""\n"Open "\n  "it"\nmsgstr ""\n\n\n'
        '#, fuzzy\nmsgid "Draft"\nmsgstr ""\n"Ent"\n"wurf"\n'
        '#, no-wrap\nmsgid   "Last"\nmsgstr ""'
    )
    after = before.replace("#|", "#, fuzzy\n#|").replace(
        '"it"\nmsgstr ""', '"it"\nmsgstr "OPEN IT"'
    )
    after = after.replace("#, no", "#, fuzzy, no").removesuffix('""') + '"LAST"'
    fields = {"Language": "de", "Plural_Forms": "nplurals=2; plural=n != 1;"}
    data, wanted = (
        catalogue(s, **fields).replace(b"\n", newline.encode()) for s in (before, after)
    )
    assert translated(data, shouted) == wanted


@pytest.mark.parametrize(
    ("flag", "msgid", "wanted"),
    [
        ("c", "%s of %d", "%2$d of %1$s"),
        ("c", "%s of %*d", "%s of %*d"),
        ("c", "%1$s of %2$d", "%2$d of %1$s"),
        ("python", "%s of %d", "%s of %d"),
        ("python", "%(a)s of %(b)d", "%(b)d of %(a)s"),
        ("gcc-internal", "%qs of %qD", "%2$qD of %1$qs"),
        ("smalltalk", "%1 of %2", "%2 of %1"),
        ("lisp", "~A of ~D", "~A of ~D"),
        ("python-brace", "{} of {:d}", "{1:d} of {0}"),
    ],
)
def test_directives_that_move_still_get_their_own_arguments(flag, msgid, wanted):
    assert parsed(translated(catalogue(entry(msgid, flag)), lambda p: p[::-1]))[0].msgstr == wanted


def test_a_per_cent_sign_is_text_to_the_translator_and_to_the_program(msgfmt):
    document = read_po(catalogue(entry("%d%% done\n")), "app.po", "de")
    number, text = document.segments[0].pieces
    assert (number.code, text) == ("%d", "% done\n")
    program = msgfmt(document.write([joined("\nZu ", number, ' % "fertig"\\')]))
    assert program.gettext("%d%% done\n") % 5 == 'Zu 5 % "fertig"\\\n'


@pytest.mark.parametrize(
    ("lang", "forms"),
    [
        ("de", ["ONE FILE", "%d FILES"]),
        ("zh-Hans", ["%d FILES"]),
        ("ru", ["%d FILES"] * 3),  # 21 selects the first form too.
        ("ar", ["%d FILES", "ONE FILE", *["%d FILES"] * 4]),
    ],
)
def test_plural_forms_follow_the_target_language(msgfmt, lang, forms):
    english = catalogue(FILES, Language="en", Plural_Forms="nplurals=2; plural=(n != 1);")
    result = translated(english, shouted, lang)
    assert list(parsed(result)[0].msgstr_plural.values()) == forms
    assert msgfmt(result).info()["language"] == lang.replace("-", "_")


@pytest.mark.parametrize(
    ("flag", "one", "many"),
    [("python", "A file", "%d files"), ("c", "In %s", "%d in %s"), ("python-brace", "{a}", "{n}")],
)
def test_a_singular_that_msgfmt_would_refuse_is_not_used(msgfmt, flag, one, many):
    plural = FILES.replace("c-", f"{flag}-").replace("One file", one).replace("%d files", many)
    assert msgfmt(translated(catalogue(plural))).ngettext(one, many, 1) == many


@pytest.mark.parametrize(
    ("rule", "stays"),
    [
        ("nplurals=2; plural=(n > 1);", True),
        ("nplurals=INTEGER; plural=EXPRESSION;", False),
        ("nplurals=2; plural=n;", False),
        ("nplurals=2; plural=1/n;", False),
    ],
)
def test_a_sound_rule_of_the_same_language_stays(rule, stays):
    result = parsed(translated(catalogue(FILES, Language="fr_CA", Plural_Forms=rule), lang="fr"))
    assert result.metadata["Language"] == "fr_CA"
    assert (result.metadata["Plural-Forms"] == rule) == stays


def test_translated_plurals_are_fitted_to_a_new_rule_and_marked(msgfmt):
    done = FILES.replace('[0] ""', '[0] "Eine"').replace('[1] ""', '[1] "%d Dateien"')
    result = translated(catalogue(done, entry("Hi"), Language="de"), lang="zh")
    assert parsed(result)[0].fuzzy
    assert msgfmt(result).ngettext("One file", "%d files", 1) == "%d Dateien"


@pytest.mark.parametrize("header", ["", "#, fuzzy\n" + HEADER.replace("UTF-8", "CHARSET") + "\n"])
def test_a_template_gets_a_header_that_works(msgfmt, header):
    result = translated((header + entry("Big")).encode(), lambda _: ("Groß",))
    assert msgfmt(result).gettext("Big") == "Groß"
    assert not parsed(result).metadata_is_fuzzy


@pytest.mark.parametrize(
    ("declared", "actual", "given"),
    [
        ("Shift_JIS", "shift_jis", None),
        ("UTF-8", "utf-8-sig", None),
        ("UTF-8", "utf-16", None),
        ("UTF-8", "gbk", "gbk"),
    ],
)
def test_any_charset_becomes_utf_8(declared, actual, given):
    text = catalogue(entry("表")).decode()  # In Shift JIS, its second byte is a backslash.
    data = text.replace("UTF-8", declared).encode(actual)
    assert translated(data, encoding=given) == translated(text.encode())


def test_the_files_own_language_is_used_if_none_is_given():
    data = catalogue(FILES, Language="ja", X_Source_Language="en")
    document = read_po(data, "app.po", None)
    assert (document.source_lang, document.target_lang) == ("en", "ja")
    (segment,) = document.segments
    assert (segment.place, isinstance(segment.pieces[0], Tag)) == ("line 8", True)
    with pytest.raises(InputError, match="--target-lang"):
        read_po(catalogue(FILES), "app.po", None)
    assert read_po(catalogue(FILES, Language="a" * 1000), "app.po", "de").target_lang is None


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "has no msgid"),
        (b'msgid "a\nmsgstr ""', "line 1: this is no comment"),
        (b'msgid "a"\nmsgid "b"\nmsgstr ""', "line 2: .* twice"),
        (b'\nmsgid "a"', "line 2: .* needs a msgid and then its msgstr"),
        (b'"a"', "line 1: .* no keyword"),
        (b'msgid "\\q"\nmsgstr ""', "line 1: a backslash"),
        (HEADER.encode() + b'msgid "a"\nmsgstr "\xe9"', "line 5: .* --encoding"),
        (HEADER.replace("UTF-8", "Martian").encode(), "Martian"),
    ],
)
def test_a_damaged_file_is_refused_with_its_place(data, message):
    with pytest.raises(InputError, match=f"app.po.*{message}"):
        read_po(data, "app.po", "de")

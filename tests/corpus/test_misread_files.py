import json

import pytest

from keras_transformer.corpus import read_corpus
from keras_transformer.corpus.report import notices
from keras_transformer.errors import InputError, NotACorpus, OtherLanguages
from keras_transformer.formats.corpus_readers import read_file
from keras_transformer.formats.files import File
from keras_transformer.formats.tables.rows import OneColumn

SLOVENE = "nplurals=4; plural=(n%100==1 ? 1 : n%100==2 ? 2 : n%100==3 || n%100==4 ? 3 : 0);"
YES = [("Yes", "Ja")]


def header(*lines):
    return 'msgid ""\nmsgstr ""\n' + "".join(f'"{line}\\n"\n' for line in lines) + "\n"


@pytest.mark.parametrize(
    ("lang", "rule", "count", "forms"),
    [
        ("sl", SLOVENE, 4, "13"),
        ("sl", SLOVENE, 2, "1"),
        ("zh", "nplurals=1; plural=0;", 1, "00"),
        ("sl", "", 4, "02"),
        ("ar", "nplurals=INTEGER; plural=EXPRESSION;", 6, "13"),
        ("ja", "", 2, "01"),
        ("", "", 1, "00"),
    ],
)
def test_plural_rules(write, lang, rule, count, forms):
    entry = 'msgid "file"\nmsgid_plural "files"\n'
    entry += "".join(f'msgstr[{index}] "{index}"\n' for index in range(count))
    corpus = read_corpus(
        write("a.po", header(f"Language: {lang}", f"Plural-Forms: {rule}") + entry)
    )
    assert corpus.pairs == list(zip(["file", "files"], forms, strict=False))


@pytest.mark.parametrize(
    ("declared", "actual", "spelled", "text"),
    [
        ("KOI8-R", "koi8-r", "Да", "Да"),
        ("KOI8-R", "ascii", r"\344\xc1", "Да"),
        ("UTF-8", "ascii", r'Gr\303" "\274n \"\\101\"', r'Grün "\101"'),
        ("ISO-8859-1", "utf-8", "Grün", "Grün"),
        ("CHARSET", "cp1252", "Die Größe der Straße", "Die Größe der Straße"),
    ],
)
def test_charsets_and_escapes(write, declared, actual, spelled, text):
    start = header(f"Content-Type: text/plain; charset={declared}")
    assert read_corpus(write("a.po", f'{start}msgid "a"\nmsgstr "{spelled}"', actual))[0][1] == text


@pytest.mark.parametrize(
    "text",
    [
        '#note\nmsgid "Yes"\nmsgstr "Ja"\n\n#~| msgid "Older"\n#~ msgid "Old"\n#~ msgstr ""',
        'msgid "Yes"\nmsgstr "Ja"\n#~| msgid "Older"\n',
        '#, fuzzy\n#~ msgid "Old"\n#~ msgstr "Alt"\nmsgid "Yes"\nmsgstr "Ja"',
        'domain "app"\r  msgid\r"Y" "es" msgstr"J\\\ra" # Checked.\r',
        '#: a.c\n#,c-format,fuzzy\nmsgid "No"\nmsgstr "Ja"\nmsgctxt "a"\nmsgid "Yes"\nmsgstr "Ja"',
    ],
)
def test_catalogues_that_gettext_accepts(write, text):
    assert read_corpus(write("a.po", text)).pairs == YES


@pytest.mark.parametrize(
    ("end", "message"),
    [
        ('msgstr "Schließen Sie', "line 4: the file ends inside a string"),
        ('msgstr ""\n"Schließen \\"Sie\\"\n', "line 5: the file ends inside a string"),
        ("msgstr ", "line 4: the file ends inside an entry"),
        ("", "line 3: this entry needs a msgid and then its msgstr"),
    ],
)
def test_a_cut_catalogue(write, end, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write("a.po", f'msgid "Yes"\nmsgstr "Ja"\nmsgid "Close"\n{end}'))


@pytest.mark.parametrize(
    ("separator", "pair"),
    [
        (";", ("Yes, please.", "Ja, bitte.")),
        (";", ("It is 1,5 kg", "Es sind 1,5 kg")),
        (",", ("Wait; then go.", "Warte; dann geh.")),
        (" | ", ("Yes, please.", "Ja; bitte.")),
    ],
)
def test_punctuation_is_no_separator(write, separator, pair):
    assert read_corpus(write("a.csv", f"{separator.join(pair)}\n" * 3)).pairs == [pair] * 3


def test_a_doubtful_separator(write):
    with pytest.raises(InputError, match=r"both ',' and ';' could separate.*sep=;"):
        read_corpus(write("a.csv", "Yes;Ja,bitte\n"))
    for start in ("sep=;", "en;de"):
        assert read_corpus(write("a.csv", f"{start}\nYes;Ja,bitte\n"))[0] == ("Yes", "Ja,bitte")


@pytest.mark.parametrize(
    ("name", "done", "draft"),
    [("fuzzy", False, True), ("State", "final", "needs-translation"), ("status", "", "Draft")],
)
def test_a_column_or_key_of_states(write, name, done, draft):
    rows = [(name, "source", "target"), (done, "Yes", "Ja"), (draft, "No", "Ja")]
    table = "".join(",".join(map(str, row)) + "\n" for row in rows)
    records = [{name: state, "translation": {"en": a, "de": b}} for state, a, b in rows[1:]]
    for path in (write("a.csv", table), write("a.json", json.dumps(records))):
        corpus = read_corpus(path)
        assert (corpus.pairs, corpus.blank, corpus.one_sided) == (YES, 1, [])


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("wrap", [list, lambda records: {"data": records}])
def test_a_json_array(write, indent, wrap):
    records = [{"en": "Hi", "de": "Hallo"}, {"en": "Bye", "de": "Tschüss"}]
    corpus = read_corpus(write("a.json", json.dumps(wrap(records), indent=indent)))
    assert corpus.pairs == [("Hi", "Hallo"), ("Bye", "Tschüss")]
    assert (corpus.headed, corpus.place_name, corpus.place(1)) == (True, "item", 2)


def test_keys_that_name_no_sides(write):
    file = File(write("a.json", json.dumps([{"name": "Yes", "label": "Ja"}] * 2)))
    assert not read_file(file, ("en", "de")).headed
    assert read_file(file, ("name", "label")).headed


@pytest.mark.parametrize(
    "data",
    [
        {
            "hello": "Hallo",
            "no": "Nein",
            "source": "Quelle",
            "target": "Ziel",
            "a": "b",
            "c": "d",
            "e": "f",
        },
        {"name": "app", "description": "An app"},
        {"menu": {"open": "Öffnen"}},
        [{"model": "auth.user", "pk": n, "fields": {}} for n in (1, 2)],
        ["one", "two"],
        [],
    ],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_json_of_another_shape(write, data, indent):
    with pytest.raises(NotACorpus):
        read_file(File(write("a.json", json.dumps(data, indent=indent))), (None, None))


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("a.csv", "One\nTwo\n", OneColumn),
        ("a.csv", "en,de\nYes,Ja\n", OtherLanguages),
        ("a.csv", "en,de,fr\nYes,Ja,Oui\n", OtherLanguages),
        ("a.csv", "en,ja-JP,ja-US\nYes,Hai,Hai\n", InputError),
        ("a.json", '[{"en": "Yes", "ja": "Hai"},', InputError),
    ],
)
def test_the_kind_of_error(write, name, text, kind):
    with pytest.raises(InputError) as caught:
        read_file(File(write(name, text)), ("en", "ja"))
    assert caught.type is kind


@pytest.mark.parametrize(("start", "given"), [(b"", "utf-8"), (b"\xef\xbb\xbf", None)])
@pytest.mark.parametrize("bad", [b"\xff\n", b"\xe4 \n", b"\xe4\xb8"])
def test_one_bad_byte_in_utf_8(write, start, given, bad):
    data = start + "Size\tGröße\nDoor\tTür\n".encode() + b"Bear\tB" + bad
    with pytest.raises(InputError, match=r"line 3: .* damaged UTF-8 file"):
        read_corpus(write("a.tsv", data), encoding=given)


def test_an_encoding_that_was_guessed_is_named(write):
    path = write(
        "a.tsv", "The girls close the door.\tDie Mädchen schließen die Tür.".encode("cp1252")
    )
    assert f"a.tsv is read as {read_corpus(path).encoding}" in notices(read_corpus(path))[0]
    assert notices(read_corpus(path, encoding="cp1252")) == []


def test_utf_8_that_is_cut_short(write):
    with pytest.raises(InputError, match=r"line 2: .* damaged UTF-8 file"):
        read_corpus(write("a.tsv", "Size\tGröße\nBear\tBä".encode()[:-1]))


@pytest.mark.parametrize("encoding", ["cp1252", "cp850", "mac-roman", "gb18030"])
def test_naming_the_languages_reads_the_same_pairs(write, encoding):
    """A stored run knows its corpus by the pairs."""
    pair = ("The girls close the door.", "Die Mädchen schließen die Tür.")
    pair = (pair[0], "今天早上我和朋友一起去公司上班。") if encoding == "gb18030" else pair
    path = write("a.tsv", "\t".join(pair).encode(encoding))
    named = read_corpus(path, source_lang="en", target_lang="de")
    assert named.pairs == read_corpus(path).pairs == [pair]

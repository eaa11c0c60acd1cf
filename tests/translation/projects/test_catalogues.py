"""What a program reads in a message survives `translate_file`, and the rest is translated."""

import json
import re

import polib
import pytest

from projects import Model
from scripted import Scripted


@pytest.fixture
def translate(tmp_path):
    """`write` is the model: a function, or a dict of all that it may be shown."""

    def run(name, content, write=str.upper, lang="de", source_lang="en", **options):
        source, out = tmp_path / name, tmp_path / "out" / name
        source.write_bytes(content if isinstance(content, bytes) else content.encode())
        write = write.__getitem__ if isinstance(write, dict) else write
        model = Scripted(lambda text: [write(text)], lang, source_lang)
        model.fingerprint = lambda: lang + source_lang
        run.report, run.out = model.translate_file(source, out, **options), out
        return out.read_text()

    return run


def template(*msgids, comment=""):
    entries = (f'{comment}\nmsgid "{polib.escape(each)}"\nmsgstr ""\n' for each in msgids)
    return "\n".join(entries)


def messages(text):
    return [entry.msgstr for entry in polib.pofile(text)]


def test_settings_among_messages_stay(translate):
    settings = {"dir": "ltr", "locale": "en-US", "lang": "en", "on": "true", "color": "#ffaa00"}
    settings |= {"date": "MMM d, yyyy", "time": "h:mm a", "save": "Ctrl+s"}
    item = {"id": "home", "icon": "arrow-left", "type": "link"}
    file = {**settings, "type": "kind", "id": "Your id", "menu": [{**item, "label": "Home"}]}
    assert json.loads(translate("a.json", json.dumps(file))) == {
        **settings,
        **{"type": "KIND", "id": "YOUR ID", "menu": [{**item, "label": "HOME"}]},
    }


@pytest.mark.parametrize(
    ("source", "read", "written", "wanted"),
    [
        ("E&xit", "Exit", "退出", "退出(&X)"),
        ("Save _As...", "Save as...", "另存为...", "另存为(_A)..."),
        ("Pre_ferences", "Preferences", "Einstellungen", "_Einstellungen"),
        ("&Open the file", "Open the file", "Datei oben offen", "Datei &oben offen"),
        ("&Name of {name}", "Name of X1", "X1 heißt nun", "{name} heißt &nun"),
        ("Find && &Replace", "Find & replace", "Suchen & ersetzen", "Suchen && e&rsetzen"),
        ("&File", "File", "Файл", "&Файл"),
        ("退出(&X)", "退出", "Exit", "E&xit"),
        ("R&D costs", "R&D costs", "研发费用", "研发费用"),
        ("Bad user_name", "Bad X1", "X1无效", "user_name无效"),
    ],
)
def test_access_keys_follow_the_targets_convention(translate, source, read, written, wanted):
    assert messages(translate("a.po", template(source), {read: written})) == [wanted]
    assert json.loads(translate("a.json", json.dumps([source]), {read: written})) == [wanted]


def test_the_rest_of_the_file_tells_an_access_key_from_a_name(translate):
    source = template("_Hidden files", "Show hi_dden files", "Set user_name")
    wanted = ["_HIDDEN FILES", "SHOW HI_DDEN FILES", "SET user_name"]
    assert messages(translate("a.po", source)) == wanted


def test_the_memorys_own_access_key_is_used(translate):
    result = translate("a.po", template("E&xit"), {}, memory={"E&xit": "Be&enden"})
    assert messages(result) == ["Be&enden"]


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("(1)[one item];(2-inf)[many items];", "(1)[ONE ITEM];(2-inf)[MANY ITEMS];"),
        ("{0} none|[1,19] some|[20,*] many", "{0} NONE|[1,19] SOME|[20,*] MANY"),
        ("Hello __name__ and :other, note: go", "HELLO __name__ AND :other, NOTE: GO"),
        ("%{count} file |||| %{count} files", "%{count} FILE |||| %{count} FILES"),
        ("a {'|'} b | c", "A {'|'} B | C"),
    ],
)
def test_each_librarys_syntax_stays(translate, source, wanted):
    assert json.loads(translate("a.json", json.dumps([source]))) == [wanted]


def test_the_model_cannot_end_an_interval(translate):
    assert translate("a.json", '["(1)[one];"]', {"one": "a; b"}) == '["(1)[a； b];"]'


def test_a_chrome_message_may_have_any_other_field(translate):
    file = '{"a":{"message":"%s","description":"Greeting"},"b":{"message":"%s","locked":"yes"}}'
    assert translate("a.json", file % ("Hi", "Bye")) == file % ("HI", "BYE")


@pytest.mark.parametrize(
    ("file", "wanted"),
    [('{"a": {"defaultMessage": "%s"}}', "Photo d''{name}"), ('{"a": "%s"}', "Photo d’{name}")],
)
def test_an_apostrophe_does_not_quote_a_placeholder(translate, file, wanted):
    result = translate("a.json", file % "Photo of {name}", {"Photo of X1": "Photo d'X1"}, "fr")
    assert result == file % wanted


@pytest.mark.parametrize(
    ("lang", "wanted"),
    [
        ("de", "=0 {NO CATS} =1 {A CAT} other {{n} CATS}"),
        ("fr", "=0 {NO CATS} =1 {A CAT} many {{n} CATS} other {{n} CATS}"),
        ("ru", "=0 {NO CATS} one {{n} CATS} few {{n} CATS} many {{n} CATS} other {{n} CATS}"),
    ],
)
def test_flutter_gets_one_branch_for_one(translate, lang, wanted):
    source = '{"a": "{n, plural, =0{no cats} =1{a cat} other{{n} cats}}"}'
    assert json.loads(translate("a.arb", source, lang=lang))["a"] == f"{{n, plural, {wanted}}}"


FILES = '{\n  "file_one": "A file",\n  "file_other": "{{count}} files",\n  "any_other": "Else"\n}'


def test_i18next_gets_the_targets_plural_keys(translate):
    forms = "".join(f'  "file_{x}": "{{{{count}}}} FILES",\n' for x in ("one", "few", "many"))
    wanted = "{\n" + forms + '  "file_other": "{{count}} FILES",\n  "any_other": "ELSE"\n}'
    assert translate("a.json", FILES, lang="ru") == wanted
    assert list(json.loads(translate("b.json", FILES))) == list(json.loads(FILES))
    ordinal = translate("c.json", '{"n_ordinal_other":"第{{count}}"}', str, "en", "zh")
    assert re.findall(r"ordinal_(\w+)", ordinal) == ["one", "two", "few", "other"]


def test_a_correction_to_an_added_plural_key_survives(translate):
    first = json.loads(translate("a.json", FILES, lang="ru"))
    corrected = first | {"file_few": "{{count}} файла"}
    translate.out.write_text(json.dumps(corrected))
    assert json.loads(translate("a.json", FILES, {}, "ru")) == corrected
    second = json.loads(translate("a.json", FILES.replace("Else", "More"), lang="ru"))
    assert (second, translate.report.to_check) == (corrected | {"any_other": "MORE"}, 0)
    third = json.loads(translate("a.json", FILES.replace("files", "pages"), lang="ru"))
    assert (third["file_few"], third["file_many"]) == ("{{count}} файла", "{{count}} PAGES")
    assert translate.report.to_check == 1


def test_each_branch_is_a_whole_sentence_in_po_and_xliff(translate):
    source = "I see {n, plural, one {a cat} other {# cats}} now."
    model = {"I see a cat now.": "Un chat.", "I see X1 cats now.": "Plus d'X1 chats."}
    wanted = "{n, plural, one {Un chat.} other {Plus d''# chats.}}"
    assert messages(translate("a.po", template(source), model)) == [wanted]
    unit = f'<trans-unit id="a"><source>{source}</source></trans-unit>'
    xliff = f"<xliff><file><body>{unit}</body></file></xliff>"
    assert f">{wanted}</target>" in translate("a.xlf", xliff, model)


def test_each_branch_of_javas_choice_is_a_whole_sentence(translate):
    source = template("I see {0,choice,0#no cat|1<{0} cats} now.", comment="#, java-format")
    model = {"I see no cat now.": "Pas d'un | chat.", "I see X1 cats now.": "X1 chats."}
    wanted = "{0,choice,0#Pas d’un ｜ chat.|1<{0} chats.}"
    assert messages(translate("a.po", source, model)) == [wanted]


def test_directives_that_cannot_be_numbered_are_translated_in_their_order(tmp_path):
    (tmp_path / "a.po").write_text(template("Found ~D files in ~A", comment="#, lisp-format"))
    model = Scripted(lambda _: ["In X2 sind X1 Dateien", "X1 Dateien sind in X2"], "de")
    model.translate_file(tmp_path / "a.po", tmp_path / "b.po")
    assert messages((tmp_path / "b.po").read_text()) == ["~D Dateien sind in ~A"]


@pytest.mark.parametrize(
    ("source", "written", "wanted"),
    [
        ("See :ref:`the guide <go>` now.", "见X1指南X2了。", r"见\ :ref:`指南 <go>`\ 了。"),
        ("See `the guide <https://a.org>`_.", "见X1 指南 X2。", r"见\ `指南 <https://a.org>`_。"),
        ("Use :py:class:`Foo <a.Foo>` now.", "用X1吧。", r"用\ :py:class:`Foo <a.Foo>`\ 吧。"),
        ("For |project| users.", "给X1用户。", r"给\ |project|\ 用户。"),
        ("Use Python_ or not [#]_.", "用X1或X2。", r"用\ Python_\ 或\ [#]_。"),
        ("It is **not** so.", "这X1不X2对。", r"这\ **不**\ 对。"),
        ("Use ``a`` here.", "Nimm X1 hier.", "Nimm ``a`` hier."),
        ("Run this::", "运行这个。", "运行这个::"),
        ("Plain words", "*a* `b` c_ d::", r"\*a\* \`b\` c\_ d:\:"),
    ],
)
def test_sphinxs_markup_stays_markup(translate, source, written, wanted):
    source = template(source, comment="#: ../index.rst:3")
    assert messages(translate("a.po", source, lambda _: written, "zh")) == [wanted]


def test_sphinxs_markup_is_known_without_locations(translate):
    sources = ["See :ref:`the guide <go>`.", "Run this::", "For |project| users.", "A * b"]
    wanted = ["SEE :ref:`THE GUIDE <go>`.", "RUN THIS::", "FOR |project| USERS.", "A * B"]
    assert messages(translate("a.po", template(*sources))) == wanted


def test_only_the_empty_sentences_of_a_target_are_filled(translate):
    def marks(*texts):
        return " ".join(f'<mrk mtype="seg" mid="{n}">{x}</mrk>' for n, x in enumerate(texts))

    target = marks("Eins.", "").replace("></mrk>", "/>")
    source = (
        '<xliff><file><body><trans-unit id="a"><source>One. Two.</source>'
        f"<seg-source>{marks('One.', 'Two.')}</seg-source><target>{target}</target></trans-unit>"
        '<trans-unit id="h" restype="x-gettext-domain-header"><source>Language: en</source>'
        "</trans-unit></body></file></xliff>"
    )
    result = translate("a.xlf", source, {"Two.": "Zwo."})
    assert f'"mt-suggestion">{marks("Eins.", "Zwo.")}</target>' in result
    translate.out.write_text(result.replace("Zwo.", "Zwei."))
    assert marks("Eins.", "Zwei.") in translate("a.xlf", source + "\n", {})


@pytest.mark.parametrize(("asked", "named"), [("de_AT", "de_AT"), ("German", "de"), (None, "de")])
def test_a_region_that_was_asked_for_stays_in_the_header(tmp_path, asked, named):
    (tmp_path / "a.pot").write_text(template("Hi"))
    model = Model()
    model.asked_lang = asked
    model.translate_file(tmp_path / "a.pot", tmp_path / "a.po")
    assert polib.pofile(tmp_path / "a.po").metadata["Language"] == named


@pytest.mark.parametrize(
    ("text", "encoding", "lang", "named"),
    [
        ("It costs £5.", "cp1252", "en", "windows-1252"),
        ("Let’s go – it’s late…", "cp1252", "en", "windows-1252"),
        ("你好", "gbk", "zh", "gb18030"),
        ("Привет", "cp1251", "ru", "windows-1251"),
    ],
)
def test_a_short_windows_file_is_read_and_the_guess_is_named(
    translate, text, encoding, lang, named
):
    assert translate("a.txt", text.encode(encoding), str, "de", lang) == text
    assert f"is read as {named}." in translate.report.warnings[0]
    assert messages(translate("a.po", template(text).encode(encoding), str, "de", lang)) == [text]
    for name, data, given in [("b", text.encode(), None), ("c", text.encode(encoding), encoding)]:
        assert translate(f"{name}.txt", data, str, "de", lang, encoding=given) == text
        assert not [each for each in translate.report.warnings if "is read as" in each]


def test_a_short_windows_glossary_is_read(translate, tmp_path):
    (tmp_path / "terms.csv").write_bytes("en,de\nfiver,£5\n".encode("cp1252"))
    assert translate("a.txt", "A fiver", glossary=tmp_path / "terms.csv") == "A £5"

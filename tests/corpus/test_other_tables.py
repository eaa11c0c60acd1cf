"""Tables in a corpus folder that are no translations, and those that only look so."""

import pytest

from keras_transformer.corpus import read_corpus
from keras_transformer.errors import InputError
from keras_transformer.translation.resources import read_resources

STAFF = "name,email,salary\nAnna Berg,anna@example.com,52000\nTom Lee,tom@example.com,61000\n"
NAMES = ["Anna Berg", "Tom Lee", "Li Wei", "Eva Holm", "Jo Park", "Max Roth", "Ida Falk", "Al Noor"]
OTHER_DATA = {
    "staff": STAFF,
    "streets": "Anna Berg,12 High Street\nTom Lee,4 Mill Lane\n",
    "emails": "Anna Berg,Berlin,anna@example.com\nTom Lee,Leeds,tom@example.com\n",
    "links": "Home page,https://example.com\nShop,https://example.com/shop\n",
    "fields": "First Name,last_name\nAnna,Berg\nTom,Lee\n",
    "numbered": "id,name,city\n1,Anna Berg,Berlin\n2,Tom Lee,Leeds\n",
    "chinese": "姓名,部门\n李伟,销售部\n王芳,财务部\n",
    "labels": "".join(f"{name},{('Sales', 'Legal')[n % 2]}\n" for n, name in enumerate(NAMES)),
    "numbers": "1,2\n3,4\n",
}
TRANSLATIONS = {
    "sentences": "I have 2 dogs.,Ich habe 2 Hunde.\nI have 3 cats.,Ich habe drei Katzen.\n",
    "glossary": "address,Adresse\nname,Name\ncity,Stadt\nNode.js,Node.js\n",
    "same word": "name,Name\nemail,E-Mail\n",
    "chinese": "name,姓名\nemail,邮箱\n",
    "names": "Anna Berg,安娜·伯格\nTom Lee,汤姆·李\n",
    "headed": "en,de\ntwo dogs,2 Hunde\nthree cats,3 Katzen\n",
    "translators": "Yes,Ja,eva@example.com\nNo way,Niemals,eva@example.com\n",
    "alternatives": "Go.,Geh.\nGo.,Geht.\nGo.,Gehen Sie.\nGo.,Los.\n",
}


@pytest.fixture
def folder(write):
    return write("data/pairs.tsv", "The dog runs.\tDer Hund rennt.\n").parent


@pytest.mark.parametrize("flags", [{}, {"source_lang": "en", "target_lang": "de"}])
@pytest.mark.parametrize("kind", OTHER_DATA)
def test_other_data_is_passed_over_and_named(write, folder, kind, flags):
    table = write("data/table.csv", OTHER_DATA[kind])
    corpus = read_corpus(folder, **flags)
    assert corpus.pairs == [("The dog runs.", "Der Hund rennt.")]
    assert [each.partition(": ")[0] for each in corpus.skipped] == [str(table)]


@pytest.mark.parametrize("kind", TRANSLATIONS)
def test_translations_are_read(write, folder, kind):
    table = write("data/table.csv", TRANSLATIONS[kind])
    corpus = read_corpus(folder)
    assert (corpus[1:], list(corpus.skipped)) == (read_corpus(table).pairs, [])


def test_the_summary_and_a_memory_name_the_table(write, folder, cli):
    table = write("data/staff.csv", STAFF)
    notice = f"Skipped {table}: this table seems to be no translation."
    assert notice in cli("corpus", folder).out
    assert notice in cli("corpus", folder, "--jsonl").err
    assert read_resources(None, folder, ("en", "de")).notices[0].startswith(notice)


def test_a_table_that_is_named_is_read(write, folder):
    table = write("other/staff.csv", STAFF)
    assert read_corpus(folder, table)[1] == ("Anna Berg", "anna@example.com")
    with pytest.raises(InputError, match=r"no file has pairs.*staff\.csv: this table seems"):
        read_corpus(table.parent)

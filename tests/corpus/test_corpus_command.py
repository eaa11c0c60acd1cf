import json
import subprocess
import sys

import typer
from typer.testing import CliRunner

from keras_transformer.cli.corpus import corpus


def run(*arguments):
    app = typer.Typer()
    app.command()(corpus)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_summary(write):
    path = write("a.tsv", "en\tde\nA dog\tEin Hund\nA dog\tEin Hund\nA cat\t\n")
    assert run(path).splitlines() == [
        f"Corpus     {path}",
        "Format     TSV",
        "Encoding   ascii",
        "Columns    'en' -> 'de'",
        "Direction  en -> de",
        "Pairs      2 read, 1 kept",
        "Dropped    1 blank, 1 duplicate",
        "Source     5 to 5 characters, median 5",
        "Target     8 to 8 characters, median 8",
        "Line 2     A dog",
        "           Ein Hund",
        "Line 3     A dog",
        "           Ein Hund",
    ]


def test_control_codes_do_not_reach_the_terminal(write):
    pair = {"source": "a\x1b[2Jb\x9bc", "target": "d\u202ee\u2028f"}
    path = write("a.jsonl", json.dumps(pair))
    assert "a\\u001b[2Jb\\u009bc" in run(path)
    assert run(path, "--jsonl").rstrip("\n").isprintable()
    assert json.loads(run(path, "--jsonl")) == pair


def test_jsonl_is_unfiltered_and_follows_the_flags(write):
    path = write("a.tsv", "The cat speaks\t貓說話\n" * 2)
    line = '{"source": "猫说话", "target": "The cat speaks"}\n'
    assert run(path, "--jsonl", "--reverse", "--simplify", "--encoding", "utf-8") == line * 2


def test_importing_loads_no_heavy_library():
    heavy = {"tensorflow", "lxml", "pooch", "opencc", "chardet", "clevercsv", "langcodes"}
    code = f"import sys, keras_transformer.corpus; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

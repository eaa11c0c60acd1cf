"""What each use of the package pays for at its start."""

import subprocess
import sys


def imported_by(code):
    script = f"import sys, keras_transformer as kt\n{code}\nprint(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_using_a_model_imports_no_file_format():
    names = imported_by("assert kt.load('en-zh').translate('Hello.'); kt.make_batches")
    formats = {x.split(".")[2] for x in names if x.startswith("keras_transformer.formats.")}
    assert formats <= {"files", "pairs", "placeholders", "plurals", "segments"}  # All share these.


def test_reading_a_corpus_imports_no_tensorflow(tmp_path):
    (path := tmp_path / "a.tsv").write_text("Yes\tJa\n")
    assert "tensorflow" not in imported_by(f"assert kt.read_corpus({str(path)!r})")


def test_one_sentence_imports_only_what_it_needs_after_the_first_time(cli):
    assert cli("translate", "Hello.").code == 0
    command = "sys.argv = ['', 'translate', 'Hello.']; from keras_transformer.cli import main"
    names = set(
        imported_by(f"{command}\ntry: main()\nexcept SystemExit as end: assert not end.code")
    )
    heavy = {"tensorflow", "keras", "matplotlib", "markdown_it", "fastapi", "sacrebleu"}
    heavy |= {"huggingface_hub.file_download", "keras_transformer.formats.documents", "torch"}
    assert "ctranslate2" in names and not names & heavy

"""The commands that use a trained model."""

import json
import os
import subprocess

import pytest
import sacrebleu

import keras_transformer as kt
from helpers import command_line, run_command, run_python, write_pairs


def test_standard_input_gets_one_line_for_each_line(trained):
    lines = [
        "\ufeffforty-seven\r",
        "",
        "one" * 400,  # With spaces it would be split.
        "sixty-two\u2028fifty-one",
        "ten %s",
        "ninety-three",
    ]
    env = os.environ | {"LC_ALL": "C", "KERAS_BACKEND": "jax"}
    done = run_command(
        "translate", "--model", trained.run, input="\n".join(lines).encode(), env=env
    )
    answers = done.stdout.decode().split("\n")
    assert len(answers) == 7
    assert [answers[n] for n in (0, 1, 3, 5, 6)] == [
        "四十七",
        "",
        "六十二\u2028五十一",
        "九十三",
        "",
    ]
    truncated, *_, placeholder = done.stderr.decode().splitlines()
    assert truncated.startswith("Warning: line 3: Truncated")
    assert (
        placeholder == "Warning: line 5: Translated piece by piece, to keep %s. Check the wording."
    )
    assert answers[4].endswith("%s")


def test_a_line_is_answered_before_the_next_is_typed_and_a_bad_one_gets_a_message(trained):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command_line("translate", "--model", trained.run), **pipes) as process:
        process.stdin.write(b"forty-seven\n")
        process.stdin.flush()
        assert process.stdout.readline().decode() == "四十七\n"
        _, error = process.communicate("café\n".encode("cp1252"), timeout=60)
    assert process.returncode == 1
    assert error.decode().startswith("Error: Standard input is not utf-8 text at line 2. Name its")


def test_n_best_as_text_and_as_json(cli, trained):
    args = ["translate", "forty-seven", "--model", trained.export, "--n-best", 5]
    best, *others = cli(*args).out[:-1].split("\t")
    assert best == "四十七" and all(best in x for x in others)  # The rest fail the check.
    args[1] = "seven"
    result = json.loads(cli(*args, "--json").out)
    assert result["translation"] == "七" and 0.5 < result["confidence"] <= 1
    assert [each["translation"] for each in result["n_best"]] == cli(*args).out[:-1].split("\t")
    assert len(result["n_best"]) == 5


def test_evaluate_agrees_with_sacrebleu(cli, trained, loaded, number_pairs, tmp_path):
    pairs = [(source, target + "个") for source, target in number_pairs[900:950]]
    files = write_pairs(tmp_path, pairs)
    scores = json.loads(cli("evaluate", *files, "--model", trained.run, "--json").out)
    answers, references = loaded.translate(s for s, _ in pairs), [[t for _, t in pairs]]
    assert scores["bleu"] == sacrebleu.corpus_bleu(answers, references, tokenize="zh").score > 50
    assert scores["chrf"] == sacrebleu.corpus_chrf(answers, references).score
    assert "tok:zh" in scores["bleu_signature"]
    text = cli("evaluate", *files, "--model", trained.run, "--tokenize", "none").out
    assert text.startswith("BLEU 0.00  nrefs:1|case:mixed|eff:no|tok:none")


def test_fewer_pairs_give_a_wider_confidence_interval(cli, trained, number_pairs, tmp_path):
    pairs = [(s, t + "个" * (n % 5)) for n, (s, t) in enumerate(number_pairs[500:])]

    def evaluate(count, *flags):
        files = write_pairs(tmp_path, pairs[:count])
        return cli("evaluate", *files, "--model", trained.run, "--confidence", *flags).out

    few, many = (json.loads(evaluate(count, "--json")) for count in (25, 400))
    assert few["bleu_margin"] > 2 * many["bleu_margin"] > 0
    assert few["chrf_margin"] > 2 * many["chrf_margin"] > 0
    assert evaluate(25).startswith(
        f"BLEU {few['bleu']:.2f} ± {few['bleu_margin']:.2f}  nrefs:1|bs:"
    )


def test_another_script_gets_one_warning(cli, trained, loaded, tmp_path):
    texts = ["forty-seven", "47 🙂", "forty-seven 个", "сорок семь", "шестьдесят два"]
    warnings = cli("translate", *texts, "--model", trained.run).err.splitlines()
    [warning] = (x for x in warnings if "lacks the number" not in x)  # 个 may confuse the model.
    assert warning.startswith("Warning: text 4: The text is mostly in the Cyrillic script")
    with pytest.warns(UserWarning, match="Han script, but the model was trained on Latin"):
        loaded.translate("四十七")
    files = write_pairs(tmp_path, [("сорок семь", "四十七")])
    assert "Cyrillic" in cli("score", *files, "--model", trained.run).err


def test_score_ranks_the_misaligned_pair_last(cli, trained, number_pairs, tmp_path):
    pairs = [*number_pairs[300:305], ("", ""), ("=forty-seven", "一千零五"), *number_pairs[305:310]]
    out = cli("score", *write_pairs(tmp_path, pairs), "--model", trained.run).out
    rows = sorted((line.split("\t") for line in out.splitlines()), key=lambda row: float(row[0]))
    assert len(rows) == 11
    assert rows[0][2:] == ["7", "'=forty-seven", "一千零五"]


def test_export_adds_the_next_version(cli, trained, tmp_path):
    (tmp_path / "4").mkdir()
    assert cli("export", trained.run, "--out", tmp_path).out == f"{tmp_path / '5'}\n"
    assert kt.load(tmp_path).translate("forty-seven") == "四十七"


@pytest.mark.parametrize(("name", "message"), [(".", "holds no model"), ("x", "is not a folder")])
def test_a_folder_with_no_model_gets_a_message(cli, tmp_path, name, message):
    assert message in cli("translate", "one", "--model", tmp_path / name).error


def test_help_and_reading_a_corpus_do_not_import_tensorflow():
    code = "import sys, keras_transformer as kt, keras_transformer.cli; kt.read_corpus; "
    assert run_python(code + "print({'tensorflow', 'keras'} & set(sys.modules))") == "set()\n"


def test_every_public_name_loads():
    assert all(getattr(kt, name).__name__ == name for name in kt.__all__)

import os
import re
import runpy
from pathlib import Path

import nbclient
import nbformat
import pytest

import keras_transformer as kt
from keras_transformer.hub import Repository

FOLDER = Path(__file__).parents[1] / "notebooks"
WITH_OUTPUTS = sorted(set(FOLDER.glob("*.ipynb")) - set(FOLDER.glob("homework.*")))
# A Chinese version has the same code as the English one.
NOTEBOOKS = [path for path in WITH_OUTPUTS if ".zh" not in path.suffixes]
each_notebook = pytest.mark.parametrize("path", WITH_OUTPUTS, ids=lambda path: path.stem)
# CI runs them with less training. `make test-slow` runs them in full.
REDUCED = {
    "TRAINING_PAIRS": "100",
    "EPOCHS": "1",
    "STEPS": "1",
    "SEEDS": "1",
    "LENGTHS": "(4, 8)",
    "MAX_CHARACTERS": "5_000",
    "MAX_SENTENCES": "8",
}


def check_outputs(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert [output.text for output in outputs if output.get("text", "").startswith("✗")] == []
    assert any("image/png" in output.get("data", ()) for output in outputs)


def fetch_or_skip(names):
    for name in names:
        try:
            for file in ("config.json", "model.safetensors"):
                Repository(f"hf:{name}").need(file)
        except kt.InputError as error:
            pytest.skip(f"needs the hub: {error}")


@pytest.mark.parametrize(
    ("path", "reduced"),
    [pytest.param(x, True, marks=pytest.mark.long, id=f"{x.stem}-reduced") for x in NOTEBOOKS]
    + [pytest.param(x, False, marks=pytest.mark.slow, id=x.stem) for x in NOTEBOOKS],
)
def test_a_notebook_and_its_answers_run_with_no_warning(path, reduced, tmp_path, request):
    notebook = nbformat.read(path, as_version=4)
    for cell in list(notebook.cells):
        for name, value in REDUCED.items() if reduced else ():
            cell.source = re.sub(rf"(?m)^{name} = .*", f"{name} = {value}", cell.source)
        for answer in re.findall(r"(?s)```python\n(.*?)```\s*</details>", cell.source):
            notebook.cells.append(nbformat.v4.new_code_cell(answer))
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    published = re.findall(r'(?m)^\w*(?:BERT|GPT2|LLAMA|T5|VIT) = "(?:hf:)?(.*)"', code)
    has_data = re.search(r"study\.(etth1|spoken_digits|sst2|tiny_shakespeare)\(", code)
    fetch_or_skip(published)
    env = dict(os.environ)
    if has_data or "DOWNLOAD = True" in code:
        env["KERAS_TRANSFORMER_DATA"] = str(request.getfixturevalue("shared_data"))
    client = nbclient.NotebookClient(notebook, timeout=600)
    check_outputs(client.execute(cwd=tmp_path, env=env))


@each_notebook
def test_a_notebook_is_committed_with_the_outputs_of_one_clean_run(path):
    notebook = nbformat.read(path, as_version=4)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert path.stat().st_size < 1_500_000
    assert path.name in (path.parent / "README.md").read_text(encoding="utf-8")
    check_outputs(notebook)


def test_the_chinese_walkthrough_has_the_same_code_and_sections():
    english, chinese = (
        nbformat.read(FOLDER / f"build_the_transformer{suffix}", as_version=4).cells
        for suffix in (".ipynb", ".zh.ipynb")
    )
    for one, other in zip(english, chinese, strict=True):
        assert (one.cell_type, one.metadata) == (other.cell_type, other.metadata)
        if one.cell_type == "code":
            assert one.source == other.source
        else:
            assert re.search(r"[\u4e00-\u9fff]", other.source)
            for shared in (r"(?m)^## \d+\.", r"\$\$.*?\$\$"):  # Numbered headings and formulas.
                assert re.findall(shared, one.source) == re.findall(shared, other.source)


@pytest.mark.parametrize("suffix", [".ipynb", ".zh.ipynb"])
def test_the_homework_is_made_from_the_walkthrough_as_it_is_now(suffix):
    made = runpy.run_path(str(FOLDER / "make_homework.py"))["homework"](suffix)
    committed = nbformat.read(FOLDER / f"homework{suffix}", as_version=4)
    assert committed == made, "Run python notebooks/make_homework.py"
    exercises = [cell.source for cell in made.cells if "exercise" in cell.metadata.get("tags", ())]
    assert exercises and not any(re.search(r"(?m)^ +return ", source) for source in exercises)
    assert not any(cell.get("outputs") for cell in made.cells)

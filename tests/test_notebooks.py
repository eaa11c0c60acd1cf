import os
import re
from pathlib import Path

import nbclient
import nbformat
import pytest

import keras_transformer as kt
from keras_transformer.hub import Repository

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
# CI runs them with less training. `make test-slow` runs them in full.
REDUCED = {
    "EPOCHS": "1",
    "STEPS": "1",
    "SEEDS": "1",
    "LENGTHS": "(4, 8)",
}


def check_outputs(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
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
    has_signals = re.search(r"study\.(etth1|spoken_digits)\(", code)
    fetch_or_skip(published)
    env = dict(os.environ)
    if has_signals or "DOWNLOAD = True" in code:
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

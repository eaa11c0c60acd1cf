"""The docs point at things that exist, and the reference leaves nothing out."""

import importlib
import re
from pathlib import Path

import nbformat
import pytest
import typer

from keras_transformer.cli import app

ROOT = Path(__file__).parents[1]
PLACES = ("*.md", "docs/*.md", "notebooks/*.md", "notebooks/*.ipynb", "saved_models/**/*.md")
PAGES = sorted(path for place in PLACES for path in ROOT.glob(place))


def text_of(page):
    if page.suffix == ".ipynb":
        cells = nbformat.read(page, as_version=4).cells
        return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```", "", text_of(page))
    for label, name, anchor in re.findall(r"\[([^][]*)\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text_of(target))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
        if target.suffix == ".py" and re.fullmatch(r"`\w+`", label):
            assert re.search(rf"(def|class) {label.strip('`')}\b", text_of(target)), label


def test_the_reference_has_every_command_flag_and_public_name():
    reference = text_of(ROOT / "docs/reference.md")
    commands = typer.main.get_command(app).commands
    flags = {each.opts[0] for command in commands.values() for each in command.params}
    assert set(re.findall(r"`(--[\w-]+)`", reference)) == {f for f in flags if f.startswith("--")}
    names = set(commands)
    for module in ("", ".layers", ".plots", ".study", ".training"):
        names |= set(importlib.import_module(f"keras_transformer{module}").__all__)
    assert names - set(re.findall(r"`(\w+)", reference)) == set()


def test_the_example_for_readers_of_the_tutorial():
    [example] = re.findall(r"(?s)```python\n(.*?)```", text_of(ROOT / "docs/from-the-tutorial.md"))
    exec(example, made := {})
    assert made["model"].optimizer.iterations == 1

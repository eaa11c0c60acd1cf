"""Prints a release's commands with their flags, and the names and arguments that its docs show.

PYTHONPATH=RELEASE_CHECKOUT python tests/interface.py > tests/released/COMMIT.json
"""

import inspect
import json
import re
from pathlib import Path

import typer

import keras_transformer as kt
from keras_transformer.cli import app

MEMBERS = {
    "Tokenizer": "learn encode encode_source decode pieces",
    "Transformer": "from_preset call masks compile encode step",
    "Translator": "translate translate_file summarize answer for_task alternatives log_probs "
    "attention",
    "LanguageModel": "call",
    "MultiHeadAttention": "call score",
    "plots.Attention": "save select to_dict",
    "study.Experiment": "run repeat best_rate",
    "study.Trainer": "run",
    **dict.fromkeys(["Encoder", "Decoder", "EncoderLayer", "DecoderLayer"], "call"),
    **dict.fromkeys(["FeedForward", "PositionalEmbedding", "layers.AddAndNorm"], "call"),
}


def find(name):
    found = kt
    for part in name.split("."):
        found = getattr(found, part)
    return found


def arguments(name):
    """Each as "name" or "name=default", in order. A "*" comes before those that go by keyword."""
    found = find(name)
    parameters = inspect.signature(found.__init__ if inspect.isclass(found) else found).parameters
    words = []
    for each in parameters.values():
        if each.kind == each.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        if each.name != "self" and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            default = getattr(each.default, "__name__", None) or repr(each.default)
            words.append(each.name if each.default is each.empty else f"{each.name}={default}")
    return words


def shown_in_docs():
    """Every word of the pages and lessons that are written for users."""
    root = Path(kt.__file__).parents[1]
    pages = [root / "README.md", *root.glob("docs/*.md"), *root.glob("notebooks/*.ipynb")]
    return {word for page in pages for word in re.findall(r"\w+", page.read_text("utf-8"))}


def without_unshown(words, shown):
    """An argument that no doc names is free to change, unless one that is named must follow it."""
    end = words.index("*") if "*" in words else len(words)
    ordered, keywords = words[:end], words[end:]
    while ordered and "=" in ordered[-1] and ordered[-1].partition("=")[0] not in shown:
        ordered.pop()
    return ordered + [x for x in keywords if "=" not in x or x.partition("=")[0] in shown]


def flags():
    """For each command, its flags as "--flag=default"."""
    return {
        name: [
            f"{flag}={each.default}"
            for each in command.params
            for flag in (*each.opts, *each.secondary_opts)
        ]
        for name, command in typer.main.get_command(app).commands.items()
    }


if __name__ == "__main__":
    names = [*kt.__all__]
    for module in ("layers", "plots", "study", "training"):
        names += [f"{module}.{name}" for name in find(module).__all__]
    names += [f"{owner}.{each}" for owner, members in MEMBERS.items() for each in members.split()]
    shown = shown_in_docs()
    names = [name for name in names if name.rpartition(".")[2] in shown]
    python = {name: without_unshown(arguments(name), shown) for name in names}
    sections = {"python": python, "commands": flags()}
    rows = {
        title: ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in section.items())
        for title, section in sections.items()
    }
    print("{" + ",\n".join(f'"{title}": {{\n{text}\n}}' for title, text in rows.items()) + "}")

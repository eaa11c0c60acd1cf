"""What a run was asked to do, as JSON, and how two such requests differ."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from keras_transformer.errors import printable
from keras_transformer.formats.pairs import Corpus, Pair, fingerprint
from keras_transformer.training.runs.options import Options, flag

SHOWN_FILES = 10


def make_request(
    options: Options,
    corpus: Corpus,
    train: Sequence[Pair],
    valid: Sequence[Pair],
    parent_sha256: str | None = None,
) -> dict[str, Any]:
    """What was asked for, as JSON: a resumed run, or another worker, must ask for the same."""
    return {
        "options": asdict(options),
        "parent weights": parent_sha256,
        "languages": [corpus.source_lang, corpus.target_lang],
        "training pairs": {"count": len(train), "sha256": fingerprint(train)},
        "validation pairs": {"count": len(valid), "sha256": fingerprint(valid)},
        # Only to say which file changed. The pairs decide whether anything did.
        "files": {printable(name): file for name, file in _files(corpus)},
    }


def _files(corpus: Corpus) -> Iterator[tuple[str, dict[str, Any]]]:
    parts = [(part.name, part.weight, part.pairs) for part in corpus.parts]
    for name, weight, span in parts or [(corpus.name, 1, range(len(corpus)))]:
        yield name, {"weight": weight, "sha256": fingerprint(corpus[span.start : span.stop])}


def differences(one: dict[str, Any], other: dict[str, Any], here: str, there: str) -> str:
    """How two requests differ, in words."""

    def both(first: Any, second: Any) -> str:
        first, second = ("not given" if value is None else value for value in (first, second))
        return f"{first} {here}, {second} {there}"

    options = asdict(Options()) | one["options"]  # An older run had the defaults of newer options.
    parents = one["parent weights"], other["parent weights"]
    # --accumulate only saves memory. A parent's name may come to mean another model, or change.
    ignored = ("accumulate", "init") if all(parents) else ("accumulate",)
    found = [
        f"{flag(name)} ({both(options.get(name), value)})"
        for name, value in other["options"].items()
        if options.get(name) != value and name not in ignored
    ]
    if all(parents) and parents[0] != parents[1]:
        found.append(f"--init (weights {both(*(sha256[:12] for sha256 in parents))})")
    if one["languages"] != other["languages"]:
        directions = ("{} to {}".format(*request["languages"]) for request in (one, other))
        found.append(f"the languages ({both(*directions)})")
    for name in ("training pairs", "validation pairs"):
        if one[name] != other[name]:
            counts = both(one[name]["count"], other[name]["count"])
            found.append(f"the text of the corpus's {name} ({counts})")
    if any(one[name] != other[name] for name in ("training pairs", "validation pairs")):
        changes = _changed_files(one["files"] or other["files"], other["files"], here, there)
        more = f"and {len(changes) - SHOWN_FILES:,} more files"
        found += changes[:SHOWN_FILES] + [more] * (len(changes) > SHOWN_FILES)
    return printable("; ".join(found))


def _changed_files(one: dict[str, Any], other: dict[str, Any], here: str, there: str) -> list[str]:
    """A file that has only moved is not named."""
    found = []
    for files, others, when in ((one, other, here), (other, one, there)):
        contents = {file["sha256"] for file in others.values()}
        lone = [
            n for n, file in files.items() if n not in others and file["sha256"] not in contents
        ]
        found += [f"{name} is read only {when}" for name in lone]
    by_content = {file["sha256"]: file for file in one.values()}
    for name, file in other.items():
        before = one.get(name) or by_content.get(file["sha256"], file)
        if before["sha256"] != file["sha256"]:
            found.append(f"{name} has changed")
        elif before["weight"] != file["weight"]:
            weights = f"{before['weight']:g} {here}, {file['weight']:g} {there}"
            found.append(f"the weight of {name} ({weights})")
    orders = [[file["sha256"] for file in files.values()] for files in (one, other)]
    return found or ["the order of the files"] * (orders[0] != orders[1])

"""The `corpus` command, and the options of every command that reads a corpus."""

import json
import sys
from typing import Annotated

import typer

from keras_transformer.corpus import clean, read_corpus, summary
from keras_transformer.corpus.datasets.named import DATASETS
from keras_transformer.corpus.report import notices
from keras_transformer.corpus.weights import parse_weights
from keras_transformer.errors import printable
from keras_transformer.formats.files import MAX_UNPACKED_MB
from keras_transformer.formats.pairs import Corpus

_PANEL = "Reading the corpus"

CorpusFiles = Annotated[
    list[str],
    typer.Argument(
        metavar="CORPUS...",
        show_default=False,
        help="Any number of TSV, CSV, xlsx, JSON, TMX, XLIFF or PO files, couples of line-aligned "
        "files or of message files, folders, zips, pipes (- is standard input) and data sets: "
        f"{', '.join(DATASETS)}.",
    ),
]
Task = Annotated[
    str,
    typer.Option(
        help="translate, summarize or answer. The last two also read SQuAD's JSON, and find "
        "columns by their usual names.",
        rich_help_panel=_PANEL,
    ),
]
SourceLang = Annotated[
    str | None,
    typer.Option(help="The language or column to translate from.", rich_help_panel=_PANEL),
]
TargetLang = Annotated[
    str | None,
    typer.Option(help="The language or column to translate into.", rich_help_panel=_PANEL),
]
Reverse = Annotated[
    bool, typer.Option("--reverse", help="Swap source and target.", rich_help_panel=_PANEL)
]
Encoding = Annotated[
    str | None,
    typer.Option(help="Such as utf-8 or gb18030. Detected if not given.", rich_help_panel=_PANEL),
]
MaxUnpackedMb = Annotated[
    int,
    typer.Option(min=1, help="Refuse a file that unpacks to more.", rich_help_panel=_PANEL),
]
SkipBadFiles = Annotated[
    bool,
    typer.Option(
        "--skip-bad-files", help="Go on without files that cannot be read.", rich_help_panel=_PANEL
    ),
]
Weights = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CORPUS=N",
        help="Train on a file, folder or data set N times in each epoch. 0 leaves it out.",
        rich_help_panel=_PANEL,
    ),
]


def warn_of_damage(pairs: Corpus) -> None:
    for notice in notices(pairs):
        print(f"Warning: {notice}", file=sys.stderr)


def corpus(
    files: CorpusFiles,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help="Print every non-blank pair as a line of JSON.")
    ] = False,
    split: Annotated[str, typer.Option(help="Of a data set: train, valid or test.")] = "train",
    simplify: Annotated[
        bool, typer.Option("--simplify", help="Convert Traditional Chinese to Simplified.")
    ] = False,
    task: Task = "translate",
    source_lang: SourceLang = None,
    target_lang: TargetLang = None,
    reverse: Reverse = False,
    encoding: Encoding = None,
    max_unpacked_mb: MaxUnpackedMb = MAX_UNPACKED_MB,
    weight: Weights = None,
    skip_bad_files: SkipBadFiles = False,
) -> None:
    """Show how a corpus is read, and what training would drop."""
    pairs = read_corpus(
        *files,
        source_lang=source_lang,
        target_lang=target_lang,
        reverse=reverse,
        encoding=encoding,
        split=split,
        task=task,
        max_unpacked_mb=max_unpacked_mb,
        weights=parse_weights(weight),
        skip_bad_files=skip_bad_files,
    )
    if simplify and not pairs.simplified:
        pairs = pairs.in_simplified()
    if not jsonl:
        print(summary(pairs, clean(pairs)))
        return
    warn_of_damage(pairs)
    for source, target in pairs:
        line = json.dumps({"source": source, "target": target}, ensure_ascii=False)
        sys.stdout.buffer.write(f"{printable(line)}\n".encode())  # UTF-8 in any locale.
    sys.stdout.buffer.flush()

"""Options of the commands that use a model."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from keras_transformer import shipped
from keras_transformer.errors import InputError
from keras_transformer.exporting.loading import load_for
from keras_transformer.languages import Languages

if TYPE_CHECKING:
    from keras_transformer.translation.resources import Resources

MODEL_HELP = (
    "A name that `models` lists, a run folder, an export, or a checkpoint of T5, FLAN-T5, BART or "
    "Marian: its folder or hf:OWNER/NAME."
)
Model = Annotated[str, typer.Option(metavar="MODEL", show_default=False, help=MODEL_HELP)]
ModelOrDefault = Annotated[
    str | None, typer.Option(metavar="MODEL", help=f"{MODEL_HELP} By default {shipped.DEFAULT}.")
]
Into = Annotated[
    str | None,
    typer.Option(metavar="LANG", help="For a model that writes several languages, such as de."),
]
TaskIfSeveral = Annotated[
    str | None,
    typer.Option(help="For a model that does several: translate, summarize or answer."),
]
Prefix = Annotated[
    str | None,
    typer.Option(
        help="For a published checkpoint: your own words before each source, or Marian's language "
        "token, such as cmn_Hans."
    ),
]
EngineName = Annotated[
    str | None,
    typer.Option(
        help="tensorflow or ctranslate2, which starts and answers sooner. That is the default "
        "wherever it can run the model, except for `serve` and `score`."
    ),
]
Beam = Annotated[
    int | None,
    typer.Option(help="How many hypotheses to keep; 1 is greedy. By default the model's own."),
]
GlossaryFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="A table of terms and their translations. A term with none is not translated.",
    ),
]
MemoryFiles = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CORPUS",
        help="Reuse its translations where a text matches exactly. Give it once for each file, "
        "folder or zip.",
    ),
]
SkipBadMemory = Annotated[
    bool, typer.Option("--skip-bad-files", help="Go on without unreadable files of --memory.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def opened(
    place: Path | str,
    prefix: str | None,
    task: str | None = None,
    target_lang: str | None = None,
    engine: str | None = None,
    source_lang: str | None = None,
    quickest: bool = False,
) -> Any:
    if shipped.is_published(place):
        print(f"Loading {place}...", file=sys.stderr)
    return load_for(task, place, prefix, target_lang, engine, source_lang, quickest)


def check_files(glossary: Path | None, memory: list[str] | None) -> None:
    """A wrong name shows at once. What the files hold depends on the model's languages."""
    if not (glossary or memory):
        return
    from keras_transformer.corpus.datasets.named import DATASETS
    from keras_transformer.corpus.inputs import STANDARD_INPUT

    for name in filter(None, [glossary, *(memory or [])]):
        path = Path(name).expanduser()
        in_archive = any(parent.is_file() for parent in path.parents)
        if not (path.exists() or in_archive or name in (*DATASETS, STANDARD_INPUT)):
            raise InputError(f"{name} does not exist. Check the name and the folder.")


def resources_for(
    languages: Languages, glossary: Path | None, memory: list[str] | None, skip_bad_files: bool
) -> "Resources":
    from keras_transformer.translation.resources import read_resources

    resources = read_resources(glossary, memory, languages, skip_bad_files)
    for notice in resources.notices:
        print(f"Warning: {notice}", file=sys.stderr)
    return resources


def chosen(model: str | None) -> Path | str:
    """A wrong name shows at once, before TensorFlow starts."""
    if model is not None:
        return shipped.locate(model)
    folder, about = shipped.folder_of(shipped.DEFAULT), shipped.ABOUT[shipped.DEFAULT]
    print(f"Using {shipped.DEFAULT} ({about}). --model chooses another.", file=sys.stderr)
    return folder

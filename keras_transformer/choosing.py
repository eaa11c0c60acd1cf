"""From two languages to the model that translates between them, or to two that meet in English."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from keras_transformer import hub, shipped
from keras_transformer.errors import InputError
from keras_transformer.hub import NoSuchModel, Repository
from keras_transformer.languages import (
    Languages,
    closeness,
    language_name,
    language_tag,
    usual_scripts,
)

ENGLISH, CHINESE = "en", "zh"
OPUS_MT = f"{shipped.HUB}Helsinki-NLP/opus-mt-"  # And then the pair, such as "en-de".
_SHIPPED = ("en-zh", "zh-en")  # Not multi30k-en-de, which knows only captions.
_CODES = {"fil": "tl", "nb": "no"}  # OPUS-MT's, where they are not the standard ones.
# Common pairs that have no model of their own name.
_IRREGULAR = {
    **{f"en-{code}": f"tc-big-en-{code}" for code in ("lt", "lv", "pt", "tr")},
    **{f"en-{code}": "en-sla" for code in ("hr", "pl", "sl")},
    **{f"{code}-en": "ROMANCE-en" for code in ("pt", "ro")},
}


class Step(NamedTuple):
    place: Path | str  # A shipped model's folder, or a name on the hub.
    source: str
    target: str

    @property
    def name(self) -> str:
        return self.place.name if isinstance(self.place, Path) else self.place


class Route(NamedTuple):
    steps: tuple[Step, ...]  # One, or two through English.
    target: str  # As it was asked for, such as "zh_TW".

    def __str__(self) -> str:
        names = " and then ".join(step.name for step in self.steps)
        through = ", through English" * (len(self.steps) > 1)
        return f"{names} for {self.steps[0].source} to {self.target}{through}"


def route(source: str | None, target: str | None, ask_again: bool = False) -> Route:
    """A model on this machine, or else OPUS-MT's, or else two. It downloads nothing yet.

    With `ask_again`, OPUS-MT's is sought even where a shipped model or two others would do.
    """
    source, target = completed((source, target))
    codes = _code(source), _code(target)
    if codes[0] == codes[1]:
        raise InputError(
            f"The source and the target are both {language_name(codes[0])}. Give two languages, "
            "with --source-lang and --target-lang."
        )
    if not ask_again and (step := on_this_machine(*codes)):
        return Route((step,), target)
    halves = [] if ENGLISH in codes else [(codes[0], ENGLISH), (ENGLISH, codes[1])]
    here = tuple(filter(None, (on_this_machine(*half) for half in halves)))
    will_do = len(here) == 2 and not ask_again
    absent = shipped.cache_folder() / "not-on-the-hub" / "-".join(codes)
    if will_do and absent.exists():
        return Route(here, target)
    try:
        return Route((_on_the_hub(*codes),), target)
    except NoSuchModel:
        with suppress(OSError):
            absent.parent.mkdir(parents=True, exist_ok=True)
            absent.touch()
    except InputError as error:
        if not will_do:
            raise _cannot_fetch(codes, error) from None
        return Route(here, target)
    return Route(_through_english(codes, halves), target)


def _through_english(codes: tuple[str, str], halves: list[tuple[str, str]]) -> tuple[Step, ...]:
    sought, steps = [codes], []
    for half in halves:
        try:
            steps.append(on_this_machine(*half) or _on_the_hub(*half))
        except NoSuchModel:
            sought.append(half)
        except InputError as error:
            raise _cannot_fetch(codes, error) from None
    if len(steps) == 2:
        return tuple(steps)
    raise InputError(
        f"No model translates {_in_words(codes)}: the hub has no "
        f"{' and no '.join(str(_opus_mt(*each).place) for each in sought)}. Name another with "
        "--model, or train one."
    )


def _cannot_fetch(codes: tuple[str, str], error: InputError) -> InputError:
    return InputError(f"{_in_words(codes)} needs a download. {error}")


def _in_words(codes: tuple[str, str]) -> str:
    return " to ".join(map(language_name, codes))


def announced(chosen: Route) -> Route:
    print(f"Using {chosen}. --model chooses another.", file=sys.stderr)
    return chosen


def check_no_prefix(prefix: str | None) -> None:
    if prefix is not None:
        raise InputError("--prefix is for a checkpoint that you name. Give --model too.")


def on_this_machine(source: str, target: str) -> Step | None:
    """OPUS-MT's model is stronger than a shipped one, so it comes first once it is downloaded."""
    if _is_whole(str((step := _opus_mt(source, target)).place)):
        return step
    if (name := f"{source}-{target}") in _SHIPPED and name in shipped.installed():
        return Step(shipped.folder_of(name), source, target)
    return None


def downloaded() -> Iterator[Step]:
    """Each pair for which OPUS-MT's model is on this machine."""
    names = (name.removeprefix(OPUS_MT) for name in hub.downloaded(OPUS_MT))
    regular = (name for name in names if re.fullmatch("[a-z]{2,3}-[a-z]{2,3}", name))
    for pair in sorted({*regular, *_IRREGULAR} - {*_IRREGULAR.values()}):
        if _is_whole(str((step := _opus_mt(*pair.split("-"))).place)):
            yield step


def _opus_mt(source: str, target: str) -> Step:
    pair = f"{source}-{target}"
    return Step(OPUS_MT + _IRREGULAR.get(pair, pair), source, target)


def _on_the_hub(source: str, target: str) -> Step:
    if not _is_whole(name := str((step := _opus_mt(source, target)).place)):
        Repository(name).ask_hub()
    return step


def _is_whole(name: str) -> bool:
    """Whether it opens with no network. Of a file that it may lack, that must be known."""
    has: Callable[[str], bool | None] = Repository(name).is_downloaded
    if not all(map(has, ("config.json", "source.spm", "target.spm", "vocab.json"))):
        return False
    if None in map(has, ("tokenizer_config.json", "generation_config.json")):
        return False
    for file in ("model.safetensors", "pytorch_model.bin", "tf_model.h5"):
        if (found := has(file)) is not False:
            return bool(found)
    return False


def completed(languages: Languages, sample: str = "") -> tuple[str, str]:
    """With what is missing: text is English unless it is Chinese, and either goes into the other.

    Any other language goes into English. `sample` is some of the text.
    """
    source, target = languages
    into = target and _code(target)
    if not source:
        is_chinese = into == ENGLISH or (into != CHINESE and is_in_chinese(sample))
        source = CHINESE if is_chinese else ENGLISH
    other = CHINESE if _code(source) == ENGLISH else ENGLISH
    return source, target or other


def for_each_line(languages: Languages) -> Callable[[str], Languages]:
    """`completed`, for one line after another. A line with no letters goes with the last."""
    last = completed(languages)

    def of_line(line: str) -> Languages:
        nonlocal last
        last = completed(languages, line) if any(map(str.isalpha, line)) else last
        return last

    return of_line


def check_source(languages: Languages, sample: str) -> None:
    """Before a download, refuse a text that is plainly not what `completed` takes it for."""
    source, target = languages
    if source or not target or _code(target) == CHINESE or not (scripts := usual_scripts([sample])):
        return
    is_english = scripts[0] == "Latin" and _code(target) != ENGLISH
    if not (is_english or ("Han" in scripts and not _is_japanese_or_korean(scripts))):
        raise InputError(
            f"Which language is to be translated into {language_name(target)}? Only English and "
            "Chinese are recognised. Give --source-lang."
        )


def is_in_chinese(text: str) -> bool:
    """Chinese often holds Latin names and code, so a third of it in Han characters will do."""
    if text.isascii() or _is_japanese_or_korean(usual_scripts([text], least_share=0.1)):
        return False
    return "Han" in usual_scripts([text], least_share=1 / 3)


def _is_japanese_or_korean(scripts: list[str]) -> bool:
    return bool({"Hiragana", "Katakana", "Hangul"} & {*scripts})


def with_declared(asked: Languages, declared: list[Languages], sample: str) -> Languages:
    """The languages that files name fill in for those that were not asked for."""
    source = asked[0] or _agreed([each[0] for each in declared], "--source-lang")
    # The catalogue of a program's own language names that, and is no translation.
    own = source or (CHINESE if is_in_chinese(sample) else ENGLISH)
    targets = [target for _, target in declared if not closeness(own, target)]
    return source, asked[1] or _agreed(targets, "--target-lang")


def _agreed(labels: list[str | None], flag: str) -> str | None:
    found = list(dict.fromkeys(label for label in labels if label and language_tag(label)))
    if not all(closeness(found[0], label) for label in found):
        raise InputError(f"The files name {', '.join(found[:8])}. Choose one with {flag}.")
    return found[0] if found else None


def read_pair(pair: str) -> tuple[str, str]:
    """From "en-de", or from "en-zh-TW", where a region or a script is no language."""
    tag = r"([A-Za-z]+(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}|\d{3}))*)"
    if not (found := re.fullmatch(f"{tag}-{tag}", pair)):
        raise InputError(f"{pair!r:.40} is no pair of languages. Give one such as en-de.")
    return found[1], found[2]


def known_language(label: str) -> str:
    """Its standard tag."""
    if not (tag := language_tag(label)) or tag.startswith("und"):
        raise InputError(
            f"There is no language {label!r:.40}. Give a code or a name, such as de, pt-BR, zh-TW "
            "or German."
        )
    return tag


@cache
def _code(label: str) -> str:
    """As in the name of a model: no script and no region."""
    code = known_language(label).partition("-")[0]
    return _CODES.get(code, code)

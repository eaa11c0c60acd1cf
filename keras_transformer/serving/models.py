"""The models on offer, and which of them a request means."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from keras_transformer.choosing import CHINESE, ENGLISH, is_in_chinese
from keras_transformer.languages import (
    Languages,
    closeness,
    preference,
    wants_traditional,
    written_language,
)
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.watcher import Version, VersionWatcher
from keras_transformer.translation.memory import Memory
from keras_transformer.translation.resources import Resources
from keras_transformer.translation.text_translator import TextTranslator

THEN = "+"  # Between the names of two models that translate in turn.
_SAMPLE = 2000  # Characters.
_NO_MEMORY = Memory()
_preference = lru_cache(maxsize=4096)(preference)


@dataclass(frozen=True)
class Served:
    name: str
    versions: VersionWatcher
    resources: Resources = field(default_factory=Resources)


class Choice(NamedTuple):
    """What one request keeps to its end."""

    name: str
    version: Version
    model: TextTranslator  # The version's, set to a task and a language.
    resources: Resources
    before: "Choice | None" = None  # Of the model that first puts the text into English.

    @property
    def languages(self) -> Languages:
        return (self.before or self).model.settings.source_lang, self.model.file_languages()[1]

    @property
    def memory(self) -> Memory:
        """A model's memory is for its own two languages."""
        return _NO_MEMORY if self.before else self.resources.memory


class Direction(NamedTuple):
    served: Served
    languages: Languages
    before: "Direction | None" = None  # Into English, if the source is not the model's own.

    @property
    def name(self) -> str:
        return (
            f"{self.before.served.name}{THEN}{self.served.name}"
            if self.before
            else self.served.name
        )


class Models:
    def __init__(self, served: Sequence[Served]) -> None:
        self.all = list(served)
        self.default = self.all[0]

    def at(self, name: str, number: str | None = None) -> Version:
        """As Serving's API names one."""
        for each in self.all:
            version = each.versions.current
            if each.name == name and (number is None or number == str(version.number)):
                return version
        has = (f"version {each.versions.current.number} of '{each.name}'" for each in self.all)
        raise Refusal(404, f"Servable not found. This server has {', '.join(has)}.")

    def directions(self, among: Sequence[Served] = ()) -> list[Direction]:
        """The models' own, and after them those that two reach in turn, through English."""
        own = [
            Direction(each, languages)
            for each in among or self.all
            for languages in each.versions.current.directions
        ]
        pairs = _through_english(tuple(each.languages for each in own))
        return own + [
            Direction(own[b].served, (own[a].languages[0], own[b].languages[1]), own[a])
            for a, b in pairs
        ]

    def for_task(self, task: str, name: str | None) -> Choice:
        """The named model, or the first that can do it."""
        among = self._named(name)
        able = (each for each in among if task in each.versions.current.tasks)
        return _choose(next(able, among[0]), task, None)

    def for_languages(
        self, name: str | None, source: str | None, target: str | None, text: str = ""
    ) -> Choice:
        """The closest in the languages that are given. Of equals, the first.

        With no source and no model, a `text` in Chinese goes to a model that reads that.
        """
        among = self._named(name)
        directions = self.directions(among)
        if not (name or source) and is_in_chinese(text[:_SAMPLE]):
            with suppress(Refusal):
                if (found := self.for_languages(None, CHINESE, target)).languages[0]:
                    return found
        if not (source or target) or not directions:
            return self.for_task("translate", name)

        def fit(direction: Direction) -> float:
            reads, writes = direction.languages
            # A model that does not know its languages is trusted only if there is no other.
            unknown = float(len(among) == 1)
            return _fit(source, reads, unknown) * _fit(
                target, writes and with_script(writes), unknown
            )

        best = max(directions, key=lambda each: (fit(each) > 0, not each.before, fit(each)))
        if not fit(best):
            asked = " ".join(f"{w} {x!r:.40}" for w, x in (("from", source), ("into", target)) if x)
            raise Refusal(400, f"No model translates {asked}. Choose from: {listed(directions)}.")
        writes = best.languages[1] if target or best.before else None
        choice = _choose(best.served, "translate", writes)
        if target and choice.model.traditional and wants_traditional(target, CHINESE):
            choice = _choose(best.served, "translate", target)  # Hong Kong has its own characters.
        if not best.before:
            return choice
        before = _choose(best.before.served, "translate", best.before.languages[1])
        return choice._replace(name=best.name, before=before)

    def _named(self, name: str | None) -> list[Served]:
        if name is None:
            return self.all
        known = {each.name: each for each in self.all}
        if all(each in known for each in name.split(THEN, 1)):
            return [known[each] for each in name.split(THEN, 1)]
        names = ", ".join(each.name for each in self.all)
        raise Refusal(404, f"There is no model {name!r:.40}. Choose from: {names}.")


@lru_cache(maxsize=64)
def _through_english(own: tuple[Languages, ...]) -> list[tuple[int, int]]:
    """Which two of these make a pair of languages that none has. Of equals, the first."""
    found: dict[tuple[str, ...], tuple[int, int] | None] = {
        (written_language(x), written_language(y)): None for x, y in own if x and y
    }
    for (a, (source, into)), (b, (out_of, target)) in product(enumerate(own), repeat=2):
        if source and target and closeness(ENGLISH, into) and closeness(ENGLISH, out_of):
            pair = written_language(source), written_language(target)
            if len({each.partition("-")[0] for each in pair}) == 2:
                found.setdefault(pair, (a, b))
    return list(filter(None, found.values()))


def listed(directions: Sequence[Direction]) -> str:
    """Such as "en to de, fr; zh to en"."""
    targets: dict[str, dict[str, None]] = {}
    for _, (source, target), _ in directions:
        targets.setdefault(source or "?", {})[target or "?"] = None
    return "; ".join(f"{source} to {', '.join(each)}" for source, each in targets.items())


def with_script(lang: str) -> str:
    """A model's bare "zh" writes Simplified, and so is no answer to a call for Traditional."""
    return "zh-Hans" if lang == "zh" else lang


def _fit(asked: str | None, offered: str | None, unknown: float) -> float:
    if not asked:
        return 1
    return _preference(asked, offered) if offered else unknown


def _choose(served: Served, task: str, target_lang: str | None) -> Choice:
    version = served.versions.current
    model = version.model_for(task, target_lang)
    # The glossary and the memory are for the model's default language.
    default = version.translator
    is_default = model.settings.target_lang == default.settings.target_lang
    is_default &= bool(model.traditional) == bool(default.traditional)
    return Choice(served.name, version, model, served.resources if is_default else Resources())

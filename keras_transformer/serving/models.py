"""The models on offer, and which of them a request means."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from keras_transformer.languages import Languages, preference
from keras_transformer.serving.limits import Refusal
from keras_transformer.serving.watcher import Version, VersionWatcher
from keras_transformer.translation.resources import Resources
from keras_transformer.translation.text_translator import TextTranslator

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


class Direction(NamedTuple):
    served: Served
    languages: Languages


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
        return [
            Direction(each, languages)
            for each in among or self.all
            for languages in each.versions.current.directions
        ]

    def for_task(self, task: str, name: str | None) -> Choice:
        """The named model, or the first that can do it."""
        among = self._named(name)
        able = (each for each in among if task in each.versions.current.tasks)
        return _choose(next(able, among[0]), task, None)

    def for_languages(self, name: str | None, source: str | None, target: str | None) -> Choice:
        """The closest in the languages that are given. Of equals, the first."""
        among = self._named(name)
        directions = self.directions(among)
        if not (source or target) or not directions:
            return self.for_task("translate", name)

        def fit(direction: Direction) -> float:
            reads, writes = direction.languages
            # A model that does not know its languages is trusted only if there is no other.
            unknown = float(len(among) == 1)
            return _fit(source, reads, unknown) * _fit(
                target, writes and with_script(writes), unknown
            )

        if not fit(best := max(directions, key=fit)):
            asked = " ".join(f"{w} {x!r:.40}" for w, x in (("from", source), ("into", target)) if x)
            raise Refusal(400, f"No model translates {asked}. Choose from: {listed(directions)}.")
        return _choose(best.served, "translate", best.languages[1] if target else None)

    def _named(self, name: str | None) -> list[Served]:
        if found := [each for each in self.all if name in (None, each.name)]:
            return found
        names = ", ".join(each.name for each in self.all)
        raise Refusal(404, f"There is no model {name!r:.40}. Choose from: {names}.")


def listed(directions: Sequence[Direction]) -> str:
    """Such as "en to de, fr; zh to en"."""
    targets: dict[str, dict[str, None]] = {}
    for _, (source, target) in directions:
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
    is_default = model.settings.target_lang == version.translator.settings.target_lang
    return Choice(served.name, version, model, served.resources if is_default else Resources())

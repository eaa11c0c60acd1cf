"""Following a folder of numbered versions: the highest one that loads is the one served."""

import gc
import logging
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from keras_transformer.errors import InputError
from keras_transformer.exporting.run_folder import RunFolder
from keras_transformer.exporting.versions import versions
from keras_transformer.languages import Languages, language_tag, wants_traditional
from keras_transformer.translation.tasks import TASKS
from keras_transformer.translation.text_translator import TextTranslator

POLL_SECONDS = 1.0
TRADITIONAL = "zh-Hant"  # Any model that writes Simplified Chinese offers this too.
_SWEEP_POLLS = 60
CHECKPOINT = 0  # The version number of a run that has no export yet.
Signatures = dict[str, Any]  # By name, each as TensorFlow Serving writes it in JSON.
_WARM_UP = ("Hello.", "One, two, three.")  # Any language will do.
_Stamp = frozenset[tuple[Path, int, int]]  # Differs once any file of a version has changed.

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Version:
    number: int
    translator: TextTranslator
    signatures: Signatures
    stamp: _Stamp
    _models: dict[tuple, TextTranslator] = field(default_factory=dict)

    def model_for(self, task: str, target_lang: str | None = None) -> TextTranslator:
        """The same object each time, so that requests for one task share batches."""
        settings = self.translator.settings.for_task(task, target_lang)
        written = target_lang or self.translator.traditional
        traditional = wants_traditional(written, settings.target_lang) and language_tag(
            str(written)
        )
        key = settings.task, settings.prefix, settings.target_lang, traditional
        if key not in self._models:
            self._models[key] = self.translator.for_task(task, target_lang)
        return self._models[key]

    @cached_property
    def bare(self) -> TextTranslator:
        return _bare(self.translator)

    @cached_property
    def tasks(self) -> list[str]:
        return [task for task in TASKS if self.translator.settings.choices(task)]

    @cached_property
    def directions(self) -> list[Languages]:
        """In which it translates, the default one first."""
        choices = self.translator.settings.choices("translate")
        own = list(dict.fromkeys(each.languages for each in choices))
        converted = [(x, TRADITIONAL) for x, y in own if wants_traditional(TRADITIONAL, y)]
        return own + converted[:1] * all(y != TRADITIONAL for _, y in own)


class VersionWatcher:
    """A request reads `current` once and keeps that version to its end, so a switch fails none.

    With no `folder`, what `load` gives is version 1 for good.
    """

    def __init__(
        self,
        folder: Path | None,
        load: Callable[[Any], tuple[TextTranslator, Signatures]],
        name: str = "translator",
    ) -> None:
        self._folder = folder
        self._load = load
        self._name = name  # For the log.
        self._retired: weakref.WeakSet[Version] = weakref.WeakSet()
        self._polls_to_sweep = 0  # None is due, at 0.
        self.broken: dict[int, tuple[_Stamp, str]] = {}  # Each with why it would not load.
        if first := self._best(None):
            self.current = first
        elif self.broken:
            raise InputError(f"No version in {folder} loads. {self.broken[max(self.broken)][1]}")
        else:
            self.current = Version(CHECKPOINT if folder else 1, *load(folder), frozenset())

    def refresh(self) -> None:
        """Switch if the folder calls for it. With nothing left that loads, keep what we have."""
        best = self._best(self.current)
        if best and best is not self.current:
            self._retired.add(self.current)
            self.current = best
            self._polls_to_sweep = _SWEEP_POLLS
            log.info("Now serving version %d of '%s'.", best.number, self._name)
        if self._polls_to_sweep:
            self._sweep()

    def _sweep(self) -> None:
        """It stops every thread, so it waits for an old version's last request, or for a while."""
        self._polls_to_sweep -= 1
        if not (self._retired and self._polls_to_sweep):
            settle_memory()
            self._polls_to_sweep = _SWEEP_POLLS if self._retired else 0

    @contextmanager
    def watching(self) -> Iterator[None]:
        stop = threading.Event()

        def watch() -> None:
            unreadable = False
            while not stop.wait(POLL_SECONDS):
                try:
                    self.refresh()
                    unreadable = False
                except OSError as error:
                    if not unreadable:
                        log.warning("Cannot look for new versions: %s", error)
                    unreadable = True

        thread = threading.Thread(target=watch, name="versions")
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _best(self, current: Version | None) -> Version | None:
        on_disk = self._on_disk()
        self.broken = {number: why for number, why in self.broken.items() if number in on_disk}
        for number, path in reversed(on_disk.items()):
            stamp = _stamp(path)
            if current and (current.number, current.stamp) == (number, stamp):
                return current
            if number in self.broken and self.broken[number][0] == stamp:
                continue
            try:
                version = Version(number, *self._load(path), stamp)
            except Exception as error:  # A damaged file can raise nearly anything in TensorFlow.
                why = str(error).strip().partition("\n")[0]
                if not isinstance(error, InputError):
                    why = f"{path} is damaged ({type(error).__name__}: {why}). Export it again."
                self.broken[number] = stamp, why
                if current or len(on_disk) > 1:  # Otherwise it is the error that ends the command.
                    log.warning(
                        "Skipping version %d of '%s' until it changes. %s", number, self._name, why
                    )
            else:
                self.broken.pop(number, None)
                return version
        return None

    def _on_disk(self) -> dict[int, Path]:
        if self._folder is None:
            return {}
        if any((self._folder / name).is_file() for name in ("saved_model.pb", "model.bin")):
            name = self._folder.absolute().name
            return {int(name) if name.isdecimal() else 1: self._folder}
        run = RunFolder(self._folder)
        return versions(run.exports if run.started else self._folder)


def warmed(translator: TextTranslator) -> TextTranslator:
    """An engine may prepare each function on its first call, which no request should pay for."""
    model = _bare(translator)
    if not all(model.alternatives(_WARM_UP)):
        raise InputError("Its scores are not numbers. Use a model whose training did not diverge.")
    with suppress(InputError):  # Not every engine can show it.
        model.engine.attend((_WARM_UP[0], _WARM_UP[0]))
    return translator


def settle_memory() -> None:
    """Free old graphs, which are full of cycles, and keep the collector off what is left.

    Each walk through TensorFlow's objects would stop every thread for some tenths of a second.
    """
    gc.unfreeze()
    gc.collect()
    gc.freeze()


def _bare(translator: TextTranslator) -> TextTranslator:
    """As its export's signature: with no task chosen, a text must bring its own prefix."""
    settings = translator.settings
    if settings.task:
        return translator
    return translator.with_settings(replace(settings, task="translate"))


def _stamp(folder: Path) -> _Stamp:
    try:
        files = ((path, path.stat()) for path in folder.rglob("*") if path.is_file())
        return frozenset((path, stat.st_size, stat.st_ctime_ns) for path, stat in files)
    except FileNotFoundError:  # It is being removed.
        return frozenset()

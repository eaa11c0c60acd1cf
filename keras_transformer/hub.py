"""The files of a published model, in a folder or on the hub."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from keras_transformer.atomic import UNFINISHED
from keras_transformer.errors import InputError
from keras_transformer.shipped import HUB

_CONFIG = "config.json"  # Every model has one.
_LARGE = 10**7  # Bytes.
WEIGHT_SUFFIXES = (".safetensors", ".bin", ".h5")
_COMMIT = re.compile("[0-9a-f]{40}")


class NoSuchModel(InputError):
    """The hub answered, and has none of that name."""


class Repository:
    """A folder, or `hf:OWNER/NAME` with an optional `@REVISION`.

    A file is downloaded when it is first asked for. After that the hub is not asked again. All
    files come from the commit that the revision stood for when the first of them was downloaded.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self._model, _, revision = name.removeprefix(HUB).partition("@")
        self._revision = revision or "main"
        self._commit: str | None = None

    def find(self, file: str) -> Path | None:
        if self.name.startswith(HUB):
            return self._download(file)
        path = Path(self.name).expanduser() / file
        return path if path.is_file() else None

    def need(self, file: str) -> Path:
        if path := self.find(file):
            return path
        raise InputError(f"{self.name} has no {file}. Give a whole checkpoint.")

    def read_json(self, file: str) -> dict[str, Any]:
        path = self.need(file)
        try:
            return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError, RecursionError) as error:
            raise self.damaged(file, error) from None

    @property
    def family(self) -> Any:
        """Such as "t5" or "llama"."""
        return self.read_json(_CONFIG).get("model_type")

    def damaged(self, file: str, cause: object) -> InputError:
        return InputError(
            f"{file} of {self.name} is damaged ({cause!s:.200}). Fetch it again; in a git clone, "
            "with `git lfs pull`."
        )

    def is_downloaded(self, file: str) -> bool | None:
        """With no network. False if the hub has no such file, and None if it was never asked."""
        if not (commit := self._known_commit()):
            return None
        if (self._cache / "snapshots" / commit / file).is_file():
            return True
        return False if (self._cache / ".no_exist" / commit / file).is_file() else None

    def ask_hub(self) -> str:
        """The commit that the revision stands for now. It downloads nothing."""
        with self._explained(_CONFIG):
            commit = self._metadata(_CONFIG, self._revision).commit_hash
            if not _COMMIT.fullmatch(commit or ""):
                raise OSError("the answer names no commit")
            return commit

    @cached_property
    def _cache(self) -> Path:
        """Its layout is the hub's public one. The library that downloads is slow to import."""
        return _cache_folder() / f"models--{self._model.replace('/', '--')}"

    def _known_commit(self) -> str | None:
        if not self._commit:
            commit = self._revision
            with suppress(OSError, ValueError):
                commit = (self._cache / "refs" / self._revision).read_text().strip()
            self._commit = commit if _COMMIT.fullmatch(commit) else None
        return self._commit

    def _download(self, file: str) -> Path | None:
        if not (commit := self._known_commit()):
            commit = self._commit = self.ask_hub()
            self._pin(commit)
        if (is_there := self.is_downloaded(file)) is not None:
            return self._cache / "snapshots" / commit / file if is_there else None
        with self._explained(file):
            return self._fetch(file, commit)
        mark = self._cache / ".no_exist" / commit / file  # So the model opens with no network.
        with suppress(OSError):  # The cache may be read-only.
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()
        return None

    def _pin(self, commit: str) -> None:
        """The library writes this file only if it is asked for a file by the revision's name."""
        ref = self._cache / "refs" / self._revision
        ref.parent.mkdir(parents=True, exist_ok=True)
        draft = ref.with_name(f".{os.getpid()}{UNFINISHED}")
        draft.write_text(commit)
        draft.replace(ref)

    def _fetch(self, file: str, commit: str) -> Path:
        import huggingface_hub as hub

        # One question first, because a download spends half a minute retrying a dead network.
        about, bar = self._metadata(file, commit), None
        if (size := about.size) and (size >= _LARGE or file.endswith(WEIGHT_SUFFIXES)):
            _say(f"Downloading {file} of {self.name}, {size / 1e6:,.0f} MB, {self._licence()}...")
            bar = _progress_bar(size)
        path = Path(hub.hf_hub_download(self._model, file, revision=commit, tqdm_class=bar))
        for part in (self._cache / "blobs").glob(f"{about.etag}*.incomplete"):
            part.unlink(missing_ok=True)  # Of a download that was killed.
        return path

    def _metadata(self, file: str, revision: str) -> Any:
        import huggingface_hub as hub

        return hub.get_hf_file_metadata(hub.hf_hub_url(self._model, file, revision=revision))

    def _licence(self) -> str:
        """As the front matter of its model card names it."""
        with suppress(InputError):
            card = self.find("README.md")
            text = card.read_text("utf-8", "replace") if card else ""
            front = re.match(r"(?s)\s*---\n(.*?\n)---", text)
            if front and (found := re.search(r"(?m)^license:[-\s\"']*(\w[\w.-]*)", front[1])):
                return f"licence {found[1]}"
        return f"licence at https://huggingface.co/{self._model}"

    @contextmanager
    def _explained(self, file: str) -> Iterator[None]:
        """The library's errors become ours. A file that the model does not have is no error."""
        from huggingface_hub import errors

        try:
            yield
        except (errors.HFValidationError, errors.HTTPError, OSError, RuntimeError) as error:
            if _is_absent(file, error):
                return
            is_pinned = self._commit not in (None, self._revision)
            if is_pinned and isinstance(error, errors.RevisionNotFoundError):
                (self._cache / "refs" / self._revision).unlink(missing_ok=True)
                raise InputError(
                    f"The hub no longer has the commit of {self.name} that was being downloaded. "
                    "Run the same command again, for the newest."
                ) from None
            is_unknown = isinstance(error, errors.RepositoryNotFoundError) or _status(error) == 404
            kind = NoSuchModel if is_unknown else InputError
            raise kind(_explain(self.name, file, error)) from None


def downloaded(start: str) -> list[str]:
    """The models in the hub's cache whose names start so, whole or not."""
    folders = _cache_folder().glob(f"models--{start.removeprefix(HUB).replace('/', '--')}*")
    return sorted(HUB + x.name.removeprefix("models--").replace("--", "/", 1) for x in folders)


def _cache_folder() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE)


def _progress_bar(size: int) -> Any:
    """The hub's own bar, which shows only on a terminal. A log gets a line for each quarter."""
    from huggingface_hub.utils import tqdm

    class Bar(tqdm):
        done = received = quarters = 0

        def update(self, n: Any = 1) -> None:
            super().update(n)
            self.done, self.received = self.done + n, self.received + max(n, 0)
            if self.received > 3 * size:  # The library would begin again for ever.
                raise OSError("the connection keeps breaking")
            if self.disable and (quarters := min(4 * self.done // size, 4)) > self.quarters:
                self.quarters = quarters
                _say(f"  {self.done / size:.0%} of {size / 1e6:,.0f} MB")

    return Bar


def _say(line: str) -> None:
    print(line, file=sys.stderr)


def _status(error: BaseException) -> int | None:
    from huggingface_hub import errors

    return error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None


def _is_absent(file: str, error: Exception) -> bool:
    """The hub says what it did not find. A mirror may say only 404, for a file or a whole model."""
    from huggingface_hub import errors

    is_bare_404 = type(error) is errors.HfHubHTTPError and _status(error) == 404
    return file != _CONFIG and (is_bare_404 or isinstance(error, errors.RemoteEntryNotFoundError))


def _explain(name: str, file: str, error: BaseException) -> str:
    from huggingface_hub import constants, errors

    model, _, revision = name.removeprefix(HUB).partition("@")
    if isinstance(error, errors.LocalEntryNotFoundError):
        error = error.__cause__ or error
    cause = (str(error).strip().partition("\n")[0] or type(error).__name__)[:200]
    status = _status(error)
    log_in = "log in with `hf auth login` or set HF_TOKEN"
    elsewhere = (
        "HF_ENDPOINT to a mirror of the hub, or copy the model's files to a folder and give that "
        "folder."
    )
    if isinstance(error, errors.GatedRepoError):  # This is a RepositoryNotFoundError too.
        return (
            f"{name} is gated. Accept its terms at https://huggingface.co/{model}, then {log_in}."
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return (
            f"{HUB}{model} has no revision {revision or 'main'!r}. After the @, give a branch, a "
            "tag or a commit, or leave the @ out for the main branch."
        )
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return (
            f"The hub has no model {name} that you may read. Check the name, which is written like "
            f"{HUB}Helsinki-NLP/opus-mt-en-zh. For a private model, {log_in}."
        )
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return f"{name} has no {file}. Give a whole checkpoint."
    if isinstance(error, errors.OfflineModeIsEnabled):
        return (
            f"{file} of {name} has not been downloaded, and HF_HUB_OFFLINE is set. Unset it, or "
            "give a folder with the model's files."
        )
    if status == 401:
        return f"The hub did not accept your token for {name}. With a valid one, {log_in}."
    if status in (403, 404):
        return (
            f"{constants.ENDPOINT} does not serve {file} of {name} (HTTP {status}). Check the "
            f"name. If it is right, set {elsewhere}"
        )
    if status is None and isinstance(error, errors.HTTPError):
        return (
            f"Could not reach {constants.ENDPOINT} for {file} of {name} ({cause}). Check the "
            f"network, set {elsewhere}"
        )
    return f"Could not download {file} of {name} ({cause}). Try again, set {elsewhere}"

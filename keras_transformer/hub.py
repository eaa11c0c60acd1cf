"""The files of a published model, in a folder or on the hub."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from keras_transformer.errors import InputError
from keras_transformer.shipped import HUB

_CONFIG = "config.json"  # Every model has one.
_LARGE = 10**7  # Bytes.


class Repository:
    """A folder, or `hf:OWNER/NAME` with an optional `@REVISION`.

    A file is downloaded when it is first asked for. After that the hub is not asked again.
    """

    def __init__(self, name: str) -> None:
        self.name = name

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

    def _download(self, file: str) -> Path | None:
        import huggingface_hub as hub
        from huggingface_hub import errors

        model, _, revision = self.name.removeprefix(HUB).partition("@")
        revision = revision or "main"
        try:
            # A path, None if it was never asked for, or a mark that the hub has no such file.
            if found := hub.try_to_load_from_cache(model, file, revision=revision):
                return Path(found) if isinstance(found, str) else None
            # One question first, because a download spends half a minute retrying a dead network.
            size = hub.get_hf_file_metadata(hub.hf_hub_url(model, file, revision=revision)).size
            if size and size >= _LARGE:  # The hub's progress bar shows only on a terminal.
                print(
                    f"Downloading {file} of {self.name}, {size / 1e6:,.0f} MB...", file=sys.stderr
                )
            return Path(hub.hf_hub_download(model, file, revision=revision))
        except (errors.HFValidationError, errors.HTTPError, OSError, RuntimeError) as error:
            if not _is_absent(file, error):
                raise InputError(_explain(self.name, file, error)) from None
        self._mark_absent(file)
        return None

    def _mark_absent(self, file: str) -> None:
        """In the hub's cache and by its convention, so that the model opens with no network."""
        if file != _CONFIG and (config := self.find(_CONFIG)):
            snapshot = config.parent  # MODEL/snapshots/COMMIT
            mark = snapshot.parents[1] / ".no_exist" / snapshot.name / file
            with suppress(OSError):  # The cache may be read-only.
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()


def _is_absent(file: str, error: Exception) -> bool:
    """The hub says what it did not find. A mirror may say only 404, for a file or a whole model."""
    from huggingface_hub import errors

    if type(error) is errors.HfHubHTTPError:
        return error.response.status_code == 404 and file != _CONFIG
    return isinstance(error, errors.RemoteEntryNotFoundError)


def _explain(name: str, file: str, error: BaseException) -> str:
    from huggingface_hub import constants, errors

    model, _, revision = name.removeprefix(HUB).partition("@")
    if isinstance(error, errors.LocalEntryNotFoundError):
        error = error.__cause__ or error
    cause = (str(error).strip().partition("\n")[0] or type(error).__name__)[:200]
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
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

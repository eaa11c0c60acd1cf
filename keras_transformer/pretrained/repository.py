"""The files of a published model, in a folder or on the hub."""

import json
from pathlib import Path
from typing import Any

from keras_transformer.errors import InputError
from keras_transformer.shipped import HUB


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

    def damaged(self, file: str, cause: object) -> InputError:
        return InputError(
            f"{file} of {self.name} is damaged ({cause!s:.200}). Fetch it again; in a git clone, "
            "with `git lfs pull`."
        )

    def _download(self, file: str) -> Path | None:
        import huggingface_hub as hub
        from huggingface_hub import errors

        repository, _, revision = self.name.removeprefix(HUB).partition("@")
        try:
            # A path, None if it was never asked for, or a mark that the hub has no such file.
            found = hub.try_to_load_from_cache(repository, file, revision=revision or None)
            found = found or hub.hf_hub_download(repository, file, revision=revision or None)
        except errors.RemoteEntryNotFoundError:
            return None
        except (
            errors.HFValidationError,
            errors.RepositoryNotFoundError,
            errors.RevisionNotFoundError,
        ):
            raise InputError(
                f"The hub has no model {self.name} that you may read. Write it like "
                f"{HUB}Helsinki-NLP/opus-mt-en-zh, with @REVISION after it if you need one."
            ) from None
        except (errors.HTTPError, errors.LocalEntryNotFoundError) as error:
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise InputError(
                f"Could not download {file} of {self.name} ({cause:.200}). Set HF_ENDPOINT to a "
                "mirror of the hub, or copy the model's files to a folder and give that folder."
            ) from None
        return Path(found) if isinstance(found, str) else None

"""Finds a model's files, in a folder or on the Hugging Face Hub."""

import json
import os
import re
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clustergauge.errors import InputError, opening
from clustergauge.runtime.extras import from_extra
from clustergauge.runtime.progress import announce_once

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_LONGEST_CAUSE = 160


class ModelUnavailable(InputError):
    """A model is neither on this machine nor to be fetched."""


def library(module: str) -> Any:
    return from_extra(module, "embeddings", "Using a pretrained model")


@dataclass(frozen=True)
class ModelFiles:
    """Files that were fetched once are used without asking again."""

    name: str

    def __post_init__(self) -> None:
        if not self._folder.is_dir() and (
            self._folder.exists() or not _HUB_NAME.fullmatch(self.name)
        ):
            raise InputError(
                f"The model {self.name!r} is neither a folder nor a name on the Hugging Face Hub, "
                "which has the form 'owner/model'."
            )

    def first_of(self, names: Sequence[str]) -> Path | None:
        """The first of these files that is at hand, or else that the hub has."""
        at_hand = next(filter(None, map(self.at_hand, names)), None)
        if at_hand or self._folder.is_dir():
            return at_hand
        return next(filter(None, map(self._fetched, names)), None)

    def at_hand(self, name: str) -> Path | None:
        if self._folder.is_dir():
            return self._folder / name if (self._folder / name).is_file() else None
        cached = library("huggingface_hub").try_to_load_from_cache(self.name, name)
        return Path(cached) if isinstance(cached, str) else None

    def read_json(self, path: Path | None) -> dict[str, Any]:
        try:
            return dict(json.loads(path.read_bytes())) if path else {}
        except (OSError, TypeError, ValueError) as error:
            raise self.unreadable(path, error) from error

    def unreadable(self, path: Path | None, error: Exception) -> InputError:
        return InputError(
            f"The file {path} of the model {self.name!r} cannot be read ({_cause(error)}). "
            "Delete it and fetch it again, or name another model."
        )

    @property
    def _folder(self) -> Path:
        return Path(os.path.expanduser(self.name))  # noqa: PTH111, as Path's raises on "~nobody"

    def _fetched(self, name: str) -> Path | None:
        hub, errors = library("huggingface_hub"), library("huggingface_hub.errors")
        try:
            size = self._size_on_hub(name)
            if size > 1e7:
                announce_once(f"Fetching {self.name} ({size / 1e6:,.0f} MB). It is kept for reuse.")
            return Path(hub.hf_hub_download(self.name, name))
        except Exception as error:  # the hub has changed its HTTP library, and with it the errors
            status = getattr(getattr(error, "response", None), "status_code", None)
            if status == 404 and not isinstance(error, errors.RepositoryNotFoundError):
                return None
            raise ModelUnavailable(
                f"Could not fetch {name} of the model {self.name!r} from the Hugging Face Hub "
                f"({_cause(error)}). Check the name and the network, or copy the model's files "
                "to a folder and give that as the model."
            ) from error

    def _size_on_hub(self, name: str) -> int:
        """A download retries for minutes, so ask first. The question has a thread of its own,
        because no timeout covers the look-up of a host's name."""
        hub = library("huggingface_hub")
        seconds = hub.constants.HF_HUB_ETAG_TIMEOUT
        answer: Future[int] = Future()

        def ask() -> None:
            try:
                url = hub.hf_hub_url(self.name, name)
                answer.set_result(hub.get_hf_file_metadata(url, timeout=seconds).size or 0)
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=ask, daemon=True).start()
        try:
            return answer.result(min(seconds, threading.TIMEOUT_MAX))
        except TimeoutError:
            raise TimeoutError(f"no answer in {seconds:g} seconds") from None


def _cause(error: Exception) -> str:
    return opening(" ".join(str(error).split()), _LONGEST_CAUSE).rstrip(".") or type(error).__name__

"""Finds the weights of other people's models: in a model folder, or else on the Hugging Face hub."""

import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from .errors import AtelierError, Unavailable
from .memory import ran_out
from .studio import Studio

_failures: dict[str, tuple[float, str]] = {}  # when each download last failed, and the message


def find_weights(
    name: str,
    repository: str | None,
    filename: str,
    studio: Studio,
    tensors: Collection[str] | None = None,
    retry_after: float = 0,
) -> Path:
    """`<name>.safetensors` from a model folder, or `filename` from a hub repository if there is one.

    If `tensors` names all that will be read, only those are downloaded. A download that failed in the last
    `retry_after` seconds fails at once, so that jobs which can do without the model don't each wait for the network.
    """
    if not re.fullmatch(r"\w[\w.+-]{0,200}", name):
        raise AtelierError(f"{name[:60]!r} is not a model's name.")
    local = f"{name}.safetensors"
    for folder in studio.model_folders:
        if (folder / local).is_file():
            return folder / local
    folder_hint = studio.model_folders[0] if studio.model_folders else "a folder given with --models"
    if repository is None:
        raise AtelierError(f"There is no model {name!r} on the hub: put {local} in {folder_hint}.")
    if not filename.endswith(".safetensors"):
        raise AtelierError(
            f"{name} is published only as {filename}, a pickle, which Atelier doesn't load: "
            f"convert that to {local} in {folder_hint}."
        )

    from .downloads import Download  # the hub's client is slow to import

    download = Download(repository, filename, tensors)
    if cached := download.cached():
        return cached
    if name in _failures and time.monotonic() - _failures[name][0] < retry_after:
        raise Unavailable(_failures[name][1])
    done = download.run(studio)
    if error := done.exception():
        while error.__cause__:
            error = error.__cause__
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0][:150] or type(error).__name__
        message = (
            f"Can't download {name} ({reason}): save "
            f"https://huggingface.co/{repository}/resolve/main/{filename} as {local} in {folder_hint}."
        )
        _failures[name] = time.monotonic(), message
        raise Unavailable(message)
    return done.result()


@contextmanager
def loading(path: Path) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, RuntimeError, KeyError) as error:
        if ran_out(error):
            raise
        raise AtelierError(f"{path} is damaged or is another model: delete it or replace it.") from None

"""Finds the weights of other people's models: in a model folder, or else on the Hugging Face hub."""

import re
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path

from safetensors import SafetensorError

from .errors import AtelierError
from .memory import ran_out
from .studio import Studio


def find_weights(name: str, repository: str | None, filename: str, studio: Studio) -> Path:
    """`<name>.safetensors` from a model folder, or `filename` from a hub repository if there is one."""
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

    from huggingface_hub import try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, filename), str):
        return Path(cached)
    download = _download(repository, filename, studio)
    if error := download.exception():
        while error.__cause__:
            error = error.__cause__
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0][:150] or type(error).__name__
        raise AtelierError(
            f"Can't download {name} ({reason}): save "
            f"https://huggingface.co/{repository}/resolve/main/{filename} as {local} in {folder_hint}."
        )
    return Path(download.result())


def _download(repository: str, filename: str, studio: Studio) -> "Future[str]":
    """Downloads in a thread, so that progress shows and Cancel works. A cancelled one still fills the cache."""
    from huggingface_hub import constants, hf_hub_download

    download: Future[str] = Future()

    def fetch() -> None:
        try:
            download.set_result(hf_hub_download(repository, filename))
        except Exception as error:
            download.set_exception(error)

    threading.Thread(target=fetch, daemon=True).start()
    folder = Path(constants.HF_HUB_CACHE, "models--" + repository.replace("/", "--"))
    while wait([download], timeout=0.25).not_done:
        with suppress(FileNotFoundError):  # a part is renamed as it completes
            size = sum(part.stat().st_size for part in folder.rglob("*.incomplete"))
            studio.report(0, note=f"Downloading to {folder}: {size / 1e6:.0f} MB so far")
    return download


@contextmanager
def loading(path: Path) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, RuntimeError, KeyError) as error:
        if ran_out(error):
            raise
        raise AtelierError(f"{path} is damaged or is another model: delete it or replace it.") from None

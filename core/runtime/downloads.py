"""Fetches a file of weights from the Hugging Face hub, or only the tensors that are needed from it."""

import hashlib
import json
import threading
import uuid
from collections.abc import Collection
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

from .studio import Studio

_CONNECT_SECONDS = 4
_REPORT_SECONDS = 0.25
_LENGTH_BYTES = 8  # a safetensors file begins with the length of its JSON header


class Download:
    """`tensors` names all that the caller will read from the file. None stands for the whole file."""

    def __init__(self, repository: str, filename: str, tensors: Collection[str] | None) -> None:
        self._repository, self._filename, self._tensors = repository, filename, sorted(tensors or ())
        self._url = hub.hf_hub_url(repository, filename)
        # The hub's own cache may only hold whole files, so an extract lies among its assets.
        key = hashlib.sha256(json.dumps([filename, self._tensors]).encode()).hexdigest()[:12]
        self._extract = Path(hub.constants.HF_ASSETS_CACHE, "atelier", repository, f"{key}.safetensors")
        self._folder = Path(hub.constants.HF_HUB_CACHE, "models--" + repository.replace("/", "--"))

    def cached(self) -> Path | None:
        if isinstance(whole := hub.try_to_load_from_cache(self._repository, self._filename), str):
            return Path(whole)
        return self._extract if self._extract.is_file() else None

    def run(self, studio: Studio) -> "Future[Path]":
        """Works in a thread, so that progress shows and Cancel works. A cancelled download still fills the cache."""
        done: Future[Path] = Future()

        def work() -> None:
            try:
                done.set_result(self._fetch())
            except Exception as error:
                done.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        while wait([done], timeout=_REPORT_SECONDS).not_done:
            with suppress(FileNotFoundError):  # a part is renamed as it completes
                size = sum(part.stat().st_size for part in self._folder.rglob("*.incomplete"))
                studio.report(0, note=f"Downloading to {self._folder}: {size / 1e6:.0f} MB so far")
        return done

    def _fetch(self) -> Path:
        # Asked once, since hf_hub_download retries for half a minute before it admits that there is no network.
        answer = self._request("HEAD", hub.constants.HF_HUB_ETAG_TIMEOUT)
        if self._tensors and answer.headers.get("Accept-Ranges") == "bytes":
            return self._fetch_extract()
        return Path(hub.hf_hub_download(self._repository, self._filename))

    def _fetch_extract(self) -> Path:
        """Writes a safetensors file that holds only the tensors named."""
        length = int.from_bytes(self._read(0, _LENGTH_BYTES), "little")
        theirs, data_start = json.loads(self._read(_LENGTH_BYTES, length)), _LENGTH_BYTES + length
        ours, spans, size = {}, [], 0
        for name in self._tensors:
            start, end = theirs[name]["data_offsets"]
            ours[name] = theirs[name] | {"data_offsets": [size, size := size + end - start]}
            spans.append((data_start + start, end - start))
        header = json.dumps(ours).encode()
        header += b" " * (-len(header) % _LENGTH_BYTES)  # so that the tensors are aligned

        self._folder = self._extract.parent
        self._folder.mkdir(parents=True, exist_ok=True)
        part = self._extract.with_suffix(f".{uuid.uuid4().hex}.incomplete")
        try:
            with part.open("wb") as stream:
                stream.write(len(header).to_bytes(_LENGTH_BYTES, "little") + header)
                stream.writelines(self._read(*span) for span in spans)
            return part.replace(self._extract)
        finally:
            part.unlink(missing_ok=True)

    def _read(self, start: int, count: int) -> bytes:
        answer = self._request("GET", hub.constants.HF_HUB_DOWNLOAD_TIMEOUT, Range=f"bytes={start}-{start + count - 1}")
        hf_raise_for_status(answer)
        if len(answer.content) != count:
            raise OSError(f"the hub sent {len(answer.content)} bytes in place of {count}")
        return answer.content

    def _request(self, method: str, patience: float, **headers: str) -> Any:
        headers |= build_hf_headers() | {"Accept-Encoding": "identity"}
        session: Any = hub.get_session()  # of requests or of httpx, by the client's version. Both take this call.
        return session.request(method, self._url, headers=headers, timeout=(_CONNECT_SECONDS, patience))

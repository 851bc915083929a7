"""The kinds of video that are written. They are apart from the writing, so that checking a name needs no PyAV."""

from pathlib import Path

from ..runtime.errors import AtelierError

CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}  # by suffix, FFmpeg's names


def container_for(path: Path) -> str:
    if (name := CONTAINERS.get(path.suffix.lower())) is None:
        raise AtelierError(f"Can't write a video as {path.name}: end it in {', '.join(CONTAINERS)}, or name a folder.")
    return name

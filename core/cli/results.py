"""Reading a command's pictures, and saving what it made."""

import tempfile
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import Tensor

from ..artwork import Artwork
from ..export.formats import Exported, check_export, export_artwork, format_for
from ..files.artwork_file import SUFFIX, save_artwork
from ..files.images import load_picture, read_dpi
from ..runtime.errors import AtelierError
from ..runtime.studio import Studio
from .batch import saving
from .messages import tell

Results = dict[str, Any] | None


def optional_picture(file: Path | None) -> Tensor | None:
    return None if file is None else load_picture(file)


def check_result(given: Namespace, side: int, draft: Callable[[], Artwork]) -> None:
    """Refuse now an output that would be too large for its format, rather than after the job.

    `side` is the result's long side in px. `draft` makes the artwork in haste, and is called only if there is a doubt.
    """
    if side > format_for(given.output).sure_side:
        check_export(draft(), given.output)


def save_results(artwork: Artwork, given: Namespace, studio: Studio, source: Path | None = None) -> dict[str, Any]:
    """`source` is the photograph whose resolution the artwork takes."""
    if source:
        artwork = replace(artwork, dpi=artwork.dpi or read_dpi(source))
    kept = None
    try:
        kept = given.artwork and save_artwork(artwork, given.artwork)
        exported = export_artwork(artwork, given.output, studio=studio.part(1, 1), **saving(given))
    except AtelierError as error:
        if kept := kept or _rescued(artwork, given.output):
            raise AtelierError(f"{error} The artwork is kept as {kept}, for `atelier render`.") from None
        raise
    _tell_if_renamed(given.artwork, kept)
    return (
        reported(exported, given.output) | {"marks": len(artwork.layers[-1])} | ({"artwork": str(kept)} if kept else {})
    )


def reported(exported: Exported, asked: Path) -> dict[str, Any]:
    """Tell the user what there is to know about an export, and give it as results."""
    main, *others = exported.files
    _tell_if_renamed(asked, main)
    if others:
        tell(f"Also saved {', '.join(map(str, others))}.")
    if exported.note:
        tell(exported.note)
    return {"output": str(main), **({"also": list(map(str, others))} if others else {}), **exported.figures}


def _tell_if_renamed(asked: Path | None, used: Path | None) -> None:
    if used != asked:
        tell(f"{asked} holds other work, so this is saved as {used}.")


def _rescued(artwork: Artwork, output: Path) -> Path | None:
    """Save the artwork beside its output. That disk may be the trouble, so other places are tried too."""
    for folder in (output.parent, Path(), Path(tempfile.gettempdir())):
        with suppress(AtelierError):
            return save_artwork(artwork, folder / (output.stem + SUFFIX))
    return None
